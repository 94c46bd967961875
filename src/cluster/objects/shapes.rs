//! What objects of several kinds have in common.

use serde::Deserialize;

use crate::cluster::Object;
use crate::lenient::Text;
use crate::model::{MachineKind, Owner, Reference};

/// A reference in either Cluster API version's form.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ObjectRef {
    pub kind: Text,
    pub name: Text,
}

impl ObjectRef {
    pub fn get(&self) -> Option<Reference> {
        Some(Reference {
            kind: self.kind.owned()?,
            name: self.name.owned()?,
        })
    }
}

/// A spec that keeps another under `template.spec`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Templated<T: Default> {
    pub template: WithSpec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct WithSpec<T: Default> {
    pub spec: T,
}

/// The Cluster API machine or pool that owns a config or an infrastructure object.
pub fn owning_machine(object: &Object) -> Option<(MachineKind, Owner)> {
    object.owners().find_map(|owner| {
        let kind = [MachineKind::Machine, MachineKind::MachinePool]
            .into_iter()
            .find(|kind| owner.is(kind.kind()))?;
        Some((kind, owner))
    })
}
