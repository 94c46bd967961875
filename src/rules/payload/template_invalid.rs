use crate::finding::{Finding, Rule, Topic};
use crate::rules::check::{Check, Subject};
use crate::rules::wording::QUOTE_FOR_JINJA;

pub const RULE: &Rule = &Rule {
    code: "template-invalid",
    topic: Topic::Payload,
    summary: "The jinja template cannot be rendered",
    detail: "Under `## template: jinja` the whole text is rendered before it is read, file \
        bodies and commands included. One Go template such as `{{.Name}}`, or a bash \
        `${#list[@]}`, makes the guest run none of it.",
    confirmed_by: Some("Jinja2 3.1.6, in the differential runs"),
    remedy: QUOTE_FOR_JINJA,
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    let Some((reason, line)) = subject
        .document
        .jinja
        .as_ref()
        .and_then(|jinja| jinja.error)
    else {
        return Vec::new();
    };
    let mut finding = RULE
        .error(reason, format!("Jinja fails, so nothing runs: {reason}"))
        .at_line(line);
    // The controller escapes the double quotes in a command.
    if reason == crate::syntax::jinja::BACKSLASH_IN_TAG {
        finding.remedy =
            format!("Use single quotes inside a command's {{{{ }}}}. {QUOTE_FOR_JINJA}").into();
    }
    vec![finding]
}
