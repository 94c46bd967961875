use crate::finding::{Field, Finding, Rule, Severity, Topic};
use crate::payload::flaws::{Cut, Ending, Shortfall};
use crate::rules::check::{Check, Subject};
use crate::text::{counted, grouped, listed};

pub const RULE: &Rule = &Rule {
    code: "truncated",
    topic: Topic::Payload,
    summary: "The payload is cut short",
    detail: "Content that the bootstrap config declares is missing, the provider's last \
        command is absent, or a container (JSON, gzip, MIME, a PowerShell tag) never closes. \
        YAML that is cut usually still parses, so the guest runs a part and reports success.",
    confirmed_by: Some("Payloads that Cluster API 1.13 rendered, cut at every byte"),
    remedy: "Write the whole payload.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    subject
        .document
        .cuts
        .iter()
        .map(|cut| at_end(finding(cut), subject.input.bytes.len()))
        .collect()
}

/// A token's rotation keeps a payload's length, so a cut at another length is another fault.
fn at_end(finding: Finding, length: usize) -> Finding {
    finding.at(Field::End(length))
}

fn finding(cut: &Cut) -> Finding {
    let severity = if cut.is_certain() {
        Severity::Error
    } else {
        Severity::Warning
    };
    let finding = RULE.finding(severity, "cut", describe(cut));
    match cut {
        Cut::InCharacter { line } => finding.at_line(*line),
        Cut::OpenMimeBoundary { .. } => finding.with_remedy(
            "Nothing needs to change, unless a part should follow. Add `--` to that boundary to close it.",
        ),
        _ => finding,
    }
}

pub fn describe(cut: &Cut) -> String {
    match cut {
        Cut::InHeader => "The payload ends inside its header".to_owned(),
        Cut::InCharacter { .. } => "The text ends in the middle of a character".to_owned(),
        Cut::Gzip => "The gzip ends early, so none of it is read".to_owned(),
        Cut::Json { bytes } => format!("{}, before its JSON closes", ends_at(*bytes)),
        Cut::JsonPatch => "The JSON patch never closes".to_owned(),
        Cut::Mime { bytes } => format!("{}, before its closing MIME boundary", ends_at(*bytes)),
        Cut::OpenMimeBoundary { bytes } => {
            format!(
                "{}, with a MIME boundary that opens no part. The parts before it run",
                ends_at(*bytes)
            )
        }
        Cut::Tag { name, bytes } => {
            format!("{}, and its <{name}> tag never closes", ends_at(*bytes))
        }
        Cut::AfterTag { bytes } => {
            format!("{}, inside a tag that follows the script", ends_at(*bytes))
        }
        Cut::TalosSection(section) => {
            format!("The Talos config has no {section} section, and may be cut")
        }
        Cut::Layout { ending, .. } => {
            format!(
                "{}. It has a bootstrap controller's layout, but not its last command",
                ends_in(ending)
            )
        }
    }
}

/// A shortfall is not among the checks, since it may only mean that the config has changed.
/// The judge decides that.
pub fn of_shortfall(shortfall: &Shortfall, length: usize) -> Finding {
    at_end(
        RULE.error("lacks-declared", describe_shortfall(shortfall)),
        length,
    )
}

pub fn describe_shortfall(shortfall: &Shortfall) -> String {
    let mut missing = Vec::new();
    if shortfall.lacks_final_command && shortfall.provider.is_kubeadm() {
        missing.push("the kubeadm command".to_owned());
    } else if shortfall.lacks_final_command {
        missing.push(format!(
            "the command with which {} reports success",
            shortfall.provider.name
        ));
    }
    missing.extend(
        shortfall
            .missing
            .iter()
            .map(|(noun, count)| counted(*count, &format!("declared {noun}"))),
    );
    if missing.is_empty() {
        missing.push("kubeadm's config".to_owned());
    }
    match &shortfall.ending {
        Some(ending) => format!("{}, and lacks {}", ends_in(ending), listed(&missing)),
        None => format!("The Ignition config lacks {}", listed(&missing)),
    }
}

fn ends_at(bytes: usize) -> String {
    format!("The payload ends at byte {}", grouped(bytes))
}

fn ends_in(ending: &Ending) -> String {
    match &ending.file {
        Some(path) => format!("{}, inside file {path}", ends_at(ending.bytes)),
        None => ends_at(ending.bytes),
    }
}
