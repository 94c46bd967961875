//! Reads objects into the model.
//! Each reader gives `None` for another kind, and takes every API version.

mod bootstrap;
mod class;
mod fleet;
mod infra;
mod machine;
mod progress;
mod shapes;

pub use bootstrap::{config, secret, template};
pub use class::{class, topology};
pub use fleet::{add_to, add_to_rollouts, name_by_which_used, remove_from};
pub use infra::{azure_cluster, cluster, guest_of_machines, infra, instance, pool_of};
pub use machine::{machine, rollout, secret_of_rollout};
pub use progress::failure_event;
