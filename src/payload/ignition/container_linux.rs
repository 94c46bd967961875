//! A KubeadmConfig's `additionalConfig`.
//! It is a Container Linux Config, which looks like Butane and is not.

use super::schema::{self, Mismatch, Schema, Violation};
use crate::syntax::yaml::{self, Dialect, JsonBudget, LoadError, Node, Value};

const MAX_NODES: usize = 20_000;
/// The section, the list and the key of each number or boolean that people put in quotes.
const NOT_STRINGS: [(&str, &str, &str); 6] = [
    ("storage", "files", "mode"),
    ("storage", "directories", "mode"),
    ("passwd", "users", "uid"),
    ("passwd", "groups", "gid"),
    ("systemd", "units", "enabled"),
    ("systemd", "units", "mask"),
];

pub fn violations(text: &str) -> Result<Vec<Violation>, LoadError> {
    let stream = yaml::load(text, Dialect::Go, MAX_NODES)?;
    let Some(root) = stream.documents().next().filter(|root| root.is_map()) else {
        return Ok(Vec::new());
    };
    let config = root
        .to_json(&mut JsonBudget {
            bytes: 4 << 20,
            values: MAX_NODES,
        })
        .ok_or(LoadError::TooComplex)?;

    let mut violations = Vec::new();
    let has_butane_version = config["version"]
        .as_str()
        .is_some_and(|version| version.matches('.').count() == 2);
    if has_butane_version {
        violations.push(Violation {
            place: "version".to_owned(),
            mismatch: Mismatch::WrongType("a whole number"),
        });
    }
    violations.extend(schema::violations(&config, Schema::ContainerLinux));
    violations.extend(quoted_scalars(root));
    Ok(violations)
}

/// Numbers and booleans in quotes, which are strings to Go.
/// In JSON, `0644` would look like a string too.
fn quoted_scalars(root: Node) -> Vec<Violation> {
    let is_quoted = |item: Node, key| match item.get(key).map(Node::value) {
        Some(Value::Text(text)) => text.parse::<u32>().is_ok() || text.parse::<bool>().is_ok(),
        _ => false,
    };
    let first_in = |(section, list, key)| {
        let index = root
            .get(section)?
            .get(list)?
            .items()
            .position(|item| is_quoted(item, key))?;
        Some(Violation {
            place: format!("{section}.{list}[{index}].{key}"),
            mismatch: Mismatch::Quoted,
        })
    };
    NOT_STRINGS.into_iter().filter_map(first_in).collect()
}
