//! The assessment of a rollout, which `check`, `audit` and the monitor share.

use super::assessment::Assessment;
use crate::finding::RuleSet;
use crate::judge::{Waivers, judge_rollout};
use crate::model::rollout::RolloutFacts;

pub fn assess_rollout(facts: &RolloutFacts, warn_only: &RuleSet) -> Assessment {
    let of_template = facts
        .template
        .map(|template| template.ignored.clone())
        .unwrap_or_default();
    let waivers = Waivers {
        ignored: facts.rollout.ignored.union(&of_template),
        ..Waivers::default()
    };
    let mut assessment = Assessment::new(
        facts.rollout.id.clone(),
        waivers.lowering(warn_only),
        judge_rollout(facts),
    );
    assessment.not_read = facts.not_read();
    assessment
}
