use crate::finding::{Finding, Rule, Topic};
use crate::payload::flaws::BadSyntax;
use crate::rules::check::{Check, Subject};

pub const RULE: &Rule = &Rule {
    code: "syntax-invalid",
    topic: Topic::Payload,
    summary: "The YAML or JSON does not parse",
    detail: "The guest logs a warning and runs none of the document. The kubeadm bootstrap \
        controller writes file bodies, users and mounts unquoted, so their text can break the \
        YAML around them. This is a warning where the guest's loader may differ from ours.",
    confirmed_by: Some("PyYAML 6.0.3, by itself and over libyaml, in the differential runs"),
    remedy: "Fix the syntax. If a file has control characters or an indented first line, use \
        `encoding: base64`.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    Vec::from_iter(subject.document.bad_syntax.map(finding))
}

fn finding(syntax: BadSyntax) -> Finding {
    match syntax {
        BadSyntax::Yaml {
            reason,
            line,
            is_certain: true,
        } => RULE
            .error(reason, format!("The guest cannot load the YAML: {reason}"))
            .at_line(line),
        BadSyntax::Yaml {
            reason,
            line,
            is_certain: false,
        } => RULE
            .warning(reason, format!("The guest may not load the YAML: {reason}"))
            .at_line(line),
        BadSyntax::Json { line, column } => RULE
            .error("json", format!("The JSON is not valid at column {column}"))
            .at_line(line)
            .with_remedy("Fix the JSON."),
        // Python also takes NaN and Infinity.
        BadSyntax::JsonPatch => RULE
            .warning("json-patch", "The JSON patch is not valid JSON")
            .with_remedy("Fix the JSON."),
    }
}
