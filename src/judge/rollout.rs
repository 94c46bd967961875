//! Runs the rules about a rollout.

use crate::finding::Finding;
use crate::model::rollout::RolloutFacts;
use crate::rules;
use crate::rules::check::Check;
use crate::rules::limits::not_checked::not_read;

pub fn judge_rollout(facts: &RolloutFacts) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (_, check) in rules::checks() {
        if let Check::Rollout(check) = check {
            findings.extend(check(facts));
        }
    }
    let errors = facts.offer.iter().flat_map(|offer| &offer.errors);
    findings.extend(errors.map(|(what, error)| not_read(what, error)));
    findings
}
