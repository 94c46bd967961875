use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::{History, MismatchKind};
use crate::rules::check::Check;
use crate::rules::wording::RECREATE;
use crate::text::grouped;

pub const RULE: &Rule = &Rule {
    code: "received-empty",
    topic: Topic::Path,
    summary: "The guest got no data",
    detail: "The node's log or its copy of the data shows that nothing arrived.",
    confirmed_by: None,
    remedy: RECREATE,
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(_: &Facts, history: &History) -> Vec<Finding> {
    let Some(mismatch) = &history.mismatch else {
        return Vec::new();
    };
    let what = match mismatch.kind {
        MismatchKind::Nothing {
            expected: Some(bytes),
        } => {
            format!(
                "The guest received no data, where {} bytes were expected",
                grouped(bytes)
            )
        }
        MismatchKind::Nothing { expected: None } => "The guest received no data".to_owned(),
        _ => return Vec::new(),
    };
    vec![RULE.error("received", what)]
}
