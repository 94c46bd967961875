//! An Ignition config that parses, and has a version that Ignition takes.

use serde_json::Value;

pub struct IgnitionConfig {
    pub json: Value,
    pub version: Version,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

/// Go matches keys in any case.
pub fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut pairs = object.as_object().into_iter().flatten();
    pairs
        .find(|(key, _)| key.eq_ignore_ascii_case(name))
        .map_or(&Value::Null, |(_, value)| value)
}

pub fn list<'a>(object: &'a Value, name: &str) -> &'a [Value] {
    field(object, name).as_array().map_or(&[], Vec::as_slice)
}
