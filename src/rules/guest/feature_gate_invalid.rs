use crate::finding::{Finding, Rule, Topic};
use crate::model::KubernetesVersion;
use crate::model::gates::Gate;
use crate::payload::boot::settings::{KUBELET, Setting};
use crate::rules::check::{BadValue, Check, NodeSetup};
use crate::syntax::go_values::parse_bool;

pub const RULE: &Rule = &Rule {
    code: "feature-gate-invalid",
    topic: Topic::Guest,
    summary: "A feature gate is unknown, removed or locked",
    detail: "The kubelet, the API server, the controller manager and the scheduler exit on a gate \
        that their version does not have, and on one that is locked to the other value. A gate \
        that is gone stays gone. It is a warning when no version is stated, or when only a \
        later release has the gate, since a patch release may have gained it.",
    confirmed_by: Some(
        "The kubelet and the API server from 1.20 to 1.34, and real joins with 1.34.3",
    ),
    remedy: "Remove the gate.",
};

pub const CHECKS: &[Check] = &[Check::Node(check)];

/// A config has one for each program. An alias can repeat a long one hundreds of times.
const MAX_FLAGS: usize = 8;

fn check<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let arguments = &node.settings.arguments;
    let mut bad = Vec::new();
    let flags = arguments.iter().filter(|flag| flag.name == "feature-gates");
    for flag in flags.take(MAX_FLAGS) {
        // Such a program has the gates of the version that it emulates.
        let emulates = arguments
            .iter()
            .any(|it| it.program == flag.program && it.name == "emulated-version");
        let Some(setting) = flag.setting().filter(|_| !emulates) else {
            continue;
        };
        let is_well_formed = |item: &&str| {
            item.split_once('=')
                .is_some_and(|(_, value)| parse_bool(value.trim()).is_some())
        };
        if setting.items().iter().all(is_well_formed) {
            bad.extend(check_gates(&setting, flag.program, node));
        } else {
            let what = format!(
                "{} exits on --feature-gates, in which an item is not NAME=true or NAME=false",
                flag.program
            );
            let finding = RULE.error("syntax", what).with_remedy("Fix that item.");
            bad.push(BadValue::of(&setting, finding));
        }
    }
    if let Some(setting) = node.settings.last_field("featureGates") {
        bad.extend(check_gates(&setting, KUBELET, node));
    }
    bad
}

fn check_gates<'a>(setting: &Setting<'a>, program: &str, node: &NodeSetup) -> Vec<BadValue<'a>> {
    let check_one = |(name, value): (&str, Option<&str>)| {
        // A gate may name its component, and only Kubernetes' own are in the table.
        let name = Some(name.trim_start_matches("kube:")).filter(|name| !name.contains(':'))?;
        let finding = finding(
            program,
            name,
            value.and_then(parse_bool),
            node.version_of(program),
            setting.spot.may_be_quoted(),
        )?;
        Some(BadValue::at(setting.spot, name, finding))
    };
    setting
        .pairs('=')
        .into_iter()
        .filter_map(check_one)
        .collect()
}

fn finding(
    program: &str,
    name: &str,
    value: Option<bool>,
    version: Option<KubernetesVersion>,
    may_be_quoted: bool,
) -> Option<Finding> {
    const CHECK_NAME: &str = "Check its spelling, and that this release has it.";
    let state = Gate::of(name, version);
    let is_known = !matches!(state, Gate::Unknown | Gate::Unlisted);
    let gate = if is_known || (may_be_quoted && looks_like_gate(name)) {
        format!("the feature gate {name}")
    } else {
        "a feature gate".to_owned()
    };
    let release = version
        .map(|version| format!("Kubernetes {version}"))
        .unwrap_or_default();
    Some(match state {
        Gate::Locked(locked) if value? != locked => RULE.error(
            "locked",
            format!("{program} exits on {gate}, which {release} locks to {locked}"),
        ),
        Gate::Free | Gate::Locked(_) => return None,
        Gate::Removed => RULE.error(
            "removed",
            format!("{program} exits on {gate}, which {release} no longer has"),
        ),
        Gate::MayBeRemoved(gone_in) => RULE.warning(
            "may-be-removed",
            format!("{program} exits on {gate} in Kubernetes {gone_in} and later"),
        ),
        Gate::Unknown => RULE
            .error(
                "unknown",
                format!("{program} exits on {gate}, which {release} does not have"),
            )
            .with_remedy(CHECK_NAME),
        Gate::NotYet | Gate::Unlisted => RULE
            .warning(
                "unlisted",
                format!("{program} may exit on {gate}, which {release} is not known to have"),
            )
            .with_remedy(CHECK_NAME),
    })
}

/// Any other name may be a value that was pasted there.
fn looks_like_gate(name: &str) -> bool {
    let digits = name.chars().filter(char::is_ascii_digit).count();
    (1..=64).contains(&name.len()) && digits <= 2 && name.chars().all(|c| c.is_ascii_alphanumeric())
}
