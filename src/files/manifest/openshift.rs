//! The objects of an OpenShift Template, with each parameter's default in its place.

use std::collections::HashMap;

use regex::Captures;
use serde_json::Value;

use crate::text::{Pattern, pattern};

/// Of the text that the defaults may add.
const MAX_GROWTH: usize = 16 << 20;

static PARAMETER: Pattern = Pattern::new(|| pattern(r"\$\{\{(\w+)\}\}|\$\{(\w+)\}"));

pub fn objects_of(template: &mut Value) -> Vec<Value> {
    let Some(Value::Array(mut objects)) = template.get_mut("objects").map(Value::take) else {
        return Vec::new();
    };
    let parameters = template["parameters"].as_array().into_iter().flatten();
    let defaults = parameters.filter_map(|it| {
        Some((
            it["name"].as_str()?,
            it["value"].as_str().filter(|it| !it.is_empty())?,
        ))
    });
    let defaults = defaults.collect();
    let mut room = MAX_GROWTH;
    objects
        .iter_mut()
        .for_each(|object| fill(object, &defaults, &mut room));
    objects
}

/// One with no default stays a `${NAME}`, which is never a fault.
fn fill(value: &mut Value, defaults: &HashMap<&str, &str>, room: &mut usize) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, defaults, room)),
        Value::Object(pairs) => pairs
            .values_mut()
            .for_each(|item| fill(item, defaults, room)),
        Value::String(text) => {
            let filled = PARAMETER.replace_all(text, |found: &Captures| {
                let name = found
                    .get(1)
                    .or(found.get(2))
                    .map_or("", |name| name.as_str());
                let default = defaults.get(name).filter(|default| default.len() <= *room);
                *room -= default.map_or(0, |default| default.len());
                default.map_or_else(|| format!("${{{name}}}"), |default| (*default).to_owned())
            });
            *text = filled.into_owned();
        }
        _ => {}
    }
}
