use crate::finding::{Finding, Rule, Topic};
use crate::model::KubernetesVersion;
use crate::model::flags::{self, FlagHistory, Support};
use crate::rules::check::{BadValue, Check, Kubeadm};

pub const RULE: &Rule = &Rule {
    code: "flag-removed",
    topic: Topic::Guest,
    summary: "A flag no longer exists in this Kubernetes version",
    detail: "The kubelet, the API server, the controller manager and the scheduler exit on a \
        flag that they do not have. This is a warning when no version is stated, or one that \
        bootcheck's table does not have.",
    confirmed_by: Some("The kubelet and the control plane's programs, from 1.20 to 1.34"),
    remedy: "Remove the flag.",
};

pub const CHECKS: &[Check] = &[Check::Kubeadm(check)];

fn check<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    let mut bad = Vec::new();
    for flag in kubeadm.config.flags() {
        let name = flag.name.text().unwrap_or_default().replace('_', "-");
        if let Some(finding) = finding(flag.program, &name, kubeadm.version_of(flag.program)) {
            bad.push(BadValue::flag(
                flag.name,
                finding.with_remedy(remedy(flag.program, &name)),
            ));
        }
    }
    bad
}

fn finding(program: &str, name: &str, version: Option<KubernetesVersion>) -> Option<Finding> {
    let history = FlagHistory::of(program, name);
    let support = version.map_or(Support::Unknown, |version| history.support_in(version));
    if let (Support::Removed, Some(version)) = (&support, version) {
        return Some(RULE.error(
            "removed",
            format!("{program} exits on --{name}, which Kubernetes {version} no longer has"),
        ));
    }
    let gone_in = history.gone_in().filter(|_| support == Support::Unknown)?;
    let doubt = match version {
        None => "nothing states the version".to_owned(),
        Some(version) if flags::is_in_table(version) => format!("may do so in {version}"),
        Some(version) if version >= gone_in => format!("bootcheck's table ends before {version}"),
        Some(_) => return None,
    };
    Some(RULE.warning(
        "may-be-removed",
        format!("{program} exits on --{name} from Kubernetes {gone_in} on, and {doubt}"),
    ))
}

fn remedy(program: &str, flag: &str) -> &'static str {
    match (program, flag) {
        ("kubelet", "azure-container-registry-config") => {
            "Remove it. The acr-credential-provider takes its place."
        }
        (_, "cloud-config" | "cloud-provider") => {
            "Remove it. cloud-provider-azure takes its place."
        }
        _ => "Remove it.",
    }
}
