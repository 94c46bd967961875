use crate::finding::{Field, Finding, Rule, Topic};
use crate::payload::Guest;
use crate::payload::flaws::{CorruptBody, Damage};
use crate::rules::check::{Check, Subject};

pub const RULE: &Rule = &Rule {
    code: "file-corrupt",
    topic: Topic::Payload,
    summary: "A file's body cannot be decoded",
    detail: "A body is not valid base64 or gzip, or does not match its hash. cloud-init then \
        writes neither that file nor any later one, and Ignition stops the boot.",
    confirmed_by: Some("The source of cloud-init 26.2, cloudbase-init and Ignition"),
    remedy: "Encode the whole file again.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    let is_cloud_init = subject.guest == Guest::Linux && subject.document.ignition.is_none();
    let outcome = if is_cloud_init {
        ", so neither it nor any later file is written"
    } else {
        ""
    };
    let finding = |body: &CorruptBody| {
        let damage = match body.damage {
            Damage::Base64 => "is cut or is not base64",
            Damage::DataUrl => "is cut or is not a valid data URL",
            Damage::GzipCut => "is gzip that ends early",
            Damage::GzipCorrupt => "is not valid gzip",
            Damage::WrongHash => "does not match its hash",
        };
        let finding = RULE.error(
            "body",
            format!("The body of {} {damage}{outcome}", body.name),
        );
        finding
            .at_line(body.line)
            .at(Field::Named(body.name.clone()))
    };
    subject
        .document
        .corrupt_bodies
        .iter()
        .map(finding)
        .collect()
}
