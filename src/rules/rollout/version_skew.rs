use crate::finding::{Finding, Rule, Topic};
use crate::model::rollout::RolloutFacts;
use crate::rules::check::Check;

pub const RULE: &Rule = &Rule {
    code: "version-skew",
    topic: Topic::Rollout,
    summary: "A rollout's version does not fit its control plane's",
    detail: "A kubelet may not be newer than the API server, and Cluster API makes no new worker \
        whose minor version is not its control plane's. Workers that are one version behind \
        are normal during an upgrade, and are left alone. A control plane moves one minor \
        version at a time. This is only ever a warning.",
    confirmed_by: None,
    remedy: "Upgrade the control plane first, one minor version at a time, and the workers after each step.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(|facts| Vec::from_iter(check(facts)))];

fn check(facts: &RolloutFacts) -> Option<Finding> {
    let version = facts.version()?;
    if facts.rollout.is_control_plane() {
        let own = facts
            .rollout
            .version
            .filter(|own| version.minor > own.minor.saturating_add(1))?;
        return Some(RULE.warning(
            "jump",
            format!("The control plane cannot go from Kubernetes {own} to {version} in one step"),
        ));
    }
    let control_plane = facts.control_plane?;
    let theirs = facts.assumed_version.or(control_plane.version)?;
    let (case, how) = match theirs.minor.checked_sub(version.minor) {
        None => ("newer", "is newer than"),
        Some(2..) => ("older", "is more than one version behind"),
        Some(_) => return None,
    };
    let what =
        format!("Kubernetes {version} of these workers {how} {theirs} of their control plane");
    Some(RULE.warning(case, what).held_by(&control_plane.id))
}
