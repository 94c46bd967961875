//! What will be wrong with the payloads that a kubeadm config gives.

use std::collections::HashSet;

use crate::finding::{Field, Finding};
use crate::judge::Guest;
use crate::judge::kubeadm::{self, Role, Target};
use crate::model::{Template, Use};

pub struct Prediction {
    /// Such as `spec.template.spec.files[1].content`.
    pub field: String,
    pub content_line: Option<usize>,
    pub finding: Finding,
}

/// Each fault once, for the first of `uses` in which it is worst.
pub fn predict(template: &Template, uses: &[Use]) -> Vec<Prediction> {
    let Template { renderer, role, path, has_variables, .. } = *template;
    let mut all = Vec::new();
    for &Use { guest, version } in uses {
        let guest = guest.or((role != Role::Worker).then_some(Guest::Linux));
        all.extend(kubeadm::preflight(&template.spec, Target { renderer, role, guest, version, has_variables }));
    }
    let errors: HashSet<_> =
        all.iter().filter(|it| it.finding.is_error()).map(|it| (it.field.clone(), it.finding.code())).collect();
    let mut seen = HashSet::new();
    all.retain(|it| {
        let is_milder =
            uses.len() > 1 && !it.finding.is_error() && errors.contains(&(it.field.clone(), it.finding.code()));
        !is_milder && seen.insert((it.field.clone(), it.finding.fault.clone()))
    });
    let predictions = all.into_iter().map(|found| {
        let field = if found.field.is_empty() { path.to_owned() } else { format!("{path}.{}", found.field) };
        let place = found.content_line.map_or_else(|| field.clone(), |line| format!("{field}, line {line},"));
        let subject = crate::text::escaped(&format!("{place} gives a payload that"));
        let finding = found.finding.about(subject).at(Field::Named(field.clone()));
        Prediction { field, content_line: found.content_line, finding }
    });
    predictions.collect()
}
