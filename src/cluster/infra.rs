//! CAPZ's side of a machine, and the cluster around it.

use super::machine::{guest_of, hardware_of};
use super::object::text;
use super::{CLUSTER_LABEL, MachineKind, Object, Owner, Progress, Reference, kind};
use crate::azure::names;
use crate::payload::Guest;

/// An AzureMachine or an AzureMachinePool.
#[derive(Clone, Debug)]
pub struct Infra {
    pub uid: String,
    pub cluster: Option<String>,
    pub machine: Option<(MachineKind, Owner)>,
    pub guest: Option<Guest>,
    /// The name of its VM or scale set.
    pub azure_name: String,
    pub hardware: Vec<(&'static str, String)>,
    pub progress: Progress,
}

impl Infra {
    pub fn parse(object: &Object) -> Option<Self> {
        let is_pool = object.is(kind::AZURE_MACHINE_POOL);
        if !is_pool && !object.is(kind::AZURE_MACHINE) {
            return None;
        }
        let spec = if is_pool { &object.spec["template"] } else { &object.spec };
        let (guest, progress, name) = (guest_of(&spec["osDisk"]), Progress::parse(object), &object.metadata.name);
        let known_name = progress.provider_id.as_deref().filter(|_| !is_pool).and_then(|id| id.rsplit('/').next());
        let azure_name = match known_name {
            Some(name) => name.to_owned(),
            None if guest == Some(Guest::Windows) => names::on_windows(name, is_pool),
            None => name.clone(),
        };
        Some(Self {
            uid: object.metadata.uid.clone(),
            cluster: object.label(CLUSTER_LABEL),
            machine: MachineKind::owner_of(object),
            guest,
            azure_name,
            hardware: hardware_of(spec),
            progress,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Cluster {
    /// `clusterctl move` pauses a cluster while it copies it.
    pub is_paused: bool,
    pub infra: Option<Reference>,
}

impl Cluster {
    pub fn parse(object: &Object) -> Self {
        Self { is_paused: object.spec["paused"] == true, infra: Reference::parse(&object.spec["infrastructureRef"]) }
    }
}

#[derive(Clone, Debug)]
pub struct AzureCluster {
    pub subscription: Option<String>,
    pub resource_group: Option<String>,
    /// Such as `AzurePublicCloud`.
    pub environment: Option<String>,
}

impl AzureCluster {
    pub fn parse(object: &Object) -> Self {
        Self {
            subscription: text(&object.spec["subscriptionID"]),
            resource_group: text(&object.spec["resourceGroup"]),
            environment: text(&object.spec["azureEnvironment"]),
        }
    }
}
