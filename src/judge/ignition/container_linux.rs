//! A KubeadmConfig's `additionalConfig`. It is a Container Linux Config, which looks like Butane and is not.

use super::schema::{self, Fault, Schema};
use crate::finding::{Code, Field, Finding};
use crate::judge::yaml::{self, Dialect, JsonBudget, Node, Value};

const MAX_NODES: usize = 20_000;
/// Keys of Butane that a Container Linux Config lacks where Butane has them.
const BUTANE_KEYS: &str = "boot_device compression contents_local device format kernel_arguments luks merge \
    size_mib source ssh_authorized_keys_local start_mib trees variant wipe_filesystem with_mount_unit";
const BUTANE_REMEDY: &str = "Cluster API reads a Container Linux Config, not Butane. Leave out variant and version, \
    and write contents.remote.url for contents.source.";

/// With `is_strict` the controller also refuses what it otherwise only logs.
pub fn judge(text: &str, is_strict: bool) -> Vec<Finding> {
    let mut quoted = Vec::new();
    let config = match yaml::load(text, Dialect::Go, MAX_NODES) {
        Ok(stream) => stream.documents().next().and_then(|root| {
            quoted = quoted_scalars(root);
            root.to_json(&mut JsonBudget { bytes: 4 << 20, values: MAX_NODES })
        }),
        Err(yaml::Fault::Invalid { reason, line, .. }) => {
            let message = format!("may never be rendered, because its additional config is not YAML: {reason}");
            return vec![Finding::warning(Code::IgnitionInvalid, "additional-yaml", message).at_line(line)];
        }
        Err(yaml::Fault::TooComplex) => None,
    };
    let Some(config) = config.filter(serde_json::Value::is_object) else { return Vec::new() };
    let mut faults = schema::faults(&config, Schema::ContainerLinux);
    faults.extend(quoted);
    if config["version"].as_str().is_some_and(|version| version.matches('.').count() == 2) {
        faults.insert(0, ("version".to_owned(), Fault::WrongType("a whole number")));
    }
    let finding = |(place, fault): &(String, Fault)| {
        let (rule, mut what, mut remedy) = fault.words(place);
        let butane_key = match fault {
            Fault::UnknownKey(key) => BUTANE_KEYS.split(' ').find(|known| known == key),
            _ => ["version", "append"].into_iter().find(|key| place.ends_with(key)),
        };
        if let Some(key) = butane_key {
            (what, remedy) = (format!("Butane's `{key}`"), BUTANE_REMEDY);
        }
        let finding = if is_strict || !matches!(fault, Fault::UnknownKey(_)) {
            Finding::error(
                Code::IgnitionInvalid,
                rule,
                format!("is never rendered, because its additional config has {what}"),
            )
        } else {
            Finding::warning(
                Code::IgnitionInvalid,
                rule,
                format!("lacks a setting, because its additional config has {what}, which is skipped"),
            )
        };
        finding.with_remedy(remedy).at(Field::Named(place.clone()))
    };
    faults.iter().map(finding).collect()
}

/// Numbers and booleans in quotes, which are strings to Go. As JSON, `0644` would look like one too.
fn quoted_scalars(root: Node) -> Vec<(String, Fault)> {
    let places = [
        ("storage", "files", "mode"),
        ("storage", "directories", "mode"),
        ("passwd", "users", "uid"),
        ("passwd", "groups", "gid"),
        ("systemd", "units", "enabled"),
        ("systemd", "units", "mask"),
    ];
    let is_quoted = |item: Node, key| match item.get(key).map(Node::value) {
        Some(Value::Text(text)) => text.parse::<u32>().is_ok() || text.parse::<bool>().is_ok(),
        _ => false,
    };
    let first_in = |(section, list, key)| {
        let index = root.get(section)?.get(list)?.items().position(|item| is_quoted(item, key))?;
        Some((format!("{section}.{list}[{index}].{key}"), Fault::Quoted))
    };
    places.into_iter().filter_map(first_in).collect()
}
