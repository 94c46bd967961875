//! Reads an Ignition config: its version, its files,
//! the configs within it, and the script that runs kubeadm.

use std::collections::HashSet;

use serde_json::Value;

use super::config::{IgnitionConfig, Version, field, list};
use super::resource::{self, decode_data_url};
use crate::payload::commands::{Commands, Item};
use crate::payload::completeness::shortfall;
use crate::payload::declared::digest;
use crate::payload::document::{Completeness, Part};
use crate::payload::flaws::{BadHeader, BadSyntax, BlankFile, Cut, Emptiness, Limit, Shape};
use crate::payload::kubeadm::IGNITION_SCRIPT;
use crate::payload::paths::shown_path;
use crate::payload::reader::Reader;
use crate::payload::setup::{File, Setup};
use crate::syntax::STAND_IN;

const MAX_VALUES: usize = 50_000;
/// The work that one value is, in bytes of plain text.
const COST_OF_VALUE: usize = 32;
const NEWEST_VERSIONS: [Version; 2] = [
    Version { major: 2, minor: 4 },
    Version { major: 3, minor: 7 },
];
/// From this version on, a nested config may be compressed.
const COMPRESSES_CONFIGS: Version = Version { major: 3, minor: 1 };

pub fn read(bytes: &[u8], reader: &mut Reader) {
    let Some(json) = parse(bytes, reader) else {
        return;
    };
    let Some(version) = read_version(&json, reader) else {
        return;
    };
    if has_only_version(&json) {
        reader.document.emptiness = Some(Emptiness::Ignition);
        return;
    }
    let config = IgnitionConfig { json, version };
    check_names(
        &config,
        "storage",
        &["files", "directories", "links"],
        "path",
        reader,
    );
    check_names(&config, "systemd", &["units"], "name", reader);
    check_names(&config, "passwd", &["users"], "name", reader);
    let files = list(field(&config.json, "storage"), "files")
        .iter()
        .map(|file| read_file(file, reader))
        .collect();
    read_nested_configs(&config, reader);
    compare_with_declared(&config.json, reader);
    if !reader.document.stops_guest() {
        reader.document.setup = Some(setup_of(&config.json, files, reader));
    }
    reader.document.ignition = Some(config);
}

fn parse(bytes: &[u8], reader: &mut Reader) -> Option<Value> {
    // Go takes invalid UTF-8 and lone surrogates,
    // so the syntax is checked without building strings.
    let text = String::from_utf8_lossy(bytes);
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(&text) {
        if error.is_eof() {
            reader.document.cuts.push(Cut::Json { bytes: bytes.len() });
        } else if text.contains(STAND_IN) {
            reader.stop_at(Limit::Variables);
        } else {
            reader.document.bad_syntax = Some(BadSyntax::Json {
                line: error.line(),
                column: error.column(),
            });
        }
        return None;
    }
    reader.prove(Completeness::Proved);
    let values = memchr::memchr3_iter(b',', b'[', b'{', bytes).count();
    if !reader.spend(bytes.len() + COST_OF_VALUE * values.min(MAX_VALUES), "JSON") {
        return None;
    }
    let json = if values <= MAX_VALUES {
        serde_json::from_str(&text).ok()
    } else {
        None
    };
    if json.is_none() {
        reader.stop_at(Limit::Size("JSON"));
    }
    json
}

fn read_version(json: &Value, reader: &mut Reader) -> Option<Version> {
    let section = field(json, "ignition");
    let text = field(section, "version").as_str().unwrap_or_default();
    let numbers: Vec<u32> = text
        .split('-')
        .next()?
        .split('.')
        .map_while(|number| number.parse().ok())
        .collect();
    let is_known = |major, minor| {
        NEWEST_VERSIONS
            .iter()
            .any(|newest| newest.major == major && minor <= newest.minor)
    };
    match numbers[..] {
        [major, minor, 0] if is_known(major, minor) => return Some(Version { major, minor }),
        [major, _, 0] if major >= 3 => reader.note_shape(Shape::IgnitionVersionNewer, None),
        _ if text.contains(STAND_IN) => reader.stop_at(Limit::Variables),
        _ if !section.is_object() && !reader.is_in_part() => {
            reader.document.bad_header = Some(BadHeader::JsonButNotIgnition);
        }
        _ => reader.note_shape(Shape::IgnitionVersionInvalid, None),
    }
    None
}

fn has_only_version(value: &Value) -> bool {
    match value {
        Value::Object(pairs) => pairs
            .iter()
            .all(|(key, value)| key == "version" || has_only_version(value)),
        Value::Array(items) => items.is_empty(),
        other => other.is_null(),
    }
}

/// The entries of a section's `lists` are named by `key`.
/// From version 3 on, no two may share a name.
fn check_names(
    config: &IgnitionConfig,
    section: &str,
    lists: &[&str],
    key: &str,
    reader: &mut Reader,
) {
    let mut seen = HashSet::new();
    for name in lists {
        let place = || format!("{section}.{name}");
        let entries = field(field(&config.json, section), name);
        if !entries.is_array() && !entries.is_null() {
            reader.note_shape(Shape::IgnitionNotAList { list: place() }, None);
        }
        let values = entries
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|entry| field(entry, key).as_str());
        for value in values.filter(|value| !value.contains(STAND_IN)) {
            if key == "path" && !value.starts_with('/') {
                reader.note_shape(
                    Shape::IgnitionRelativePath {
                        list: place(),
                        path: value.to_owned(),
                    },
                    None,
                );
            } else if config.version.major == 3 && !seen.insert(value) {
                reader.note_shape(
                    Shape::IgnitionDuplicate {
                        list: place(),
                        entry: value.to_owned(),
                    },
                    None,
                );
            }
        }
    }
}

fn read_file(file: &Value, reader: &mut Reader) -> File {
    let path = field(file, "path").as_str().unwrap_or_default();
    let name = format!("file {}", shown_path(path));
    let body = resource::read(field(file, "contents"), true, &name, reader);
    if body
        .as_ref()
        .is_some_and(|body| body.trim_ascii().is_empty())
    {
        reader.document.blank_files.push(BlankFile {
            path: shown_path(path).to_owned(),
            line: None,
        });
    }
    for appended in list(file, "append") {
        resource::read(appended, true, &name, reader);
    }
    let is_whole = list(file, "append").is_empty() && field(file, "append") != true;
    let body = body
        .filter(|_| is_whole)
        .and_then(|body| String::from_utf8(body).ok());
    File {
        path: path.to_owned(),
        body,
        line: None,
        is_verbatim: false,
    }
}

fn read_nested_configs(config: &IgnitionConfig, reader: &mut Reader) {
    let links = field(field(&config.json, "ignition"), "config");
    let merged = list(
        links,
        if config.version.major == 2 {
            "append"
        } else {
            "merge"
        },
    );
    for (link, number) in merged.iter().chain([field(links, "replace")]).zip(1..) {
        let name = format!("nested config {number}");
        let Some(bytes) = resource::read(link, config.version >= COMPRESSES_CONFIGS, &name, reader)
        else {
            continue;
        };
        if let Some(document) = reader.part(|reader| read(&bytes, reader)) {
            reader.document.parts.push(Part {
                name,
                document,
                is_needed: true,
                has_backup: false,
            });
        }
    }
}

fn compare_with_declared(json: &Value, reader: &mut Reader) {
    let (Some(provider), Some(declared)) = (reader.provenance.provider, reader.provenance.declared)
    else {
        return;
    };
    let files = list(field(json, "storage"), "files");
    let users = list(field(json, "passwd"), "users");
    let names = files
        .iter()
        .map(|file| &file["path"])
        .chain(users.iter().map(|user| &user["name"]));
    let mut present: HashSet<u64> = names.filter_map(Value::as_str).map(digest).collect();
    for script in files.iter().filter(|file| file["path"] == IGNITION_SCRIPT) {
        let body = script["contents"]["source"]
            .as_str()
            .and_then(decode_data_url)
            .unwrap_or_default();
        present.extend(
            String::from_utf8_lossy(&body)
                .lines()
                .map(|line| digest(line.trim())),
        );
    }
    let missing = declared.missing_from_ignition(&present);
    reader.document.holds_declared = missing.is_empty();
    if !missing.is_empty() {
        reader.document.shortfall = Some(shortfall(&missing, provider));
    }
}

/// In the kubeadm bootstrap controller's config, a unit runs one bash script.
fn setup_of(json: &Value, mut files: Vec<File>, reader: &Reader) -> Setup {
    let script = files
        .iter()
        .rposition(|file| file.path == IGNITION_SCRIPT)
        .and_then(|index| files.remove(index).body);
    let mut commands = Commands::of_script(script.as_deref().unwrap_or_default());
    commands.is_from_controller = true;
    // The first item stands for the controller's own lines,
    // and for all lines where the config is not at hand.
    commands.items.push(Item::default());
    if let Some(declared) = reader.provenance.declared {
        for (offset, config_field) in declared.commands_in_script(&commands.text) {
            commands.items.push(Item {
                offset,
                line: None,
                config_field,
            });
        }
    }

    let mut units = Vec::new();
    for unit in list(field(json, "systemd"), "units") {
        for text in list(unit, "dropins")
            .iter()
            .chain([unit])
            .filter_map(|it| field(it, "contents").as_str())
        {
            // The controller's unit names kubeadm's config only so that it runs once.
            let lines = text
                .split_inclusive('\n')
                .filter(|line| !line.starts_with("ConditionPathExists="));
            units.push(lines.collect());
        }
    }
    Setup {
        files,
        commands,
        units,
        ..Setup::default()
    }
}
