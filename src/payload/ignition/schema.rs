//! A config against the types that Go reads it into, and the names that Ignition accepts for units.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use crate::syntax::STAND_IN;

const MAX_VIOLATIONS: usize = 12;
const UNIT_TYPES: &str =
    "automount device mount path scope service slice snapshot socket swap target timer";

#[derive(Clone, Copy)]
struct Key {
    name: &'static str,
    kind: &'static str,
    since: u32,
}

/// By schema and map type.
static TYPES: LazyLock<HashMap<(&str, &str), Vec<Key>>> = LazyLock::new(|| {
    let (mut types, mut schema) = (HashMap::<_, Vec<_>>::new(), "");
    for line in include_str!("schemas.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
    {
        let Some((name, fields)) = line.split_once(' ') else {
            schema = line.trim_matches(['[', ']']);
            continue;
        };
        let keys = fields
            .split(' ')
            .flat_map(|field| match field.split_once(':') {
                Some((name, kind)) => {
                    let (kind, since) = kind.split_once('@').unwrap_or((kind, "0"));
                    vec![Key {
                        name,
                        kind,
                        since: since.parse().unwrap_or_default(),
                    }]
                }
                None => types
                    .get(&(schema, &field[1..]))
                    .cloned()
                    .unwrap_or_default(),
            });
        let keys = keys.collect();
        types.insert((schema, name), keys);
    }
    types
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Schema {
    Ignition { major: u32, minor: u32 },
    ContainerLinux,
}

pub struct Violation {
    /// Such as `storage.files[0].mode`. It holds only known keys.
    pub place: String,
    pub mismatch: Mismatch,
}

pub enum Mismatch {
    /// With what it should be.
    WrongType(&'static str),
    /// The key is the user's text.
    UnknownKey(String),
    Quoted,
    UnitName,
    DropInName,
    Mode,
}

pub fn violations(config: &Value, schema: Schema) -> Vec<Violation> {
    let mut walk = Walk {
        schema,
        path: String::new(),
        violations: Vec::new(),
        unknown_keys: 0,
    };
    walk.value(config, "config");
    walk.violations
}

struct Walk {
    schema: Schema,
    path: String,
    violations: Vec<Violation>,
    unknown_keys: usize,
}

impl Walk {
    fn add(&mut self, mismatch: Mismatch) {
        if matches!(mismatch, Mismatch::UnknownKey(_)) {
            self.unknown_keys += 1;
            // Ignition only skips unknown keys.
            // Keep few of them, so that there is room for the faults that stop it.
            if self.unknown_keys > MAX_VIOLATIONS / 2 {
                return;
            }
        }
        if self.violations.len() < MAX_VIOLATIONS {
            self.violations.push(Violation {
                place: self.path.trim_start_matches('.').to_owned(),
                mismatch,
            });
        }
    }

    fn within(&mut self, step: &str, walk: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        self.path.push_str(step);
        walk(self);
        self.path.truncate(length);
    }

    fn value(&mut self, value: &Value, kind: &'static str) {
        // YAML gives any scalar to a string,
        // and writes numbers and booleans in more ways than JSON.
        let is_yaml_scalar =
            self.schema == Schema::ContainerLinux && !value.is_array() && !value.is_object();
        let (fits, expected) = match (kind, value) {
            ("any", _) | (_, Value::Null) => return,
            // A variable that is yet to be filled in.
            (_, Value::String(text)) if text.contains(STAND_IN) => return,
            ("text", _) => (value.is_string() || is_yaml_scalar, "a string"),
            ("int", _) => (value.is_i64() || is_yaml_scalar, "a whole number"),
            ("bool", _) => (value.is_boolean() || is_yaml_scalar, "true or false"),
            (_, Value::Array(items)) if kind.starts_with('[') => {
                for (index, item) in items.iter().enumerate() {
                    self.within(&format!("[{index}]"), |walk| {
                        walk.value(item, kind.trim_matches(['[', ']']))
                    });
                }
                return;
            }
            _ if kind.starts_with('[') => (false, "a list"),
            (_, Value::Object(pairs)) => return self.map(pairs, kind),
            _ => (false, "a map"),
        };
        if !fits {
            self.add(Mismatch::WrongType(expected));
        }
    }

    fn map(&mut self, pairs: &serde_json::Map<String, Value>, kind: &'static str) {
        let (schema, minor) = match self.schema {
            Schema::Ignition { major, minor } => (if major == 2 { "2" } else { "3" }, minor),
            Schema::ContainerLinux => ("clc", 0),
        };
        let keys = TYPES.get(&(schema, kind)).map_or(&[][..], Vec::as_slice);
        for (name, value) in pairs {
            // Go's JSON matches keys in any case.
            let is_it = |key: &&Key| {
                key.name == name || (schema != "clc" && key.name.eq_ignore_ascii_case(name))
            };
            let Some(key) = keys.iter().find(is_it).filter(|key| key.since <= minor) else {
                if !name.contains(STAND_IN) {
                    self.add(Mismatch::UnknownKey(name.clone()));
                }
                continue;
            };
            self.within(&format!(".{}", key.name), |walk| {
                walk.value(value, key.kind);
                if let Some(mismatch) = bad_value(kind, key.name, value) {
                    walk.add(mismatch);
                }
            });
        }
    }
}

/// For a value of the right type, under `key` in a map of this `kind`.
fn bad_value(kind: &str, key: &str, value: &Value) -> Option<Mismatch> {
    if key == "mode" {
        let is_in_range = (0..=0o7777).contains(&value.as_i64()?);
        return (!is_in_range).then_some(Mismatch::Mode);
    }
    let name = value.as_str().filter(|_| key == "name")?;
    // A variable may bring the ending.
    if name.rsplit('.').next()?.contains(STAND_IN) {
        return None;
    }
    let suffix = name.rsplit_once('.').map_or("", |(_, suffix)| suffix);
    match kind {
        "unit" if !UNIT_TYPES.split(' ').any(|known| known == suffix) => Some(Mismatch::UnitName),
        "dropin" if suffix != "conf" => Some(Mismatch::DropInName),
        _ => None,
    }
}
