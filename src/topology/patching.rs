//! Applies the patches to one template, and keeps track of where each value came from.

use std::time::Instant;

use json_patch::PatchOperation;
use serde_json::{Value, json};

use super::class::{Class, Part, Topology};
use super::size::{Room, size_of_json};
use super::{GoTime, variables};
use crate::judge::STAND_IN;
use crate::lenient::items;

/// So that patches cannot nest a document deeper than the stack that frees it.
const MAX_PATH_DEPTH: usize = 24;
const MAX_FIELD_LENGTH: usize = 256;
/// Past this many, little of the result is known.
const MAX_GAPS: usize = 50;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Source {
    /// Its index in the class, or `None` for the template itself.
    pub patch: Option<usize>,
    /// In the class or the template, such as `spec.patches[0].definitions[0].jsonPatches[1].value.content`.
    pub field: String,
}

pub struct Patched {
    /// With only a `spec`.
    pub object: Value,
    /// The same shape, with each scalar's `Source` in its place.
    sources: Value,
    /// What could not be applied, and why.
    pub gaps: Vec<(Source, &'static str)>,
    /// A runtime extension may change anything.
    pub has_extension: bool,
    pub enabled: Vec<usize>,
}

/// `member` is a Cluster and its deployment, pool or control plane. The patch at `forced` is on whatever its condition.
/// `None` if that takes too much memory, or is not done by the deadline.
pub fn patch(
    (class, part): (&Class, &Part),
    (kind, spec): (&str, &Value),
    member: Option<(&Topology, &Value)>,
    forced: Option<usize>,
    (deadline, go_time): (Instant, &GoTime),
) -> Option<Patched> {
    let mut room = Room::new();
    let object = json!({"spec": room.copy(spec)?});
    let sources = json!({"spec": sources_of(spec, None, "spec", true)});
    let mut patched = Patched { object, sources, gaps: Vec::new(), has_extension: false, enabled: Vec::new() };
    let (given, invented) = (variables::of(class, part, member, false)?, variables::of(class, part, member, true)?);
    for (index, patch) in items(&class.spec["patches"]).enumerate() {
        if Instant::now() > deadline || patched.gaps.len() > MAX_GAPS {
            return None;
        }
        let variables = if forced == Some(index) { &invented } else { &given };
        let render = |source: &str| {
            let is_guess = member.is_none_or(|(it, _)| it.has_unfilled_variables())
                || forced == Some(index)
                || source.contains(".builtin");
            go_time.render(source, variables, is_guess)
        };
        let source = |field: &str| Source { patch: Some(index), field: format!("spec.patches[{index}].{field}") };
        let is_its_own = |(_, it): &(_, &Value)| part.is_selected(&it["selector"], kind);
        let definitions = items(&patch["definitions"]).enumerate().filter(is_its_own);
        let is_extension =
            patch["external"].as_object().is_some_and(|it| it.keys().any(|key| key.starts_with("generate")));
        if !is_extension && definitions.clone().next().is_none() {
            continue;
        }
        let condition = patch["enabledIf"].as_str().filter(|it| !it.is_empty() && forced != Some(index));
        let is_on = condition.map_or(Some(true), |condition| Some(render(condition)? == true));
        match is_on {
            None if go_time.is_used_up() => return None,
            Some(false) => continue,
            Some(true) => patched.enabled.push(index),
            None => patched.gaps.push((source("enabledIf"), "bootcheck cannot evaluate its condition")),
        }
        if is_extension {
            patched.has_extension = true;
            patched.gaps.push((source("external"), "it is a runtime extension's"));
        }
        for (place, definition) in definitions {
            for (step, operation) in items(&definition["jsonPatches"]).enumerate() {
                if Instant::now() > deadline || patched.gaps.len() > MAX_GAPS {
                    return None;
                }
                let source = |field: &str| source(&format!("definitions[{place}].jsonPatches[{step}].{field}"));
                let (path, from) = (operation["path"].as_str().unwrap_or_default(), &operation["valueFrom"]);
                let (field, value) = match (from["template"].as_str(), from["variable"].as_str()) {
                    (Some(template), _) => ("valueFrom.template", render(template)),
                    (_, Some(name)) => (
                        "valueFrom.variable",
                        variables::look_up(if member.is_some() { variables } else { &invented }, name).cloned(),
                    ),
                    _ => ("value", Some(operation["value"].clone())),
                };
                let op = operation["op"].as_str().unwrap_or_default();
                let failure = match value.filter(|_| is_on.is_some()) {
                    Some(value) => {
                        room.take(size_of_json(&value) + path.len())?;
                        let sources = sources_of(&value, Some(index), &source(field).field, field == "value");
                        let is_applied = apply(&mut patched.object, op, path, value);
                        apply(&mut patched.sources, op, path, sources);
                        (!is_applied && op != "remove").then_some("its path does not fit the template")
                    }
                    None if field == "valueFrom.template" && go_time.is_used_up() => return None,
                    None => {
                        patched.forget(op, path);
                        is_on.map(|_| "bootcheck cannot evaluate its value")
                    }
                };
                patched.gaps.extend(failure.map(|why| (source(field), why)));
            }
        }
    }
    Some(patched)
}

impl Patched {
    /// What a patch may replace is no longer known.
    fn forget(&mut self, op: &str, path: &str) {
        let is_insertion = op == "add" && path.rsplit('/').next().is_some_and(is_index);
        for document in [&mut self.object, &mut self.sources].into_iter().filter(|_| !is_insertion) {
            match document.pointer_mut(path) {
                Some(value @ Value::String(_)) => *value = json!(STAND_IN),
                Some(value) if value.get("path").is_some() => *value = json!({"path": format!("/{STAND_IN}")}),
                Some(value) => *value = Value::Null,
                None => {}
            }
        }
    }

    /// `field` is one of the patched object, such as `spec.template.spec.files[1].content`.
    pub fn source_of(&self, field: &str) -> Option<Source> {
        let mut value = self.sources.pointer(&variables::pointer_of(field))?;
        while !value.is_string() {
            value = value.get(0).or_else(|| value.as_object()?.values().next())?;
        }
        let (patch, field) = value.as_str()?.split_once(' ')?;
        Some(Source { patch: patch.parse().ok(), field: field.to_owned() })
    }

    /// The line of a string, as it is after patching.
    pub fn line_of(&self, field: &str, line: usize) -> Option<&str> {
        variables::look_up(&self.object, field)?.as_str()?.lines().nth(line.checked_sub(1)?)
    }
}

/// Only a value that is written out in its file has fields within it.
fn sources_of(value: &Value, patch: Option<usize>, field: &str, is_literal: bool) -> Value {
    let within = |value: &Value, step: String| {
        let is_short = step.len() <= 64 && field.len() <= MAX_FIELD_LENGTH;
        let is_name = is_short && step.chars().all(|c| c.is_ascii_alphanumeric() || "-_.[]".contains(c));
        let field = if is_literal && is_name { format!("{field}{step}") } else { field.to_owned() };
        sources_of(value, patch, &field, is_literal && is_name)
    };
    match value {
        Value::Array(list) => list.iter().enumerate().map(|(index, it)| within(it, format!("[{index}]"))).collect(),
        Value::Object(pairs) => pairs.iter().map(|(key, it)| (key.clone(), within(it, format!(".{key}")))).collect(),
        Value::Null => Value::Null,
        _ => json!(format!("{} {field}", patch.map(|index| index.to_string()).unwrap_or_default())),
    }
}

fn is_index(step: &str) -> bool {
    step == "-" || step.parse::<usize>().is_ok()
}

/// Makes the path's parents if need be: the template may not be at hand, and the value is still worth judging.
fn apply(document: &mut Value, op: &str, path: &str, value: Value) -> bool {
    let attempt = |document: &mut Value, op: &str, path: &str, value: &Value| {
        let operation = serde_json::from_value::<PatchOperation>(json!({"op": op, "path": path, "value": value}));
        operation.is_ok_and(|operation| json_patch::patch(document, &[operation]).is_ok())
    };
    if path.matches('/').count() > MAX_PATH_DEPTH || !["add", "replace", "remove"].contains(&op) {
        return false;
    }
    if attempt(document, op, path, &value) || op == "remove" {
        return true;
    }
    for (slash, _) in path.match_indices('/').skip(1) {
        let (parent, next) = (&path[..slash], path[slash + 1..].split('/').next().unwrap_or_default());
        if document.pointer(parent).is_none_or(Value::is_null) && !parent.rsplit('/').next().is_some_and(is_index) {
            attempt(document, "add", parent, &if is_index(next) { json!([]) } else { json!({}) });
        }
    }
    let end_of_list = path.rsplit_once('/').filter(|(_, last)| is_index(last)).map(|(list, _)| format!("{list}/-"));
    attempt(document, "add", path, &value) || end_of_list.is_some_and(|end| attempt(document, "add", &end, &value))
}
