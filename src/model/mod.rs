//! Plain facts about machines. The sources fill these in, and the analysis reads them. No I/O.

pub mod azure;
pub mod azure_codes;
mod by_name;
mod diagnosed;
pub mod evidence;
mod facts;
mod fleet;
mod identity;
mod infra;
pub mod joined;
pub mod kind;
mod machine;
mod progress;
pub mod record;
mod secret;
mod template;

pub use by_name::{ByName, Near, Origin};
pub use diagnosed::Diagnosed;
pub use facts::{Facts, Source};
pub use fleet::Fleet;
pub use identity::{CLUSTER_LABEL, Identity, Owner, Reference};
pub use infra::{AzureCluster, Cluster, Hardware, ImageId, Infra, Instance};
pub use joined::Joined;
pub use machine::{Machine, MachineKind, Platform};
pub use progress::{FailureEvent, Progress};
pub use record::Record;
pub use secret::{Config, Data, Secret, SecretKey};
pub use template::{Rollout, Rollouts, Template, Use};
