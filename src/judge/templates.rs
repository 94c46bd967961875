//! What will be wrong with the payloads that a template gives to the machines that use it.

use std::collections::HashSet;

use super::config::{FieldFinding, judge_config};
use crate::finding::{Field, Finding};
use crate::model::{Role, Template, Use};
use crate::payload::Guest;
use crate::predict::Target;
use crate::text::escaped;

pub struct Prediction {
    /// Such as `spec.template.spec.files[1].content`.
    pub field: String,
    pub content_line: Option<usize>,
    pub finding: Finding,
}

/// Each fault once, for the first of `uses` in which it is worst.
pub fn predict(template: &Template, uses: &[Use]) -> Vec<Prediction> {
    let mut all = Vec::new();
    for used in uses {
        let is_control_plane = template.role != Role::Worker;
        let target = Target {
            renderer: template.renderer,
            role: template.role,
            guest: used.guest.or(is_control_plane.then_some(Guest::Linux)),
            version: used.version,
            has_variables: template.has_variables,
        };
        all.extend(judge_config(&template.spec, target));
    }
    if uses.len() > 1 {
        let key = |found: &FieldFinding| (found.field.clone(), found.finding.rule());
        let errors: HashSet<_> = all
            .iter()
            .filter(|found| found.finding.is_error())
            .map(key)
            .collect();
        all.retain(|found| found.finding.is_error() || !errors.contains(&key(found)));
    }
    let mut seen = HashSet::new();
    all.retain(|found| seen.insert((found.field.clone(), found.finding.fault.clone())));
    all.into_iter()
        .map(|found| in_template(found, template.path))
        .collect()
}

fn in_template(found: FieldFinding, path: &str) -> Prediction {
    let field = if found.field.is_empty() {
        path.to_owned()
    } else {
        format!("{path}.{}", found.field)
    };
    let place = match found.content_line {
        Some(line) => format!("{field}, line {line}"),
        None => field.clone(),
    };
    let finding = found
        .finding
        .held_by(escaped(&place))
        .at(Field::Named(field.clone()));
    Prediction {
        field,
        content_line: found.content_line,
        finding,
    }
}
