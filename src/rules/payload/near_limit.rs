use crate::finding::{Finding, Rule, Topic};
use crate::payload::{AZURE_LIMIT, largest};
use crate::predict::Forecast;
use crate::rules::check::{Check, Subject};
use crate::rules::wording::{MAKE_SMALLER, largest_parts};
use crate::text::grouped;

pub const RULE: &Rule = &Rule {
    code: "near-limit",
    topic: Topic::Payload,
    summary: "The payload is close to Azure's limit",
    detail: "The data uses 90% or more of Azure's 65,535 bytes. One more file or certificate \
        may stop new machines. This is only ever a warning.",
    confirmed_by: None,
    remedy: MAKE_SMALLER,
};

pub const CHECKS: &[Check] = &[Check::Document(check_payload), Check::Config(check_config)];

const NEAR_LIMIT: usize = AZURE_LIMIT * 9 / 10;

fn check_payload(subject: &Subject) -> Vec<Finding> {
    let bytes = subject.input.bytes;
    let is_near = (NEAR_LIMIT..=AZURE_LIMIT).contains(&bytes.len());
    if !is_near || !subject.is_whole_payload || subject.is_predicted {
        return Vec::new();
    }
    let parts = largest_parts(largest::parts(bytes));
    vec![RULE.warning(
        "size",
        format!(
            "The payload has {} bytes of the 65,535 that Azure takes{parts}",
            grouped(bytes.len())
        ),
    )]
}

fn check_config(forecast: &Forecast) -> Vec<Finding> {
    let Some(size) = &forecast.size else {
        return Vec::new();
    };
    if size.about < NEAR_LIMIT || size.at_least > AZURE_LIMIT {
        return Vec::new();
    }
    let parts = largest_parts(size.parts());
    let what = format!(
        "The payload will have about {} bytes, where Azure takes 65,535{parts}",
        grouped(size.about)
    );
    vec![RULE.warning("size", what).in_field(&size.largest_field)]
}
