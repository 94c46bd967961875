use crate::finding::{Finding, Rule, Severity, Topic};
use crate::model::rollout::{Quota, RolloutFacts};
use crate::rules::check::Check;
use crate::text::escaped;

pub const RULE: &Rule = &Rule {
    code: "quota-short",
    topic: Topic::Rollout,
    summary: "The subscription's quota does not cover the rollout",
    detail: "The cores of the machines that are still to be made are set against what is free in \
        the size's family and in the location, or in the quota for Spot VMs. It is a warning \
        when only the surge of a rolling update does not fit, and for a manifest whose \
        machines may exist already. Each rollout is counted by itself. It is read only with \
        `--azure`, and has not been run against Azure itself.",
    confirmed_by: None,
    remedy: "Raise that quota, or choose a size of another family. `az vm list-usage --location LOCATION` shows it.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(|facts| Vec::from_iter(check(facts)))];

fn check(facts: &RolloutFacts) -> Option<Finding> {
    let vm = facts.vm?;
    let offer = facts.offer?;
    let size = offer.size.as_ref()?.as_ref()?;
    let replicas = facts.rollout.replicas.filter(|replicas| *replicas > 0)?;
    let surge = vm
        .surge
        .map_or(facts.rollout.surge, |surge| surge.of(replicas));
    let cores_of = |machines: u64| Some(machines.saturating_mul(size.cores?));
    let to_make = replicas.saturating_sub(facts.rollout.running.unwrap_or_default());
    let needed = cores_of(to_make)?;
    let with_surge = cores_of(to_make.saturating_add(surge))?;

    let applies = |quota: &&Quota| {
        let names = if vm.is_spot {
            &["lowPriorityCores"][..]
        } else {
            &[size.family.as_str(), "cores"]
        };
        names
            .iter()
            .any(|name| name.eq_ignore_ascii_case(&quota.name))
    };
    let free = |quota: &Quota| quota.limit.saturating_sub(quota.used);
    let tightest = offer
        .quotas
        .as_ref()?
        .iter()
        .filter(applies)
        .min_by_key(|quota| free(quota))?;
    let (severity, case, what) = if needed > free(tightest) {
        // With no status, what is in use may be this rollout's own machines.
        let is_certain = facts.rollout.running.is_some() || needed > tightest.limit;
        let severity = if is_certain {
            Severity::Error
        } else {
            Severity::Warning
        };
        (
            severity,
            "machines",
            format!("Its machines need {needed} more cores"),
        )
    } else if with_surge > free(tightest) {
        (
            Severity::Warning,
            "surge",
            format!("A rolling update needs {with_surge} more cores"),
        )
    } else {
        return None;
    };
    let Quota { name, limit, .. } = tightest;
    let what = format!(
        "{what}, and the quota {name} in {} has {} free of {limit}",
        offer.location,
        free(tightest)
    );
    Some(RULE.finding(severity, case, escaped(&what)))
}
