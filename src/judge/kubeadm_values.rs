//! Weighs the bad values of kubeadm's config: an earlier command may replace them.

use crate::finding::{Doubt, Field, Finding};
use crate::payload::boot::at;
use crate::payload::declared::digest;
use crate::rules::check::{BadValue, Kubeadm};

/// Each is looked for in all of the payload's code, so their number is bounded.
const MAX_VALUES: usize = 12;
const MAX_NAMES_IN_VALUE: usize = 16;

pub fn weigh(mut bad_values: Vec<BadValue>, kubeadm: &Kubeadm) -> Vec<Finding> {
    if bad_values.is_empty() {
        return Vec::new();
    }
    let Kubeadm { config, boot, .. } = kubeadm;
    let has_other_flags = boot
        .kubeadm
        .as_ref()
        .is_some_and(|command| command.has_other_flags);
    let may_be_rewritten = has_other_flags
        || boot
            .before_kubeadm
            .may_rewrite(config.file, config.file.name());
    let may_override_flags = may_override_flags(kubeadm);

    bad_values.sort_by_key(|bad| bad.finding.severity());
    let mut findings = Vec::new();
    for BadValue {
        value,
        finding,
        is_flag,
    } in bad_values.into_iter().take(MAX_VALUES)
    {
        let mut finding = finding
            .at(Field::Line(digest(value.text())))
            .at_line(config.file.line_of(value.line()));
        finding.config_field = config.field_at(value.line());
        if may_be_rewritten || (is_flag && may_override_flags) {
            if is_placeholder(value.text().unwrap_or_default(), kubeadm) {
                continue;
            }
            finding.cast_doubt(Doubt::MayBeRewritten);
        }
        findings.push(finding);
    }
    findings
}

/// A unit may start the kubelet without kubeadm's flags,
/// a command may edit them, and a patch may remove one.
fn may_override_flags(kubeadm: &Kubeadm) -> bool {
    let starts_kubelet = |line: &str| line.contains("ExecStart=") && line.contains("kubelet");
    let overrides =
        |code: &str| code.contains("kubeadm-flags.env") || code.lines().any(starts_kubelet);
    let setup = kubeadm.boot.setup;
    let has_patches = at(kubeadm.config.node(), &["patches", "directory"]).is_some();
    has_patches || overrides(&setup.commands.text) || setup.other_code("").any(overrides)
}

/// Whether the value has a part, such as `@@NAME@@` or `${NAME}`,
/// that some code is there to replace.
fn is_placeholder(value: &str, kubeadm: &Kubeadm) -> bool {
    let file = kubeadm.config.file;
    let is_mentioned = |text: &str| kubeadm.boot.before_kubeadm.mentions(text, file);
    if !is_mentioned(file.name()) && !is_mentioned("/run/kubeadm/") {
        return false;
    }
    if value.contains('$') && is_mentioned("envsubst") {
        return true;
    }
    let has_mark = value.contains(['@', '$', '%', '<', '{', '_']);
    let names = value
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|name| name.len() > 2);
    names
        .take(MAX_NAMES_IN_VALUE)
        .filter(|name| has_mark || name.chars().any(char::is_uppercase))
        .any(is_mentioned)
}
