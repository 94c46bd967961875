//! Objects that hold a config from which payloads will be rendered.

use serde_json::Value;

use super::config_spec::ConfigSpec;
use super::{Identity, KubernetesVersion, Renderer};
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

    /// Such as `KubeadmConfigTemplate default/a, spec.template.spec.files[0]`.
    pub fn place_of(&self, field: &str) -> String {
        format!(
            "{}, {}.{}",
            self.id,
            self.path,
            self.renderer.own_field(field.to_owned())
        )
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
