//! The labels and taints that a kubelet is told to give its node. It exits on one that it does not accept.

use super::config::{Faults, at, items};
use super::flags;
use crate::finding::{Code, Finding, Severity};
use crate::judge::jinja::STAND_IN;
use crate::judge::yaml::Node;

const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const RESERVED_DOMAINS: [&str; 2] = ["kubernetes.io", "k8s.io"];
const KUBELET_DOMAINS: [&str; 2] = ["kubelet.kubernetes.io", "node.kubernetes.io"];
const KUBELET_LABELS: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];
const NAME_REMEDY: &str = "A key or a value has up to 63 letters, digits, `-`, `_` and `.`, and begins and ends with \
    a letter or a digit. A key may have a DNS name and a `/` before it.";

/// `own` is the Init or JoinConfiguration.
pub fn judge<'a>(own: Node<'a>, is_control_plane: bool, faults: &mut Faults<'a>) {
    let mut has_taint_flag = false;
    for (name, value) in flags::arguments(at(own, &["nodeRegistration", "kubeletExtraArgs"])) {
        let judge_one = match name.text().map(|name| name.replace('_', "-")).as_deref() {
            Some("node-labels") => judge_label,
            Some("register-with-taints") => {
                has_taint_flag = true;
                judge_taint
            }
            _ => continue,
        };
        if let Some(value) = value
            && let Some(finding) = judge_list(value.text().unwrap_or_default(), judge_one)
        {
            faults.add(finding, value);
        }
    }
    for taint in items(at(own, &["nodeRegistration", "taints"])).filter(|_| !has_taint_flag) {
        let [key, value, effect] = ["key", "value", "effect"].map(|it| taint.get(it).and_then(Node::text));
        let effect = effect.filter(|it| !it.is_empty()).map(|it| format!(":{it}")).unwrap_or_default();
        let value = value.map(|it| format!("={it}")).unwrap_or_default();
        // kubeadm gives these to a worker's kubelet as a flag, and sets a control plane's through the API.
        if let Some(finding) = key.and_then(|key| judge_list(&format!("{key}{value}{effect}"), judge_taint)) {
            let culprit = taint.get(if finding.fault.rule == "taint-effect" { "effect" } else { "key" });
            faults.add(
                if is_control_plane { finding.with_severity(Severity::Warning) } else { finding },
                culprit.unwrap_or(taint),
            );
        }
    }
}

fn judge_list(list: &str, judge_one: fn(&str) -> Option<Finding>) -> Option<Finding> {
    // On its way to the kubelet, systemd removes quotes and splits at spaces.
    if list.contains(" --") {
        return None;
    }
    if let Some((before, _)) = list.split_once(['"', '\'', '\\']) {
        let keys = before.split(',').filter_map(|item| Some(item.split_once('=')?.0));
        return keys.filter_map(judge_one).find(|finding| finding.fault.rule == "label-reserved");
    }
    let finding = list.split(',').map(str::trim).filter(|item| !item.is_empty()).find_map(judge_one);
    finding.or_else(|| {
        let message = "gives the kubelet labels or taints with a space in them, at which systemd splits its arguments";
        list.trim_end()
            .contains(char::is_whitespace)
            .then(|| Finding::warning(Code::FlagInvalid, "space", message).with_remedy("Remove the spaces."))
    })
}

fn exits(rule: &'static str, what: &str, remedy: &'static str) -> Option<Finding> {
    Some(
        Finding::error(Code::FlagInvalid, rule, format!("gives the kubelet {what}, on which it exits"))
            .with_remedy(remedy),
    )
}

fn judge_label(label: &str) -> Option<Finding> {
    let (key, value) = label.split_once('=').map_or((label, ""), |(key, value)| (key.trim(), value.trim()));
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_within = |parent: &&str| domain.strip_suffix(parent).is_some_and(|sub| sub.is_empty() || sub.ends_with('.'));
    if !is_key(key) {
        exits("label-key", "a node label whose key is not valid", NAME_REMEDY)
    } else if !value.is_empty() && !is_name(value) {
        exits("label-value", "a node label whose value is not valid", NAME_REMEDY)
    } else if RESERVED_DOMAINS.iter().any(is_within)
        && !KUBELET_DOMAINS.iter().any(is_within)
        && !KUBELET_LABELS.contains(&key)
        && !key.contains(STAND_IN)
    {
        let remedy = "Use your own domain or node.kubernetes.io/. Cluster API copies a node-role.kubernetes.io label from the Machine to its Node.";
        exits("label-reserved", "a label in kubernetes.io or k8s.io that a node may not give itself", remedy)
    } else {
        None
    }
}

fn judge_taint(taint: &str) -> Option<Finding> {
    // A value from the VM may hold any of its parts.
    if taint.contains(STAND_IN) && !taint.contains(':') {
        return None;
    }
    let (pair, effect) = taint.split_once(':').map_or((taint, None), |(pair, effect)| (pair, Some(effect)));
    let (key, value) = pair.split_once('=').filter(|_| effect.is_some()).unwrap_or((pair, ""));
    if effect.is_some_and(|effect| !EFFECTS.contains(&effect) && !effect.contains(STAND_IN)) {
        exits(
            "taint-effect",
            "a taint with an unknown effect",
            "Write NoSchedule, PreferNoSchedule or NoExecute, in just these letters.",
        )
    } else if !is_key(key) || !(value.is_empty() || is_name(value)) {
        exits("taint-syntax", "a taint that is not of the form key=value:Effect", NAME_REMEDY)
    } else if effect.is_none() {
        let message = "gives the kubelet a taint with no effect, with which its node cannot register";
        Some(
            Finding::warning(Code::FlagInvalid, "taint-no-effect", message)
                .with_remedy("Add :NoSchedule or another effect."),
        )
    } else {
        None
    }
}

fn is_made_of(text: &str, others: &str) -> bool {
    let is_end = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_end) && text.ends_with(is_end) && text.chars().all(|c| is_end(c) || others.contains(c))
}

fn is_name(text: &str) -> bool {
    is_made_of(text, "-_.") && text.replace(STAND_IN, "a").len() <= 63
}

fn is_key(key: &str) -> bool {
    key.split_once('/').map_or_else(|| is_name(key), |(domain, name)| is_subdomain(domain) && is_name(name))
}

/// RFC 1123, as Kubernetes has it.
pub fn is_subdomain(name: &str) -> bool {
    name.len() <= 253
        && !name.contains(|c: char| c.is_ascii_uppercase())
        && name.split('.').all(|it| is_made_of(it, "-"))
}
