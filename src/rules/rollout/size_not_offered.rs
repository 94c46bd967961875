use crate::finding::{Finding, Rule, Severity, Topic};
use crate::model::rollout::RolloutFacts;
use crate::rules::check::Check;
use crate::text::escaped;

pub const RULE: &Rule = &Rule {
    code: "size-not-offered",
    topic: Topic::Rollout,
    summary: "Azure does not offer the VM size there",
    detail: "The location lacks the size, the subscription may not use it there, or a zone that the \
        rollout uses lacks it. A control plane uses each of its cluster's zones, so for it a \
        missing one is a warning. It is read only with `--azure`, and has not been run against \
        Azure itself.",
    confirmed_by: None,
    remedy: "Choose another size or zone. `az vm list-skus --all --location LOCATION` lists them.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(|facts| Vec::from_iter(check(facts)))];

fn check(facts: &RolloutFacts) -> Option<Finding> {
    let vm = facts.vm?;
    let offer = facts.offer?;
    let name = vm.size.as_ref()?;
    let location = &offer.location;
    let (severity, case, what) = match offer.size.as_ref()? {
        None => (
            Severity::Error,
            "unknown",
            format!("Azure has no size {name} in {location}"),
        ),
        // CAPZ looks the size up with its letter case.
        Some(size) if size.name != *name => (
            Severity::Error,
            "letter-case",
            format!(
                "CAPZ does not find size {name}, which Azure calls {}",
                size.name
            ),
        ),
        Some(size) if size.is_restricted => (
            Severity::Error,
            "restricted",
            format!("The subscription may not use size {name} in {location}"),
        ),
        Some(size) => {
            let is_spread = facts.rollout.is_control_plane();
            let zones = if is_spread {
                facts.network?.zones.as_ref()?
            } else {
                &facts.rollout.zones
            };
            let zone = zones.iter().find(|zone| !size.zones.contains(zone))?;
            let severity = if is_spread {
                Severity::Warning
            } else {
                Severity::Error
            };
            (
                severity,
                "zone",
                format!("The subscription is not offered size {name} in zone {zone} of {location}"),
            )
        }
    };
    Some(
        RULE.finding(severity, case, escaped(&what))
            .held_by(format!("{}, vmSize", vm.id)),
    )
}
