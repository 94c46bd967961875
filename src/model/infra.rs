//! CAPZ's side of a machine, and the cluster around it.

use jiff::Timestamp;

use super::azure::{ResourceId, Vm};
use super::{Hardware, ImageId, MachineKind, Owner, Progress, Reference};
use crate::model::KubernetesVersion;
use crate::payload::Guest;

/// An AzureMachine or an AzureMachinePool.
#[derive(Clone, Debug, Default)]
pub struct Infra {
    pub uid: String,
    pub cluster: Option<String>,
    pub machine: Option<(MachineKind, Owner)>,
    pub guest: Option<Guest>,
    /// The name of its VM or scale set.
    pub azure_name: String,
    /// A scale set whose instances are ordinary VMs.
    pub is_flexible: bool,
    pub image: ImageId,
    pub hardware: Hardware,
    pub progress: Progress,
}

/// One VM of a pool: an AzureMachinePoolMachine.
#[derive(Clone, Debug)]
pub struct Instance {
    pub name: String,
    /// The name of its AzureMachinePool.
    pub pool: String,
    /// It has no bootstrap Secret of its own.
    pub machine: Option<Owner>,
    pub vm: Option<Vm>,
    /// Its kubelet's.
    pub version: Option<KubernetesVersion>,
    pub has_pool_s_image: bool,
    pub created: Option<Timestamp>,
    pub progress: Progress,
}

impl Instance {
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name
            || self.machine.as_ref().is_some_and(|it| it.name == name)
            || self
                .vm
                .as_ref()
                .is_some_and(|vm| vm.name().eq_ignore_ascii_case(name))
    }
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
        let fits = |own: &Option<String>, asked: &str| {
            own.as_ref().is_none_or(|own| own.to_lowercase() == asked)
        };
        fits(&self.subscription, &resource.subscription)
            && fits(&self.resource_group, &resource.group)
    }
}
