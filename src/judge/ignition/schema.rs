//! A config against the types that Go reads it into, and the names that Ignition accepts for units.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;

use crate::judge::jinja::STAND_IN;

const MAX_FAULTS: usize = 12;
const UNIT_TYPES: &str = "automount device mount path scope service slice snapshot socket swap target timer";

#[derive(Clone, Copy)]
struct Key {
    name: &'static str,
    kind: &'static str,
    since: u32,
}

/// By schema and map type.
static TYPES: LazyLock<HashMap<(&str, &str), Vec<Key>>> = LazyLock::new(|| {
    let (mut types, mut schema) = (HashMap::<_, Vec<_>>::new(), "");
    for line in include_str!("schemas.txt").lines().filter(|line| !line.starts_with('#')) {
        let Some((name, fields)) = line.split_once(' ') else {
            schema = line.trim_matches(['[', ']']);
            continue;
        };
        let keys = fields.split(' ').flat_map(|field| match field.split_once(':') {
            Some((name, kind)) => {
                let (kind, since) = kind.split_once('@').unwrap_or((kind, "0"));
                vec![Key { name, kind, since: since.parse().unwrap_or_default() }]
            }
            None => types.get(&(schema, &field[1..])).cloned().unwrap_or_default(),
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

pub enum Fault {
    /// With what it should be.
    WrongType(&'static str),
    /// The key is the user's text.
    UnknownKey(String),
    Quoted,
    UnitName,
    DropInName,
    Mode,
}

/// Each fault with its place, such as `storage.files[0].mode`, which holds only known keys.
pub fn faults(config: &Value, schema: Schema) -> Vec<(String, Fault)> {
    let mut walk = Walk { schema, path: String::new(), faults: Vec::new(), unknown_keys: 0 };
    walk.value(config, "config");
    walk.faults
}

struct Walk {
    schema: Schema,
    path: String,
    faults: Vec<(String, Fault)>,
    unknown_keys: usize,
}

impl Walk {
    fn add(&mut self, fault: Fault) {
        // Unknown keys must leave room for what refuses.
        let is_unknown_key = matches!(fault, Fault::UnknownKey(_));
        self.unknown_keys += usize::from(is_unknown_key);
        if self.faults.len() < MAX_FAULTS && !(is_unknown_key && self.unknown_keys > MAX_FAULTS / 2) {
            self.faults.push((self.path.trim_start_matches('.').to_owned(), fault));
        }
    }

    fn within(&mut self, step: &str, walk: impl FnOnce(&mut Self)) {
        let length = self.path.len();
        self.path.push_str(step);
        walk(self);
        self.path.truncate(length);
    }

    fn value(&mut self, value: &Value, kind: &'static str) {
        // YAML gives any scalar to a string, and writes numbers and booleans in more ways than JSON.
        let is_yaml_scalar = self.schema == Schema::ContainerLinux && !value.is_array() && !value.is_object();
        let (fits, expected) = match (kind, value) {
            ("any", _) | (_, Value::Null) => return,
            // A variable that is yet to be filled in.
            (_, Value::String(text)) if text.contains(STAND_IN) => return,
            ("text", _) => (value.is_string() || is_yaml_scalar, "a string"),
            ("int", _) => (value.is_i64() || is_yaml_scalar, "a whole number"),
            ("bool", _) => (value.is_boolean() || is_yaml_scalar, "true or false"),
            (_, Value::Array(items)) if kind.starts_with('[') => {
                for (index, item) in items.iter().enumerate() {
                    self.within(&format!("[{index}]"), |walk| walk.value(item, kind.trim_matches(['[', ']'])));
                }
                return;
            }
            _ if kind.starts_with('[') => (false, "a list"),
            (_, Value::Object(pairs)) => return self.map(pairs, kind),
            _ => (false, "a map"),
        };
        if !fits {
            self.add(Fault::WrongType(expected));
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
            let is_it = |key: &&Key| key.name == name || (schema != "clc" && key.name.eq_ignore_ascii_case(name));
            let Some(key) = keys.iter().find(is_it).filter(|key| key.since <= minor) else {
                if !name.contains(STAND_IN) {
                    self.add(Fault::UnknownKey(name.clone()));
                }
                continue;
            };
            self.within(&format!(".{}", key.name), |walk| {
                walk.value(value, key.kind);
                let name =
                    value.as_str().filter(|name| !name.rsplit('.').next().is_some_and(|end| end.contains(STAND_IN)));
                let suffix = name.map(|name| name.rsplit_once('.').map_or("", |(_, suffix)| suffix));
                match (kind, key.name, suffix) {
                    ("unit", "name", Some(suffix)) if !UNIT_TYPES.split(' ').any(|it| it == suffix) => {
                        walk.add(Fault::UnitName)
                    }
                    ("dropin", "name", Some(suffix)) if suffix != "conf" => walk.add(Fault::DropInName),
                    (_, "mode", _) if value.as_i64().is_some_and(|mode| !(0..=0o7777).contains(&mode)) => {
                        walk.add(Fault::Mode)
                    }
                    _ => {}
                }
            });
        }
    }
}

impl Fault {
    /// The rule, what is wrong at `place`, and the remedy.
    pub fn words(&self, place: &str) -> (&'static str, String, &'static str) {
        match self {
            Self::WrongType(expected) => {
                let remedy = if place.ends_with("mode") {
                    "Write a mode in decimal: 420 for 0644, and 493 for 0755."
                } else {
                    "Fix the field."
                };
                ("type", format!("a {place} that is not {expected}"), remedy)
            }
            Self::UnknownKey(_) => {
                let place = if place.is_empty() { "its top level" } else { place };
                (
                    "unknown-key",
                    format!("an unknown key in {place}"),
                    "Check its spelling, and that this version of the format has it.",
                )
            }
            Self::Quoted => ("quoted", format!("a {place} in quotes, which makes it a string"), "Remove the quotes."),
            Self::UnitName => {
                ("unit-name", format!("a {place} with no unit type"), "End it in .service, or in another type of unit.")
            }
            Self::DropInName => ("drop-in-name", format!("a {place} that does not end in .conf"), "End it in .conf."),
            Self::Mode => (
                "mode",
                format!("a {place} that is out of range"),
                "Write a mode in decimal: 420 for 0644, and 493 for 0755.",
            ),
        }
    }
}
