use std::collections::HashSet;

use crate::finding::{Field, Finding, Rule, Severity, Topic};
use crate::payload::declared::digest;
use crate::payload::flaws::{BadShape, Shape};
use crate::payload::{Guest, shown_path};
use crate::rules::check::{Check, Subject};

pub const RULE: &Rule = &Rule {
    code: "config-invalid",
    topic: Topic::Payload,
    summary: "The document parses, but the guest will not run it as written",
    detail: "For example, one runcmd item that parses as a map cancels every command, and \
        Ignition refuses two files with one path. This is a warning when only the one entry is \
        lost.",
    confirmed_by: Some("The source of cloud-init 26.2, cloudbase-init and Ignition"),
    remedy: "Fix the entry.",
};

pub const CHECKS: &[Check] = &[Check::Document(check_keys), Check::Document(check_shapes)];

/// Only these keys may be named in a message. Any other could be a command's text.
const LINUX_KEYS: [&str; 6] = [
    "bootcmd",
    "disk_setup",
    "fs_setup",
    "mounts",
    "packages",
    "ca_certs",
];
const COMMON_KEYS: [&str; 6] = [
    "groups",
    "hostname",
    "ntp",
    "runcmd",
    "users",
    "write_files",
];

fn check_keys(subject: &Subject) -> Vec<Finding> {
    let Some(root) = subject.document.cloud_config() else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    let mut seen = HashSet::new();
    for (key, _) in root.pairs() {
        let Some(name) = key.text() else { continue };
        let is_for_linux = LINUX_KEYS.contains(&name);
        if !seen.insert(name) {
            let shown = if is_for_linux || COMMON_KEYS.contains(&name) {
                name
            } else {
                "a key"
            };
            let finding = RULE.warning(
                "key-twice",
                format!("The payload sets {shown} twice, and only the last counts"),
            );
            findings.push(
                finding
                    .with_remedy("Join the two under one key.")
                    .at_line(key.line()),
            );
        } else if is_for_linux && subject.guest != Guest::Linux {
            let finding = RULE.warning("linux-only-key", format!("cloudbase-init skips {name}"));
            findings.push(
                finding
                    .with_remedy("Remove it, or do it in a command.")
                    .at_line(key.line()),
            );
        }
    }
    findings
}

fn check_shapes(subject: &Subject) -> Vec<Finding> {
    subject
        .document
        .bad_shapes
        .iter()
        .map(|shape| finding(shape).at_line(shape.line))
        .collect()
}

fn finding(shape: &BadShape) -> Finding {
    let severity = if shape.kind.is_fatal() {
        Severity::Error
    } else {
        Severity::Warning
    };
    let say = |case, what: &str| RULE.finding(severity, case, what);
    match &shape.kind {
        Shape::NotAMap => say(
            "not-a-map",
            "The guest ignores the cloud-config, because it is not a map of keys",
        ),
        Shape::ArchiveNotAList => say("archive-not-a-list", "The archive is not a list"),
        Shape::IncludeNotUrl => say(
            "include-not-url",
            "The #include lists something that is not a URL",
        ),
        Shape::NoCommands { key } => say("no-commands", &format!("{key} is empty")),
        Shape::CommandsNotAList { key } => say(
            "commands-not-a-list",
            &format!("No command of {key} runs, because it is not a list"),
        )
        .at(Field::Named(key.to_string())),
        Shape::CommandNotText {
            key,
            number,
            parsed_as,
        } => say(
            "command-type",
            &format!("No command of {key} runs, because its item {number} parses as {parsed_as}"),
        )
        .with_remedy("Put that command in quotes."),
        Shape::NoFiles => say("no-files", "write_files lists no files"),
        Shape::FilesNotAList => say(
            "files-not-a-list",
            "No file is written, because write_files is not a list",
        ),
        Shape::FileNotAMap { loses_all: true } => say(
            "file-not-a-map",
            "No file is written, because an entry of write_files is not a map",
        ),
        Shape::FileNotAMap { loses_all: false } => {
            say("file-not-a-map", "An entry of write_files is not a map")
        }
        Shape::FileWithoutPath => say(
            "no-path",
            "An entry of write_files is skipped, because it has no path",
        ),
        Shape::ContentNotText { path } => say(
            "content-type",
            &format!("The content of file {path} is not text"),
        ),
        Shape::UnknownEncoding { path } => say(
            "unknown-encoding",
            &format!("File {path} is written undecoded, because its encoding is unknown"),
        ),
        Shape::IgnitionVersionInvalid => {
            say("version", "The config has no version that Ignition accepts")
        }
        Shape::IgnitionVersionNewer => say(
            "newer-version",
            "The Ignition version is newer than any that bootcheck knows",
        ),
        Shape::IgnitionNotAList { list } => {
            say("not-a-list", &format!("{list} is not a list")).at(Field::Named(list.clone()))
        }
        Shape::IgnitionRelativePath { list, path } => say(
            "relative-path",
            &format!("A path in {list} is not absolute"),
        )
        .at(Field::Line(digest(path))),
        Shape::IgnitionDuplicate { list, entry } => {
            let shown = if list.starts_with("storage.") {
                shown_path(entry)
            } else {
                "a name"
            };
            say(
                "duplicate",
                &format!("Ignition refuses the config, because {list} has {shown} twice"),
            )
            .at(Field::Line(digest(entry)))
        }
    }
}
