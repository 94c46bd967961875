//! Objects that hold a kubeadm config from which payloads will be rendered.

use serde_json::Value;

use super::kind::{BOOTSTRAP, CONTROL_PLANE, Kind};
use super::{Object, Reference};
use crate::examine::Ignore;
use crate::finding::Finding;
use crate::payload::{Guest, kubeadm};

/// Each kind with the path of its kubeadm config.
const HOLDERS: [(Kind, &str); 4] = [
    (Kind { group: BOOTSTRAP, name: "KubeadmConfig" }, "spec"),
    (Kind { group: BOOTSTRAP, name: "KubeadmConfigTemplate" }, "spec.template.spec"),
    (Kind { group: CONTROL_PLANE, name: "KubeadmControlPlane" }, "spec.kubeadmConfigSpec"),
    (Kind { group: CONTROL_PLANE, name: "KubeadmControlPlaneTemplate" }, "spec.template.spec.kubeadmConfigSpec"),
];

pub struct Template<'a> {
    object: &'a Object,
    path: &'static str,
    spec: &'a Value,
}

pub struct Prediction {
    /// Such as `spec.template.spec.files[1].content`.
    pub field: String,
    pub content_line: Option<usize>,
    pub finding: Finding,
}

impl<'a> Template<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let &(_, path) = HOLDERS.iter().find(|(kind, _)| object.is(*kind))?;
        Some(Self { object, path, spec: path.split('.').skip(1).fold(&object.spec, |value, key| &value[key]) })
    }

    /// A control plane's machine template, in either version's place.
    pub fn infra(&self) -> Option<Reference> {
        let template = &self.object.spec["machineTemplate"];
        Reference::parse(&template["infrastructureRef"])
            .or_else(|| Reference::parse(&template["spec"]["infrastructureRef"]))
    }

    pub fn is_for_other_infrastructure(&self) -> bool {
        self.infra().is_some_and(|infra| !infra.kind.starts_with("Azure"))
    }

    /// What will be wrong with the payloads that it gives.
    pub fn predict(&self, guest: Option<Guest>, ignore: Ignore) -> Vec<Prediction> {
        let is_control_plane = self.path.ends_with("kubeadmConfigSpec") || self.spec["initConfiguration"].is_object();
        let guest = guest.or(is_control_plane.then_some(Guest::Linux));
        let predictions = kubeadm::preflight(self.spec, guest, is_control_plane).into_iter().map(|found| {
            let field =
                if found.field.is_empty() { self.path.to_owned() } else { format!("{}.{}", self.path, found.field) };
            let place = found.content_line.map_or_else(|| field.clone(), |line| format!("{field}, line {line},"));
            let mut finding = found.finding.about(&format!("{place} gives a payload that"));
            ignore.and(self.object.ignore()).apply(std::slice::from_mut(&mut finding));
            Prediction { field, content_line: found.content_line, finding }
        });
        predictions.collect()
    }
}
