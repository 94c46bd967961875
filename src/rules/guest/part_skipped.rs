use crate::finding::{Finding, Rule, Severity, Topic};
use crate::payload::flaws::Skip;
use crate::rules::check::{Check, Subject};
use crate::rules::wording::CLOUD_INIT;

pub const RULE: &Rule = &Rule {
    code: "part-skipped",
    topic: Topic::Guest,
    summary: "cloud-init does not run a script or a MIME part",
    detail: "A boothook or a script has no #! line, a part has no jinja header or is of a type \
        that cloud-init does not know, or an accent in an unencoded part is garbled. This is \
        an error when nothing else runs, or kubeadm is in that part.",
    confirmed_by: Some(CLOUD_INIT),
    remedy: "Fix that part.",
};

pub const CHECKS: &[Check] = &[Check::Document(check_skip), Check::Document(check_escapes)];

const GIVE_TYPE: &str = "Give it a type such as text/cloud-config or text/x-shellscript.";
const ENCODE: &str = "Encode the part, with Content-Transfer-Encoding: base64, or keep to ASCII.";

fn check_skip(subject: &Subject) -> Vec<Finding> {
    let Some(skip) = subject.document.skip else {
        return Vec::new();
    };
    // One warning is enough, and the header has its own.
    if !subject.is_needed && subject.document.bad_header.is_some() {
        return Vec::new();
    }
    let severity = if subject.is_needed {
        Severity::Error
    } else {
        Severity::Warning
    };
    let say = |case, what| RULE.finding(severity, case, what);
    vec![match skip {
        Skip::NoHeader => say(
            "no-header",
            "cloud-init skips a part, because neither its type nor a header says what it is",
        )
        .with_remedy(GIVE_TYPE),
        Skip::NoShebang => say(
            "no-shebang",
            "cloud-init cannot start a script or a boothook, because it has no #! line",
        )
        .with_remedy("Begin the script with a line such as #!/bin/sh."),
        Skip::NoJinjaHeader => say(
            "no-jinja-header",
            "cloud-init skips a template, because it has no jinja header",
        )
        .with_remedy("Begin it with the line `## template: jinja`."),
        Skip::UnknownType => say(
            "unknown-type",
            "cloud-init skips a part, because it does not know its type",
        )
        .with_remedy(GIVE_TYPE),
        Skip::Accent => say(
            "accent",
            "cloud-init drops a part, because it holds an accent and is not encoded",
        )
        .with_remedy(ENCODE),
    }]
}

fn check_escapes(subject: &Subject) -> Vec<Finding> {
    if !subject.document.has_escaped_characters {
        return Vec::new();
    }
    let what = "cloud-init turns all but ASCII into escapes, because the part is not encoded";
    vec![RULE.warning("escapes", what).with_remedy(ENCODE)]
}
