use std::ops::RangeInclusive;

use crate::finding::{Finding, Rule, Severity, Topic};
use crate::model::flags::FlagHistory;
use crate::payload::boot::settings::{Argument, KUBELET, Setting};
use crate::rules::check::{BadValue, Check, NodeSetup};
use crate::syntax::go_values::{is_duration, is_float, is_integer, number_of_quantity, parse_bool};
use crate::text::is_among;

pub const RULE: &Rule = &Rule {
    code: "setting-invalid",
    topic: Topic::Guest,
    summary: "The kubelet or a control-plane program does not take a value",
    detail: "A number, a duration, a boolean or a quantity is malformed or out of range, or an \
        eviction or reservation list is. `cloud-provider=azure` ends the kubelet from 1.30 on, \
        and `register-node=false` keeps it from making a Node. The value that counts is judged: \
        a flag's, or else that of the last patch or drop-in. One from `/etc/default/kubelet`, a \
        systemd drop-in, RKE2 or k3s is a warning.",
    confirmed_by: Some("The kubelets of 1.25.3 and 1.34.3, and real joins with 1.34.3"),
    remedy: "Fix the value.",
};

pub const CHECKS: &[Check] = &[
    Check::Node(check_types),
    Check::Node(check_ranges),
    Check::Node(check_choices),
    Check::Node(check_lists),
    Check::Node(check_cloud_provider),
    Check::Node(check_registration),
];

const ANY: i64 = i32::MAX as i64;
/// Each flag, its field, and the numbers that it takes. In a file, 0 stands for the default.
const RANGES: [(&str, &str, RangeInclusive<i64>); 15] = [
    ("max-pods", "maxPods", 0..=ANY),
    ("pods-per-core", "podsPerCore", 0..=ANY),
    (
        "image-gc-high-threshold",
        "imageGCHighThresholdPercent",
        0..=100,
    ),
    (
        "image-gc-low-threshold",
        "imageGCLowThresholdPercent",
        0..=100,
    ),
    ("oom-score-adj", "oomScoreAdj", -1_000..=1_000),
    ("port", "port", 0..=65_535),
    ("healthz-port", "healthzPort", 0..=65_535),
    ("read-only-port", "readOnlyPort", 0..=65_535),
    ("event-qps", "eventRecordQPS", 0..=ANY),
    ("event-burst", "eventBurst", 0..=ANY),
    ("registry-qps", "registryPullQPS", 0..=ANY),
    ("registry-burst", "registryBurst", 0..=ANY),
    ("kube-api-qps", "kubeAPIQPS", 0..=ANY),
    ("kube-api-burst", "kubeAPIBurst", 0..=ANY),
    ("container-log-max-files", "containerLogMaxFiles", 2..=ANY),
];
/// Each flag, its field, and the words that it takes.
const CHOICES: [(&str, &str, &str); 7] = [
    ("cpu-manager-policy", "cpuManagerPolicy", "none static"),
    (
        "topology-manager-policy",
        "topologyManagerPolicy",
        "none best-effort restricted single-numa-node",
    ),
    (
        "topology-manager-scope",
        "topologyManagerScope",
        "container pod",
    ),
    (
        "hairpin-mode",
        "hairpinMode",
        "promiscuous-bridge hairpin-veth none",
    ),
    (
        "tls-min-version",
        "tlsMinVersion",
        "VersionTLS10 VersionTLS11 VersionTLS12 VersionTLS13",
    ),
    ("authorization-mode", "", "AlwaysAllow Webhook"),
    ("logging-format", "", "text json"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum List {
    Thresholds,
    GracePeriods,
    Reclaims,
    Reservations,
}

const LISTS: [(&str, &str, List); 6] = [
    ("eviction-hard", "evictionHard", List::Thresholds),
    ("eviction-soft", "evictionSoft", List::Thresholds),
    (
        "eviction-soft-grace-period",
        "evictionSoftGracePeriod",
        List::GracePeriods,
    ),
    (
        "eviction-minimum-reclaim",
        "evictionMinimumReclaim",
        List::Reclaims,
    ),
    ("kube-reserved", "kubeReserved", List::Reservations),
    ("system-reserved", "systemReserved", List::Reservations),
];
const SIGNALS: &str = "memory.available nodefs.available nodefs.inodesFree imagefs.available imagefs.inodesFree \
    containerfs.available containerfs.inodesFree pid.available allocatableMemory.available";
const RESOURCES: &str = "cpu memory ephemeral-storage pid";
const QUANTITY_REMEDY: &str = "Write a number with a unit such as m, Mi, Gi or G, and no B.";

/// A program parses each of its flags, also one that a later one overrides.
fn check_types<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let bad_type = |flag: &'a Argument<'a>| {
        let setting = flag.setting()?;
        let text = setting.text()?;
        let wanted = match FlagHistory::of(flag.program, &flag.name).type_of_value() {
            "bool" if parse_bool(text).is_none() => "true or false",
            "int" if !is_integer(text) => "a whole number",
            "float" if !is_float(text) => "a number",
            "duration" if !is_duration(text) => "a duration such as 90s or 2h",
            _ => return None,
        };
        let what = format!(
            "{} exits on {}, which is not {wanted}",
            flag.program, setting.name
        );
        Some(BadValue::of(&setting, RULE.error("type", what)))
    };
    node.settings
        .arguments
        .iter()
        .filter_map(bad_type)
        .collect()
}

fn check_ranges<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let out_of_range = |(flag, field, range): (&str, &str, RangeInclusive<i64>)| {
        let setting = node.settings.get(flag, field)?;
        setting.number().filter(|number| !range.contains(number))?;
        let wanted = match range.into_inner() {
            (least, ANY) => format!("{least} or more"),
            (least, most) => format!("from {least} to {most}"),
        };
        let what = format!("kubelet exits on {}, which must be {wanted}", setting.name);
        Some(BadValue::of(&setting, RULE.error("range", what)))
    };
    let mut bad: Vec<_> = RANGES.into_iter().filter_map(out_of_range).collect();
    if let Some(size) = node
        .settings
        .get("container-log-max-size", "containerLogMaxSize")
        && size
            .text()
            .is_some_and(|text| !text.is_empty() && number_of_quantity(text).is_none())
    {
        let finding = RULE.error(
            "quantity",
            format!("kubelet exits on {}, which is not a quantity", size.name),
        );
        bad.push(BadValue::of(&size, finding.with_remedy(QUANTITY_REMEDY)));
    }
    bad
}

fn check_choices<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let unknown_word = |(flag, field, words): (&str, &str, &str)| {
        let setting = node.settings.get(flag, field)?;
        setting
            .text()
            .filter(|word| !word.is_empty() && !is_among(word, words))?;
        // The kubelet for Windows ignores some of these, and a newer one may have more words.
        let is_proved =
            !node.boot.setup.is_for_windows() && node.version.is_none_or(|it| it.minor <= 34);
        let severity = if is_proved {
            Severity::Error
        } else {
            Severity::Warning
        };
        let what = format!(
            "kubelet exits on {}, whose value it does not know",
            setting.name
        );
        let remedy = format!(
            "Write one of these, in just these letters: {}.",
            words.replace(' ', ", ")
        );
        Some(BadValue::of(
            &setting,
            RULE.finding(severity, "choice", what).with_remedy(remedy),
        ))
    };
    CHOICES.into_iter().filter_map(unknown_word).collect()
}

fn check_lists<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let mut bad = Vec::new();
    for (flag, field, list) in LISTS {
        let separator = if list == List::Thresholds { '<' } else { '=' };
        for setting in node
            .settings
            .flags_named(flag)
            .filter_map(Argument::setting)
        {
            if setting.items().iter().any(|item| !item.contains(separator)) {
                let what = format!(
                    "kubelet exits on {}, in which an item has no `{separator}`",
                    setting.name
                );
                let remedy =
                    format!("Write each item as NAME{separator}VALUE, with commas between.");
                bad.push(BadValue::of(
                    &setting,
                    RULE.error("pair", what).with_remedy(remedy),
                ));
            }
        }
        if let Some(setting) = node.settings.get(flag, field) {
            let mut pairs = setting.pairs(separator).into_iter();
            let finding = pairs.find_map(|(key, value)| check_entry(&setting, list, key, value));
            bad.extend(finding.map(|finding| BadValue::of(&setting, finding)));
        }
    }
    bad
}

fn check_entry(setting: &Setting, list: List, key: &str, value: Option<&str>) -> Option<Finding> {
    let name = &setting.name;
    let (case, keys) = match list {
        List::Reservations => ("resource", RESOURCES),
        _ => ("signal", SIGNALS),
    };
    if !is_among(key, keys) {
        let what = format!("kubelet exits on {name}, which names a {case} that it does not know");
        let examples: Vec<_> = keys.split(' ').take(4).collect();
        return Some(
            RULE.error(case, what)
                .with_remedy(format!("Use a name such as {}.", examples.join(", "))),
        );
    }
    let value = value?;
    if list == List::GracePeriods {
        let what = format!("kubelet exits on {name}, in which {key} is not a duration such as 90s");
        return (!is_duration(value)).then(|| RULE.error("type", what));
    }
    let is_valid = match value.strip_suffix('%') {
        Some(_) if list == List::Reservations => false,
        Some(percent) => !percent.parse().map_or(!is_float(percent), |it: f64| {
            it < 0.0 || (it > 100.0 && list == List::Thresholds)
        }),
        None if list == List::Thresholds => {
            number_of_quantity(value).is_some_and(|number| number > 0.0)
        }
        None => number_of_quantity(value).is_some_and(|number| number >= 0.0),
    };
    let what = format!("kubelet exits on {name}, in which {key} is not a valid quantity");
    (!is_valid).then(|| RULE.error("quantity", what).with_remedy(QUANTITY_REMEDY))
}

/// Azure's provider left Kubernetes in 1.30. In 1.29 two feature gates could still turn it on.
fn check_cloud_provider<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let of_kubelet = node
        .settings
        .get("cloud-provider", "")
        .map(|setting| (KUBELET, setting));
    let of_manager = node.settings.arguments.iter().filter_map(|flag| {
        let is_its_own = flag.program == "kube-controller-manager" && flag.name == "cloud-provider";
        Some((flag.program, flag.setting().filter(|_| is_its_own)?))
    });
    let in_tree = |(program, setting): (&str, Setting<'a>)| {
        setting.text().filter(|name| *name == "azure")?;
        let has_gate = || {
            node.settings
                .arguments
                .iter()
                .any(|flag| flag.written.contains("DisableCloudProviders"))
        };
        let severity = match node.version_of(program).map(|version| version.minor) {
            Some(..=28) => return None,
            Some(29) if has_gate() => return None,
            Some(30..) if program == KUBELET => Severity::Error,
            _ => Severity::Warning,
        };
        let what = format!("{program} exits on --cloud-provider=azure from Kubernetes 1.29 on");
        let finding = RULE.finding(severity, "cloud-provider", what);
        Some(BadValue::of(
            &setting,
            finding.with_remedy("Write `external`, and run cloud-provider-azure in the cluster."),
        ))
    };
    of_kubelet
        .into_iter()
        .chain(of_manager)
        .filter_map(in_tree)
        .collect()
}

fn check_registration<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let setting = node.settings.get("register-node", "registerNode");
    let Some(setting) = setting.filter(|setting| setting.boolean() == Some(false)) else {
        return Vec::new();
    };
    let finding = RULE.error(
        "register-node",
        format!("kubelet makes no Node, because {} is false", setting.name),
    );
    vec![BadValue::of(&setting, finding.with_remedy("Remove it."))]
}
