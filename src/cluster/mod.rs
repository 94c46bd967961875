//! Machines and what belongs to them, read from an API server or from files.

pub mod api;
mod config;
pub mod connect;
mod discovery;
pub mod files;
mod fleet;
mod infra;
pub mod kind;
mod machine;
pub mod manifest;
mod object;
mod progress;
mod secret;
pub mod template;
pub mod workload;

pub use config::Config;
pub use fleet::{Fleet, Origin};
pub use infra::{AzureCluster, Cluster, Infra};
pub use machine::{Machine, MachineKind, guest_of};
pub use object::{CLUSTER_LABEL, Identity, Object, Owner, Reference};
pub use progress::{FailureEvent, Progress};
pub use secret::{Data, Secret, SecretKey};
