//! Reads objects into the model. Each reader gives `None` for another kind, and takes every API version.

mod bootstrap;
mod infra;
mod machine;
mod progress;

pub use bootstrap::{config, secret, template};
pub use infra::{azure_cluster, cluster, guest_of_machines, infra, instance, pool_of};
pub use machine::{machine, rollout, secret_of_rollout};
pub use progress::failure_event;
use serde::Deserialize;

use super::Object;
use crate::lenient::Text;
use crate::model::{Fleet, MachineKind, Origin, Owner, Reference, Rollouts, kind};
use crate::topology::{Class, Topology};

/// A reference in either Cluster API version's form.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ObjectRef {
    kind: Text,
    name: Text,
}

impl ObjectRef {
    fn get(&self) -> Option<Reference> {
        Some(Reference { kind: self.kind.owned()?, name: self.name.owned()? })
    }
}

/// A spec that keeps another under `template.spec`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Templated<T: Default> {
    template: WithSpec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WithSpec<T: Default> {
    spec: T,
}

/// The Cluster API machine or pool that owns a config or an infrastructure object.
fn owning_machine(object: &Object) -> Option<(MachineKind, Owner)> {
    object.owners().find_map(|owner| {
        let kind = [MachineKind::Machine, MachineKind::MachinePool].into_iter().find(|kind| owner.is(kind.kind()))?;
        Some((kind, owner))
    })
}

pub fn class(object: &Object) -> Option<Class> {
    object.is(kind::CLUSTER_CLASS).then(|| Class { id: object.identity(), spec: object.spec(), has_variables: false })
}

pub fn topology(object: &Object) -> Option<Topology> {
    object.is(kind::CLUSTER).then(|| Topology::new(object.identity(), object.spec()))?
}

pub fn add_to_rollouts(rollouts: &mut Rollouts, object: &Object) {
    if let Some(rollout) = rollout(object) {
        rollouts.add(rollout);
    } else if let Some(guest) = guest_of_machines(object) {
        rollouts.add_guest(&object.identity(), guest);
    }
}

/// Keeps what matters of an object, and nothing of the kinds that do not.
pub fn add_to(fleet: &mut Fleet, object: &Object, origin: Origin) {
    let (kind, namespace, name) = (&object.kind, object.namespace(), object.name());
    if let Some(machine) = machine(object) {
        fleet.machines.push((origin, machine));
    } else if let Some(infra) = infra(object) {
        fleet.infra.insert(kind, namespace, name, origin, infra);
    } else if let Some(instance) = instance(object) {
        fleet.instances.insert(kind::AZURE_MACHINE_POOL.name, namespace, &instance.pool.clone(), origin, instance);
    } else if let Some(config) = config(object) {
        fleet.configs.insert(kind, namespace, name, origin, config);
    } else if let Some(record) = super::records::record(object) {
        fleet.records.insert(kind, namespace, name, origin, record);
    } else if let Some(secret) = secret(object) {
        fleet.add_secret(origin, secret);
    } else if let Some(cluster) = cluster(object) {
        fleet.clusters.insert(kind, namespace, name, origin, cluster);
    } else if let Some(cluster) = azure_cluster(object) {
        fleet.azure_clusters.insert(kind, namespace, name, origin, cluster);
    } else if object.is(kind::EVENT)
        && let Some(failure) = failure_event(object)
    {
        let about = &object.involved_object;
        fleet.failures.insert(&about.kind, namespace, &about.name, origin, failure);
    }
}

/// Undoes `add_to` for this object or an earlier version of it, unless it is a machine, a Secret or a config.
pub fn remove_from(fleet: &mut Fleet, object: &Object) {
    let (kind, namespace, name) = (&object.kind, object.namespace(), object.name());
    if object.is(kind::POOL_MACHINE) {
        let pool = pool_of(object).unwrap_or_default();
        fleet.instances.remove(kind::AZURE_MACHINE_POOL.name, namespace, &pool, |instance| instance.name == name);
    } else if let Some(failure) = failure_event(object) {
        let about = &object.involved_object;
        fleet.failures.remove(&about.kind, namespace, &about.name, |known| *known == failure);
    } else {
        fleet.infra.remove(kind, namespace, name, |_| true);
        fleet.records.remove(kind, namespace, name, |_| true);
        fleet.clusters.remove(kind, namespace, name, |_| true);
        fleet.azure_clusters.remove(kind, namespace, name, |_| true);
    }
}
