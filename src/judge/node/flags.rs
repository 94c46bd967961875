//! Flags of the kubelet and the control plane, by Kubernetes version. A program exits on one that it lacks.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::Setup;
use super::config::{Faults, at, items};
use crate::finding::{Code, Finding, Severity};
use crate::judge::KubernetesVersion;
use crate::judge::jinja::STAND_IN;
use crate::judge::yaml::Node;

const CONTROL_PLANE: [(&str, &str); 3] = [
    ("apiServer", "kube-apiserver"),
    ("controllerManager", "kube-controller-manager"),
    ("scheduler", "kube-scheduler"),
];
/// The table is from the Linux programs.
const ON_WINDOWS: [&str; 2] = ["windows-priorityclass", "windows-service"];

struct Table {
    first: KubernetesVersion,
    last: KubernetesVersion,
    /// By program and flag, a mark for each release from the first.
    marks: HashMap<(&'static str, &'static str), &'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let rows = include_str!("flags.txt").lines().filter(|line| !line.starts_with('#'));
    let mut rows = rows.filter_map(|line| {
        let mut words = line.split(' ');
        Some(((words.next()?, words.next()?), words.next()?))
    });
    let ((_, first), last) = rows.next().unwrap_or_default();
    let version = |text: &str| text.parse().unwrap_or(KubernetesVersion { minor: 0 });
    Table { first: version(first), last: version(last), marks: rows.collect() }
});

/// The name, if any release of any of the programs has such a flag. Only then may it be shown.
pub fn known_flag(name: &str) -> Option<&'static str> {
    TABLE.marks.keys().map(|(_, flag)| *flag).find(|flag| *flag == name)
}

/// A flag's name, and its value. kubeadm's v1beta3 has them in a map, and v1beta4 in a list.
pub fn arguments<'a>(node: Option<Node<'a>>) -> impl Iterator<Item = (Node<'a>, Option<Node<'a>>)> {
    let of_map = node.into_iter().flat_map(Node::pairs).map(|(name, value)| (name, Some(value)));
    of_map.chain(items(node).filter_map(|item| Some((item.get("name")?, item.get("value")))))
}

pub fn judge<'a>(
    own: Option<Node<'a>>,
    cluster: Option<Node<'a>>,
    version: Option<KubernetesVersion>,
    faults: &mut Faults<'a>,
) {
    let mut judge_all = |program, all: Option<Node<'a>>, version| {
        for (name, _) in arguments(all) {
            if let Some(finding) = name.text().and_then(|name| judge_flag(program, name, version)) {
                faults.add(finding, name);
            }
        }
    };
    judge_all("kubelet", own.and_then(|own| at(own, &["nodeRegistration", "kubeletExtraArgs"])), version);
    // It chooses the control plane's images, and says nothing certain of the kubelet in the VM's.
    let of_images = cluster.and_then(|cluster| cluster.get("kubernetesVersion")?.text()?.parse().ok());
    for (section, program) in CONTROL_PLANE {
        judge_all(program, cluster.and_then(|cluster| at(cluster, &[section, "extraArgs"])), version.or(of_images));
    }
}

fn judge_flag(program: &str, name: &str, version: Option<KubernetesVersion>) -> Option<Finding> {
    if name.starts_with('-') {
        let message = format!("gives {program} a flag whose name begins with a dash, and it exits on that");
        return Some(
            Finding::error(Code::FlagInvalid, "dashes", message)
                .with_remedy("Leave the dashes out; kubeadm adds them."),
        );
    }
    let name = name.replace('_', "-");
    let in_table = version.filter(|version| (TABLE.first..=TABLE.last).contains(version));
    let marks = TABLE.marks.get(&(program, name.as_str())).copied().unwrap_or_default();
    let mark = in_table.map(|version| marks.as_bytes().get(usize::from(version.minor - TABLE.first.minor)));
    // The first release that is known to lack it, after the last that is known to take it.
    let after_last_use = marks.rfind('+').map_or(0, |at| at + 1);
    let gone_in = marks[after_last_use..].find('-').map(|at| TABLE.first.minor + (after_last_use + at) as u16);
    let gone_in = gone_in.map(|minor| KubernetesVersion { minor });
    let removed = |rule, rest: String| {
        let remedy = format!("Remove it. {}", replacement(program, &name)).trim_end().to_owned();
        Finding::warning(Code::FlagRemoved, rule, format!("gives {program} the flag --{name}, {rest}"))
            .with_remedy(remedy)
    };
    match (mark, version, gone_in) {
        (Some(Some(b'-')), Some(version), _) => Some(
            removed("removed", format!("on which it exits in Kubernetes {version}")).with_severity(Severity::Error),
        ),
        (Some(None | Some(b'.')), Some(version), _)
            if !ON_WINDOWS.contains(&name.as_str()) && !name.contains(STAND_IN) =>
        {
            let which = if marks.is_empty() { "a flag".to_owned() } else { format!("the flag --{name}") };
            let message = format!(
                "gives {program} {which} that its help in Kubernetes {version} does not list, and it exits on an unknown one"
            );
            Some(
                Finding::warning(Code::FlagInvalid, "unlisted", message)
                    .with_remedy("Check its spelling, and that this release has it."),
            )
        }
        (Some(Some(b'?')), Some(version), Some(gone_in)) => {
            Some(removed("may-be-removed", format!("which Kubernetes {gone_in} no longer has, and {version} may not")))
        }
        (None, Some(version), Some(gone_in)) if version >= gone_in => Some(removed(
            "may-be-removed",
            format!("which Kubernetes {gone_in} no longer has; bootcheck's table ends before {version}"),
        )),
        (None, None, Some(gone_in)) => Some(removed(
            "may-be-removed",
            format!("on which it exits from Kubernetes {gone_in} on, and nothing states the version"),
        )),
        _ => None,
    }
}

fn replacement(program: &str, flag: &str) -> &'static str {
    match (program, flag) {
        ("kubelet", "azure-container-registry-config") => {
            "The acr-credential-provider, set with image-credential-provider-config, takes its place."
        }
        (_, "cloud-config" | "cloud-provider") => "cloud-provider-azure, which runs in the cluster, takes its place.",
        _ => "",
    }
}

/// A unit may start the kubelet without kubeadm's flags, a command may edit them, and a patch may remove one.
pub fn may_be_overridden(setup: &Setup, own: Option<Node>) -> bool {
    let bodies = setup.files.iter().filter_map(|file| file.body.as_deref());
    let overrides = |code: &str| {
        code.contains("kubeadm-flags.env")
            || code.lines().any(|line| line.contains("ExecStart=") && line.contains("kubelet"))
    };
    own.is_some_and(|own| at(own, &["patches", "directory"]).is_some())
        || bodies.chain(setup.other_code.iter().copied()).chain([setup.commands.text.as_str()]).any(overrides)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_a_mark_for_each_release() {
        let releases = usize::from(TABLE.last.minor - TABLE.first.minor) + 1;
        assert!(releases > 10 && TABLE.marks.len() > 400);
        assert!(TABLE.marks.values().all(|marks| marks.len() >= releases && marks.contains('+')));
    }
}
