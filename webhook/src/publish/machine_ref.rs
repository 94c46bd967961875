//! A machine by name, to be read afresh when its record is written.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::model::{Machine, MachineKind};

use crate::lookup::{Freshness, Links, Lookups};

#[derive(Clone, Hash)]
pub struct MachineRef {
    kind: MachineKind,
    namespace: String,
    name: String,
    /// Empty for whichever machine has the name.
    uid: String,
}

impl From<&Machine> for MachineRef {
    fn from(machine: &Machine) -> Self {
        let id = machine.id.clone();
        Self {
            kind: machine.kind,
            namespace: id.namespace,
            name: id.name,
            uid: id.uid,
        }
    }
}

impl From<&Links> for MachineRef {
    fn from(links: &Links) -> Self {
        Self {
            kind: links.kind,
            namespace: links.namespace.to_string(),
            name: links.name.to_string(),
            uid: String::new(),
        }
    }
}

impl MachineRef {
    pub(super) async fn read(&self, lookups: &Lookups) -> Result<Option<Arc<Machine>>, ApiError> {
        let machine = lookups
            .machine(self.kind, &self.namespace, &self.name, Freshness::live())
            .await?;
        Ok(machine.filter(|machine| machine.id.uid == self.uid || self.uid.is_empty()))
    }
}
