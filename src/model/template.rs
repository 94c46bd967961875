//! Objects that hold a kubeadm config from which payloads will be rendered, and the objects that use them.

use std::collections::HashMap;

use super::{Identity, Reference};
use crate::finding::CodeSet;
use crate::judge::kubeadm::{ConfigSpec, Role};
use crate::judge::{Guest, KubernetesVersion};

pub struct Template {
    pub id: Identity,
    /// Where the object keeps the config, such as `spec.template.spec`.
    pub path: &'static str,
    pub spec: ConfigSpec,
    pub role: Role,
    /// It is from a file, and no API server has held it, so `${NAME}` is yet to be filled in.
    pub has_variables: bool,
    pub ignored: CodeSet,
}

/// What makes machines from a template: a MachineDeployment, a MachineSet, a pool or a control plane.
#[derive(Clone, Debug)]
pub struct Rollout {
    pub id: Identity,
    pub cluster: Option<String>,
    /// A control plane names itself.
    pub template: Reference,
    pub infra: Option<Reference>,
    pub version: Option<KubernetesVersion>,
}

impl Rollout {
    pub fn may_be_on_azure(&self) -> bool {
        self.infra.as_ref().is_none_or(Reference::is_azure)
    }
}

/// What a template's machines run, as far as it is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Use {
    pub guest: Option<Guest>,
    pub version: Option<KubernetesVersion>,
}

#[derive(Default)]
pub struct Rollouts {
    /// By namespace and template.
    all: HashMap<(String, Reference), Vec<Rollout>>,
    /// By namespace and infrastructure object or template.
    guests: HashMap<(String, Reference), Guest>,
}

impl Rollouts {
    pub fn add(&mut self, rollout: Rollout) {
        self.all.entry((rollout.id.namespace.clone(), rollout.template.clone())).or_default().push(rollout);
    }

    pub fn add_guest(&mut self, of: &Identity, guest: Guest) {
        self.guests.insert((of.namespace.clone(), of.reference()), guest);
    }

    pub fn of(&self, template: &Identity) -> &[Rollout] {
        self.all.get(&(template.namespace.clone(), template.reference())).map_or(&[], Vec::as_slice)
    }

    /// The different ones on Azure, the newest version first.
    pub fn uses_of(&self, template: &Identity) -> Vec<Use> {
        let guest = |infra: &Reference| self.guests.get(&(template.namespace.clone(), infra.clone())).copied();
        let on_azure = self.of(template).iter().filter(|rollout| rollout.may_be_on_azure());
        let mut uses: Vec<_> =
            on_azure.map(|it| Use { guest: it.infra.as_ref().and_then(guest), version: it.version }).collect();
        uses.sort_by_key(|it| std::cmp::Reverse((it.version, it.guest.map(|guest| guest as u8))));
        uses.dedup();
        uses
    }
}
