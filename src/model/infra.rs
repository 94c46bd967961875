//! CAPZ's side of a machine, and the cluster around it.

use super::azure::ResourceId;
use super::{MachineKind, Owner, Progress, Reference};
use crate::judge::Guest;

/// Settings in which a stuck machine may differ from its healthy siblings, each with its name.
pub type Hardware = Vec<(&'static str, String)>;

/// An AzureMachine or an AzureMachinePool.
#[derive(Clone, Debug)]
pub struct Infra {
    pub uid: String,
    pub cluster: Option<String>,
    pub machine: Option<(MachineKind, Owner)>,
    pub guest: Option<Guest>,
    /// The name of its VM or scale set.
    pub azure_name: String,
    pub hardware: Hardware,
    pub progress: Progress,
}

#[derive(Clone, Debug)]
pub struct Cluster {
    /// `clusterctl move` pauses a cluster while it copies it.
    pub is_paused: bool,
    pub infra: Option<Reference>,
}

#[derive(Clone, Debug)]
pub struct AzureCluster {
    pub subscription: Option<String>,
    pub resource_group: Option<String>,
    /// Such as `AzurePublicCloud`.
    pub environment: Option<String>,
}

impl AzureCluster {
    /// False only when it is known to use another subscription or resource group.
    pub fn may_hold(&self, resource: &ResourceId) -> bool {
        let fits = |own: &Option<String>, asked: &str| own.as_ref().is_none_or(|own| own.to_lowercase() == asked);
        fits(&self.subscription, &resource.subscription) && fits(&self.resource_group, &resource.group)
    }
}
