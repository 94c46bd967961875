use crate::finding::{Finding, Rule, Topic};
use crate::rules::check::{BadValue, Check, NodeSetup, Subject};
use crate::rules::wording::at_command;

pub const RULE: &Rule = &Rule {
    code: "setting-conflict",
    topic: Topic::Guest,
    summary: "Two of the kubelet's settings do not fit together",
    detail: "The kubelet exits when its low image threshold is not below the high one, when a soft \
        eviction threshold has no grace period, when the static CPU policy has no reserved CPU, \
        when it is to enforce a reservation with no cgroup, when it is to pull images both one \
        at a time and in parallel, and when swap is on. This is an error when the payload sets \
        both sides. It is a warning when one is a default, which the cluster's own kubelet \
        configuration may have changed.",
    confirmed_by: Some("The kubelets of 1.25.3 and 1.34.3, and real joins with 1.34.3"),
    remedy: "Change one of the two.",
};

pub const CHECKS: &[Check] = &[Check::Node(check), Check::Document(check_swap)];

const DEFAULT_GC_HIGH: i64 = 85;
const DEFAULT_GC_LOW: i64 = 80;

fn check<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let checks = [
        image_thresholds,
        grace_periods,
        static_cpu_policy,
        reserved_cgroups,
        image_pulls,
    ];
    checks.iter().filter_map(|check| check(node)).collect()
}

fn image_thresholds<'a>(node: &NodeSetup<'a>) -> Option<BadValue<'a>> {
    const HIGH: (&str, &str) = ("image-gc-high-threshold", "imageGCHighThresholdPercent");
    const LOW: (&str, &str) = ("image-gc-low-threshold", "imageGCLowThresholdPercent");
    let get = |(flag, field)| node.settings.get(flag, field);
    let is_unset = |(flag, field)| node.settings.is_unset(flag, field);
    let (setting, finding) = match (get(HIGH), get(LOW)) {
        (Some(high), Some(low)) if low.number()? >= high.number()? => {
            let what = format!(
                "kubelet exits, because {} is not below {}",
                low.name, high.name
            );
            (low, RULE.error("image-gc", what))
        }
        (Some(high), None) if high.number()? <= DEFAULT_GC_LOW && is_unset(LOW) => {
            let what = format!(
                "kubelet exits unless the low threshold, {DEFAULT_GC_LOW} by default, is below {}",
                high.name
            );
            (high, RULE.warning("image-gc", what))
        }
        (None, Some(low)) if low.number()? >= DEFAULT_GC_HIGH && is_unset(HIGH) => {
            let what = format!(
                "kubelet exits unless the high threshold, {DEFAULT_GC_HIGH} by default, is above {}",
                low.name
            );
            (low, RULE.warning("image-gc", what))
        }
        _ => return None,
    };
    let remedy = "Set both image-gc-high-threshold and image-gc-low-threshold, the second lower.";
    Some(BadValue::of(&setting, finding.with_remedy(remedy)))
}

fn grace_periods<'a>(node: &NodeSetup<'a>) -> Option<BadValue<'a>> {
    const FLAG: &str = "eviction-soft-grace-period";
    const FIELD: &str = "evictionSoftGracePeriod";
    let soft = node.settings.get("eviction-soft", "evictionSoft")?;
    let mut thresholds = soft.pairs('<');
    // These two turn a threshold off.
    thresholds.retain(|(_, value)| value.is_some_and(|value| !["0%", "100%"].contains(&value)));
    let what = format!(
        "kubelet exits, because a threshold of {} has no grace period",
        soft.name
    );
    let finding = match node.settings.get(FLAG, FIELD) {
        Some(periods) if !periods.has_unknown_part() && !node.settings.is_merged(FIELD) => {
            let signals: Vec<_> = periods
                .pairs('=')
                .into_iter()
                .map(|(signal, _)| signal)
                .collect();
            thresholds
                .iter()
                .find(|(signal, _)| !signals.contains(signal))?;
            // A flag replaces the whole map. A file only adds to the cluster's.
            let is_flag = periods.node().is_none();
            if is_flag {
                RULE.error("grace-period", what)
            } else {
                RULE.warning("grace-period", what)
            }
        }
        None if !thresholds.is_empty() && node.settings.is_unset(FLAG, FIELD) => {
            RULE.warning("grace-period", what)
        }
        _ => return None,
    };
    let remedy = "Give each of its signals a time in eviction-soft-grace-period.";
    Some(BadValue::of(&soft, finding.with_remedy(remedy)))
}

fn static_cpu_policy<'a>(node: &NodeSetup<'a>) -> Option<BadValue<'a>> {
    let policy = node
        .settings
        .get("cpu-manager-policy", "cpuManagerPolicy")?;
    policy.text().filter(|name| *name == "static")?;
    let lacks_cpu = |flag, field| match node.settings.get(flag, field) {
        Some(list) => {
            let has_cpu = list
                .pairs('=')
                .iter()
                .any(|(resource, _)| *resource == "cpu");
            !has_cpu && !list.has_unknown_part() && !node.settings.is_merged(field)
        }
        None => node.settings.is_unset(flag, field),
    };
    let reserves_none = lacks_cpu("kube-reserved", "kubeReserved")
        && lacks_cpu("system-reserved", "systemReserved")
        && node
            .settings
            .is_unset("reserved-cpus", "reservedSystemCPUs");
    let finding = RULE.warning(
        "static-cpu",
        "kubelet exits with the static CPU policy unless some CPU is reserved",
    );
    reserves_none.then(|| {
        BadValue::of(
            &policy,
            finding.with_remedy("Add cpu to kube-reserved or system-reserved."),
        )
    })
}

fn reserved_cgroups<'a>(node: &NodeSetup<'a>) -> Option<BadValue<'a>> {
    let enforced = node
        .settings
        .get("enforce-node-allocatable", "enforceNodeAllocatable")?;
    let reservations = [
        ("kube-reserved", "kubeReservedCgroup"),
        ("system-reserved", "systemReservedCgroup"),
    ];
    let (name, _) = reservations.into_iter().find(|(name, field)| {
        enforced.items().contains(name) && node.settings.is_unset(&format!("{name}-cgroup"), field)
    })?;
    let what = format!(
        "kubelet exits, because {} has {name} and no cgroup is named for that",
        enforced.name
    );
    let remedy = format!("Set {name}-cgroup, or enforce only pods.");
    Some(BadValue::of(
        &enforced,
        RULE.warning("reserved-cgroup", what).with_remedy(remedy),
    ))
}

fn image_pulls<'a>(node: &NodeSetup<'a>) -> Option<BadValue<'a>> {
    node.version.filter(|version| version.minor >= 27)?;
    let most = node.settings.get("", "maxParallelImagePulls")?;
    let serial = node
        .settings
        .get("serialize-image-pulls", "serializeImagePulls")?;
    let what = format!(
        "kubelet exits, because {} is true and {} is over 1",
        serial.name, most.name
    );
    let finding = RULE
        .error("image-pulls", what)
        .with_remedy("Set serializeImagePulls to false.");
    (serial.boolean()? && most.number()? > 1).then(|| BadValue::of(&most, finding))
}

fn check_swap(subject: &Subject) -> Vec<Finding> {
    let Some(boot) = subject.boot.filter(|boot| boot.config.is_some()) else {
        return Vec::new();
    };
    match &boot.stoppers.swap_on {
        Some(place) if boot.settings.is_unset("fail-swap-on", "failSwapOn") => {
            let finding = RULE.warning(
                "swap",
                "A command turns swap on, and the kubelet exits on that by default",
            );
            vec![at_command(
                finding.with_remedy("Set the kubelet's failSwapOn to false, or leave swap off."),
                place,
            )]
        }
        _ => Vec::new(),
    }
}
