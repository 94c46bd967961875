//! Follows a payload's commands as the guest does, from the first to kubeadm's. Nothing is run.

mod before_kubeadm;
mod course;
mod invocation;
mod kubeadm_config;
mod programs;
mod reach;
pub mod settings;
mod stoppers;

pub use before_kubeadm::BeforeKubeadm;
pub use invocation::{Invocation, runs_kubeadm};
pub use kubeadm_config::{KubeadmConfig, at, items};
pub use reach::{Mishap, Outcome, Reason};
pub use stoppers::{Stopper, Stoppers};

pub use super::commands::Place;
pub use course::Boot;
