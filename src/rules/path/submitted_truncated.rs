use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::History;
use crate::model::record::Comparison;
use crate::rules::check::Check;
use crate::rules::wording::{CAPZ_RETRIES, secret_holds};
use crate::text::grouped;

pub const RULE: &Rule = &Rule {
    code: "submitted-truncated",
    topic: Topic::Path,
    summary: "The request to Azure carried only the start of the Secret",
    detail: "The bytes were cut between the Secret and CAPZ's request.",
    confirmed_by: None,
    remedy: CAPZ_RETRIES,
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(_: &Facts, history: &History) -> Vec<Finding> {
    let Some(request) = history
        .request
        .as_ref()
        .filter(|it| it.comparison == Comparison::Cut)
    else {
        return Vec::new();
    };
    let sent = grouped(request.sent.bytes);
    let what = format!(
        "The request for {} carries only the first {sent} bytes, but {}",
        request.target,
        secret_holds(request)
    );
    vec![RULE.error("lost", what)]
}
