//! What will be wrong with the payloads that a kubeadm config gives.

use crate::finding::{Field, Finding};
use crate::judge::{Guest, kubeadm};
use crate::model::Template;

pub struct Prediction {
    /// Such as `spec.template.spec.files[1].content`.
    pub field: String,
    pub content_line: Option<usize>,
    pub finding: Finding,
}

pub fn predict(template: &Template, guest: Option<Guest>) -> Vec<Prediction> {
    let guest = guest.or(template.is_control_plane.then_some(Guest::Linux));
    let predictions = kubeadm::preflight(&template.spec, guest, template.is_control_plane).into_iter().map(|found| {
        let path = template.path;
        let field = if found.field.is_empty() { path.to_owned() } else { format!("{path}.{}", found.field) };
        let place = found.content_line.map_or_else(|| field.clone(), |line| format!("{field}, line {line},"));
        let finding = found.finding.about(format!("{place} gives a payload that")).at(Field::Named(field.clone()));
        Prediction { field, content_line: found.content_line, finding }
    });
    predictions.collect()
}
