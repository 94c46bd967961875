use crate::finding::{Finding, Rule, Topic};
use crate::rules::check::{Check, Subject};

pub const RULE: &Rule = &Rule {
    code: "yaml-unloadable",
    topic: Topic::Guest,
    summary: "The guest's own YAML loader fails, where others may not",
    detail: "cloud-init takes no ? in an unquoted value within [ ] or { }. cloudbase-init \
        takes no tab as indentation, and no file whose content begins with one. The guest runs \
        none of the document.",
    confirmed_by: Some(
        "cloud-init 26.2 and 22.4. For Windows, PyYAML 6.0.3 over libyaml, \
        which cloudbase-init calls; no Windows guest was run",
    ),
    remedy: "Put a value with a ? in quotes, and indent with spaces. For content that begins \
        with a tab, use `encoding: base64`.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    let Some(quirk) = subject.document.loader_quirk else {
        return Vec::new();
    };
    vec![
        RULE.error(
            quirk.reason,
            format!("The guest cannot load the YAML: {}", quirk.reason),
        )
        .at_line(quirk.line),
    ]
}
