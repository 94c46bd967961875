use std::collections::HashSet;

use crate::finding::{Field, Finding, Rule, Severity, Topic};
use crate::payload::boot::Boot;
use crate::payload::kubeadm::outline::{self, Kind, Outline};
use crate::payload::shown_path;
use crate::rules::check::{Check, Subject};
use crate::rules::wording::CLOUD_INIT;
use crate::syntax::yaml::Node;

pub const RULE: &Rule = &Rule {
    code: "content-swallowed",
    topic: Topic::Guest,
    summary: "Jinja or YAML joins what was written apart",
    detail: "Jinja removes the line break after `{% endraw %}`, `{% endif %}` and a comment, \
        and all white space after `-}}`. At the end of a file's content, that makes the next \
        file a part of it. This is an error when kubeadm's config or command is lost. It is a \
        warning when another file is lost, or two lines of a file are joined.",
    confirmed_by: Some(CLOUD_INIT),
    remedy: "End that content with a line break after the tag, and leave out the - in -}}.",
};

pub const CHECKS: &[Check] = &[Check::Document(check_lines), Check::Document(check_entries)];

fn check_lines(subject: &Subject) -> Vec<Finding> {
    let jinja = subject
        .document
        .jinja
        .as_ref()
        .filter(|jinja| jinja.is_from_controller);
    let Some(line) = jinja.and_then(|jinja| jinja.first_joined_line) else {
        return Vec::new();
    };
    let what = "Two lines of a file are joined, because jinja removes the line break after a tag";
    vec![RULE.warning("line-break", what).at_line(line)]
}

/// Compares what the controller wrote with what is left of it after jinja and YAML.
fn check_entries(subject: &Subject) -> Vec<Finding> {
    let (Some(root), Some(setup)) = (subject.document.cloud_config(), &subject.document.setup)
    else {
        return Vec::new();
    };
    if subject.is_in_part {
        return Vec::new();
    }
    let files = root.get("write_files").into_iter().flat_map(Node::items);
    let paths: HashSet<_> = files.filter_map(|file| file.get("path")?.text()).collect();
    // Jinja may have made another path of one that is not plain.
    let is_lost =
        |path: &str| !paths.contains(path) && shown_path(path) == path && !path.contains(' ');
    let has_command = setup.commands.text.contains("bootstrap-success.complete");
    if has_command && !outline::paths(subject.input.bytes).any(is_lost) {
        return Vec::new();
    }
    let Some(outline) = Outline::of(subject.input.bytes) else {
        return Vec::new();
    };
    // A command may write kubeadm's config anew.
    let is_config_needed = subject.boot.and_then(Boot::needed_file).is_some();
    let config_severity = if is_config_needed {
        Severity::Error
    } else {
        Severity::Warning
    };

    let mut findings = Vec::new();
    let mut has_lost_file = false;
    // The last line that the user wrote and that is still there.
    let mut culprit = None;
    for entry in &outline.entries {
        let finding = match entry.kind {
            Kind::KubeadmFile(path) if is_lost(path) => {
                lost(config_severity, "kubeadm-config", "kubeadm's config", path)
            }
            Kind::KubeadmCommand if !has_command => lost(
                Severity::Error,
                "kubeadm-command",
                "The kubeadm command",
                "runcmd",
            ),
            Kind::File(path) if is_lost(path) && has_lost_file => continue,
            Kind::File(path) if is_lost(path) => {
                has_lost_file = true;
                lost(Severity::Warning, "file", &format!("File {path}"), path)
            }
            Kind::KubeadmFile(_) => {
                culprit = Some(entry.line + 1);
                continue;
            }
            _ => {
                culprit = entry.is_declared().then_some(entry.line).or(culprit);
                continue;
            }
        };
        findings.push(match culprit.and_then(|line| outline.field_at(line)) {
            Some(field) => finding.in_field(&field),
            None => finding,
        });
    }
    findings
}

fn lost(severity: Severity, case: &'static str, what: &str, name: &str) -> Finding {
    let what = format!("{what} is lost on the guest, because the entry before swallows it");
    RULE.finding(severity, case, what)
        .at(Field::Named(name.to_owned()))
}
