use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::{History, MismatchKind};
use crate::rules::check::Check;
use crate::rules::wording::{RECREATE, unless_rewritten};
use crate::text::grouped;

pub const RULE: &Rule = &Rule {
    code: "received-truncated",
    topic: Topic::Path,
    summary: "The guest got only a part of the data",
    detail: "The node's log or its copy of the data is shorter than what was sent.",
    confirmed_by: None,
    remedy: RECREATE,
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(_: &Facts, history: &History) -> Vec<Finding> {
    let Some(mismatch) = &history.mismatch else {
        return Vec::new();
    };
    let finding = match &mismatch.kind {
        MismatchKind::Start { bytes, expected } => RULE.error(
            "received",
            format!(
                "The guest received only {} of {} bytes",
                grouped(*bytes),
                grouped(*expected)
            ),
        ),
        MismatchKind::CutJson => RULE.error(
            "received",
            "The guest received an Ignition config that ends early",
        ),
        MismatchKind::CutCopy(what) => RULE.error("copy", what).held_by("the node's copy"),
        _ => return Vec::new(),
    };
    vec![unless_rewritten(finding, mismatch)]
}
