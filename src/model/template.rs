//! Objects that hold a config from which payloads will be rendered, and the objects that use them.

use std::collections::HashMap;

use serde_json::Value;

use super::config_spec::ConfigSpec;
use super::{Identity, KubernetesVersion, Reference, Renderer};
use crate::finding::RuleSet;
use crate::payload::Guest;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Worker,
    /// Its first node runs `kubeadm init`, and the others join.
    ControlPlane {
        has_first_node: bool,
    },
}

pub struct Template {
    pub id: Identity,
    /// Where the object keeps the config, such as `spec.template.spec`.
    pub path: &'static str,
    pub renderer: Renderer,
    pub spec: ConfigSpec,
    pub role: Role,
    /// It is from a file, and no API server has held it, so `${NAME}` is yet to be filled in.
    pub has_variables: bool,
    pub ignored: RuleSet,
}

impl Template {
    /// For the kinds that hold a config, who renders it and where it is.
    pub fn layout_of(kind: &str) -> Option<(Renderer, &'static str)> {
        Some(match kind {
            "KubeadmConfig" => (Renderer::Kubeadm, "spec"),
            "KubeadmConfigTemplate" => (Renderer::Kubeadm, "spec.template.spec"),
            "KubeadmControlPlane" => (Renderer::Kubeadm, "spec.kubeadmConfigSpec"),
            "KubeadmControlPlaneTemplate" => {
                (Renderer::Kubeadm, "spec.template.spec.kubeadmConfigSpec")
            }
            "RKE2Config" | "RKE2ControlPlane" => (Renderer::Rke2, "spec"),
            "RKE2ConfigTemplate" | "RKE2ControlPlaneTemplate" => {
                (Renderer::Rke2, "spec.template.spec")
            }
            "KThreesConfig" => (Renderer::K3s, "spec"),
            "KThreesConfigTemplate" => (Renderer::K3s, "spec.template.spec"),
            "KThreesControlPlane" => (Renderer::K3s, "spec.kthreesConfigSpec"),
            "KThreesControlPlaneTemplate" => {
                (Renderer::K3s, "spec.template.spec.kthreesConfigSpec")
            }
            "MicroK8sConfig" => (Renderer::MicroK8s, "spec"),
            "MicroK8sConfigTemplate" => (Renderer::MicroK8s, "spec.template.spec"),
            "MicroK8sControlPlane" => (Renderer::MicroK8s, "spec.controlPlaneConfig"),
            _ => return None,
        })
    }

    /// `spec` is the object's.
    pub fn new(id: Identity, spec: &Value) -> Option<Self> {
        let (renderer, path) = Self::layout_of(&id.kind)?;
        let spec = renderer.read(path.split('.').skip(1).fold(spec, |it, key| &it[key]));
        let role = if id.kind.contains("ControlPlane") {
            Role::ControlPlane {
                has_first_node: false,
            }
        } else {
            Role::Worker
        };
        Some(Self {
            id,
            path,
            renderer,
            spec,
            role,
            has_variables: false,
            ignored: RuleSet::default(),
        })
    }
}

/// What makes machines from a template: a MachineDeployment,
/// a MachineSet, a pool or a control plane.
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

impl Use {
    /// The newest version first.
    pub fn different(uses: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut uses = Vec::from_iter(uses);
        uses.sort_by_key(|it| std::cmp::Reverse((it.version, it.guest.map(|guest| guest as u8))));
        uses.dedup();
        uses
    }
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
        self.all
            .entry((rollout.id.namespace.clone(), rollout.template.clone()))
            .or_default()
            .push(rollout);
    }

    pub fn add_guest(&mut self, of: &Identity, guest: Guest) {
        self.guests
            .insert((of.namespace.clone(), of.reference()), guest);
    }

    /// Those on Azure.
    pub fn uses_of(&self, template: &Identity) -> Vec<Use> {
        let guest = |infra: &Reference| {
            self.guests
                .get(&(template.namespace.clone(), infra.clone()))
                .copied()
        };
        let all = self
            .all
            .get(&(template.namespace.clone(), template.reference()))
            .into_iter()
            .flatten();
        let on_azure = all.filter(|rollout| rollout.may_be_on_azure());
        Use::different(on_azure.map(|it| Use {
            guest: it.infra.as_ref().and_then(guest),
            version: it.version,
        }))
    }
}
