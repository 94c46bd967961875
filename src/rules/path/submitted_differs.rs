use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::{History, SentBytes};
use crate::model::record::Comparison;
use crate::rules::check::Check;
use crate::rules::wording::{CAPZ_RETRIES, secret_holds};

pub const RULE: &Rule = &Rule {
    code: "submitted-differs",
    topic: Topic::Path,
    summary: "The request to Azure carried other bytes than the Secret's",
    detail: "This is a warning when the bytes were admitted just before the Secret was \
        rewritten, as when a pool's token rotates.",
    confirmed_by: None,
    remedy: CAPZ_RETRIES,
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(_: &Facts, history: &History) -> Vec<Finding> {
    Vec::from_iter(history.request.as_ref().and_then(finding))
}

fn finding(request: &SentBytes) -> Option<Finding> {
    let carries = format!(
        "The request for {} carries {}",
        request.target, request.sent
    );
    let secret = &request.secret;
    Some(match request.comparison {
        Comparison::Other => RULE.error("lost", format!("{carries}, but {}", secret_holds(request))),
        Comparison::Earlier => RULE
            .warning("earlier-bytes", format!("{carries}, which {secret} held before it was rewritten"))
            .with_remedy("Nothing needs to change, unless the machine needs the new bytes."),
        Comparison::Outdated => RULE
            .warning(
                "outdated",
                format!("{carries}, which {secret} most likely held until it was rewritten a moment ago"),
            )
            .with_remedy("Nothing needs to change. The controller reads the Secret again if it has to retry."),
        _ => return None,
    })
}
