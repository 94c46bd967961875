//! A `#cloud-config` document: its YAML, its keys and its commands.

use super::reading::{Reading, with_line_as_field};
use super::{Guest, modules, write_files};
use crate::finding::{Code, Field, Finding, Severity, has_error};
use crate::judge::yaml::{self, Dialect, Fault, Node, Value};

/// Keys that may be named in a message. Any other could be a command's text.
const SCHEMA_KEYS: [&str; 12] = [
    "bootcmd",
    "disk_setup",
    "fs_setup",
    "mounts",
    "packages",
    "ca_certs",
    "groups",
    "hostname",
    "ntp",
    "runcmd",
    "users",
    "write_files",
];
/// Those of `SCHEMA_KEYS` that cloudbase-init skips.
const LINUX_ONLY: &[&str] = SCHEMA_KEYS.as_slice().split_at(6).0;

/// Loads `bytes` and hands each document to `read`, or reports why the guest cannot load them.
pub fn load(bytes: &[u8], dialect: Dialect, reading: &mut Reading, read: impl FnOnce(&[Node], &mut Reading)) {
    let Some(text) = reading.text(bytes) else { return };
    for finding in reading.findings_of(|reading| load_text(text, dialect, reading, read)) {
        reading.add(with_line_as_field(finding, bytes));
    }
}

fn load_text(text: &str, dialect: Dialect, reading: &mut Reading, read: impl FnOnce(&[Node], &mut Reading)) {
    yaml::load_as_guest(text, dialect, reading.budget, |loaded, budget| {
        reading.budget = budget;
        match loaded {
            Ok(stream) => {
                let findings = reading.findings_of(|reading| read(&stream.documents().collect::<Vec<_>>(), reading));
                let is_loaded = |finding: &Finding| stream.quirk.is_none() || !finding.is_about_guest();
                findings.into_iter().filter(is_loaded).for_each(|finding| reading.add(finding));
                if let Some((reason, line)) = stream.quirk {
                    reading.add(unloadable(reason, line));
                }
            }
            Err(Fault::Invalid { reason, line, certain: false })
                if yaml::is_tab_indent(text, reason, line, dialect) =>
            {
                reading.add(unloadable(reason, line));
            }
            Err(Fault::TooComplex) => reading.unverified("its YAML is too large or nests too deeply"),
            Err(Fault::Invalid { reason, line, certain }) => {
                let (severity, verb) =
                    if certain { (Severity::Error, "is not") } else { (Severity::Warning, "may not be") };
                let message = format!("{verb} YAML that the guest loads, because {reason}");
                reading.add(Finding::new(severity, Code::SyntaxInvalid, reason, message).at_line(line));
            }
        }
    });
}

fn unloadable(reason: &'static str, line: usize) -> Finding {
    Finding::error(Code::YamlUnloadable, reason, format!("is not YAML that the guest loads, because {reason}"))
        .at_line(line)
}

pub fn read(bytes: &[u8], reading: &mut Reading) {
    let dialect = if reading.guest == Guest::Linux { Dialect::PyYaml } else { Dialect::LibYaml };
    load(bytes, dialect, reading, |documents, reading| match documents.first() {
        Some(root) if root.pairs().next().is_some() => read_map(*root, reading),
        Some(root) if !matches!(root.value(), Value::Null | Value::Map(_) | Value::Other) => {
            reading.add(invalid("not-a-map", "is not a map of cloud-config keys, so the guest ignores it", *root));
        }
        _ => reading.error(Code::Empty, "header-only", "is empty after its header"),
    });
}

pub fn invalid(rule: &'static str, message: impl Into<String>, node: Node) -> Finding {
    Finding::error(Code::ConfigInvalid, rule, message).at_line(node.line())
}

pub fn doubtful(rule: &'static str, message: impl Into<String>, node: Node) -> Finding {
    Finding::warning(Code::ConfigInvalid, rule, message).at_line(node.line())
}

fn read_map(root: Node, reading: &mut Reading) {
    let mut seen = std::collections::HashSet::new();
    for (key, _) in root.pairs() {
        let Some(name) = key.text() else { continue };
        let shown = SCHEMA_KEYS.into_iter().find(|known| *known == name);
        if !seen.insert(name) {
            let message = format!("sets {} twice, and only the last counts", shown.unwrap_or("a key"));
            reading.add(doubtful("key-twice", message, key).with_remedy("Join the two under one key."));
        } else if reading.guest != Guest::Linux && LINUX_ONLY.contains(&name) {
            reading.add(
                doubtful("linux-only-key", format!("sets {name}, which cloudbase-init skips"), key)
                    .with_remedy("Remove it, or do it in a command."),
            );
        }
    }
    let files = root.get("write_files").map(|files| write_files::read(files, reading)).unwrap_or_default();
    let command_keys: &[&str] = if reading.guest == Guest::Linux { &["runcmd", "bootcmd"] } else { &["runcmd"] };
    for key in command_keys {
        if let Some(commands) = root.get(key) {
            read_commands(key, commands, reading);
        }
    }
    // The rest would only say again that files or commands are lost.
    if !has_error(&reading.judgement.findings) && reading.budget > 0 {
        modules::follow(root, files, reading);
    }
}

fn read_commands(key: &str, commands: Node, reading: &mut Reading) {
    let is_empty = match commands.value() {
        Value::Text(text) => text.is_empty(),
        Value::Map(pairs) => pairs.is_empty(),
        other => matches!(other, Value::Null),
    };
    let finding = match commands.value() {
        _ if is_empty => Some(doubtful("no-commands", format!("has an empty {key}"), commands)),
        Value::Other => None,
        Value::List(_) => commands.items().enumerate().find_map(|(index, item)| {
            let kind = match item.value() {
                Value::Map(_) => "a map",
                Value::Bool(_) => "a boolean",
                Value::Number(_) | Value::Date(_) => "a number or a date",
                Value::Null if reading.guest != Guest::Linux => "null",
                _ => return None,
            };
            let message = format!("runs no command of {key}, because its item {} parses as {kind}", index + 1);
            Some(invalid("command-type", message, item).with_remedy("Put that command in quotes."))
        }),
        _ => Some(
            invalid(
                "commands-not-a-list",
                format!("has a {key} that is not a list, so its commands do not run"),
                commands,
            )
            .at(Field::Named(key.to_owned())),
        ),
    };
    if let Some(finding) = finding {
        reading.add(finding);
    }
}
