use crate::finding::{Field, Finding, Rule, Topic};
use crate::payload::flaws::BlankFile;
use crate::rules::check::{Check, Subject};

pub const RULE: &Rule = &Rule {
    code: "file-empty",
    topic: Topic::Payload,
    summary: "A file is written with no content",
    detail: "This usually means that the Secret which `contentFrom` names was empty when the \
        payload was rendered. It is only ever a warning.",
    confirmed_by: None,
    remedy: "Check the source of the file's content.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

const FOR_IGNITION: &str = "Check the source of its content. In an additionalConfig, write contents.remote.url; \
    Butane's contents.source leaves the file empty.";

fn check(subject: &Subject) -> Vec<Finding> {
    let remedy = if subject.document.ignition.is_some() {
        FOR_IGNITION
    } else {
        RULE.remedy
    };
    let finding = |file: &BlankFile| {
        let finding = RULE
            .warning("empty", format!("File {} has no content", file.path))
            .with_remedy(remedy);
        finding
            .at_line(file.line)
            .at(Field::Named(file.path.clone()))
    };
    subject.document.blank_files.iter().map(finding).collect()
}
