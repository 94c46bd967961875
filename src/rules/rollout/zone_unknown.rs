use crate::finding::{Finding, Rule, Topic};
use crate::model::rollout::RolloutFacts;
use crate::rules::check::Check;
use crate::text::{escaped, listed};

pub const RULE: &Rule = &Rule {
    code: "zone-unknown",
    topic: Topic::Rollout,
    summary: "A rollout asks for a failure domain that its cluster lacks",
    detail: "CAPZ lists the location's availability zones in the AzureCluster's status, and Azure \
        refuses a VM in any other. That list may be out of date, so this is only ever a \
        warning.",
    confirmed_by: None,
    remedy: "Name a zone that the cluster has, or none.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(|facts| Vec::from_iter(check(facts)))];

fn check(facts: &RolloutFacts) -> Option<Finding> {
    let network = facts.network?;
    // A pool may be in another location than its cluster.
    let zones = network
        .zones
        .as_ref()
        .filter(|_| facts.location() == network.location.as_deref())?;
    let zone = facts
        .rollout
        .zones
        .iter()
        .find(|zone| !zones.contains(zone))?;
    let known = if zones.is_empty() {
        "no failure domains".to_owned()
    } else {
        format!("only {}", listed(zones))
    };
    Some(RULE.warning(
        "zone",
        escaped(&format!(
            "It asks for zone {zone}, and {} has {known}",
            network.id
        )),
    ))
}
