use crate::finding::{Finding, Rule, Topic};
use crate::model::{Data, Facts};
use crate::payload::{AZURE_LIMIT, largest};
use crate::predict::Forecast;
use crate::rules::check::{Check, Subject};
use crate::rules::wording::{MAKE_SMALLER, largest_parts};
use crate::text::grouped;

pub const RULE: &Rule = &Rule {
    code: "too-large",
    topic: Topic::Payload,
    summary: "The payload is over Azure's limit",
    detail: "Azure takes at most 65,535 bytes of customData, and answers a longer one with \
        InvalidParameter.",
    confirmed_by: Some("Azure's documented limit. It has not been run against Azure"),
    remedy: MAKE_SMALLER,
};

pub const CHECKS: &[Check] = &[
    Check::Document(check_payload),
    Check::Config(check_config),
    Check::Secret(check_length),
];

fn check_payload(subject: &Subject) -> Vec<Finding> {
    let bytes = subject.input.bytes;
    // A predicted payload is not of the real one's size. `check_config` has a better estimate.
    if bytes.len() <= AZURE_LIMIT || subject.is_predicted || subject.document.is_empty() {
        return Vec::new();
    }
    vec![finding(bytes.len(), &largest_parts(largest::parts(bytes)))]
}

fn check_config(forecast: &Forecast) -> Vec<Finding> {
    let Some(size) = forecast
        .size
        .as_ref()
        .filter(|size| size.at_least > AZURE_LIMIT)
    else {
        return Vec::new();
    };
    let what = format!(
        "The payload will have at least {} bytes, over Azure's limit of 65,535{}",
        grouped(size.at_least),
        largest_parts(size.parts())
    );
    vec![RULE.error("size", what).in_field(&size.largest_field)]
}

/// must-gather keeps only the length of a value.
fn check_length(facts: &Facts) -> Vec<Finding> {
    match facts.data() {
        Some(Data::Redacted(length)) if *length > AZURE_LIMIT => {
            vec![finding(*length, "").held_by(facts.holder())]
        }
        _ => Vec::new(),
    }
}

fn finding(length: usize, parts: &str) -> Finding {
    let excess = grouped(length - AZURE_LIMIT);
    RULE.error(
        "size",
        format!(
            "The payload has {} bytes, {excess} over Azure's limit of 65,535{parts}",
            grouped(length)
        ),
    )
}
