use crate::finding::{Finding, Rule, Topic};
use crate::model::KubernetesVersion;
use crate::model::flags::{FlagHistory, Support};
use crate::payload::boot::settings::Argument;
use crate::rules::check::{BadValue, Check, NodeSetup};

pub const RULE: &Rule = &Rule {
    code: "flag-removed",
    topic: Topic::Guest,
    summary: "A flag no longer exists in this Kubernetes version",
    detail: "The kubelet, the API server, the controller manager and the scheduler exit on a \
        flag that they do not have. A flag that is gone stays gone in every later version. This \
        is a warning when no version is stated.",
    confirmed_by: Some("The kubelet and the control plane's programs, from 1.20 to 1.34"),
    remedy: "Remove the flag.",
};

pub const CHECKS: &[Check] = &[Check::Node(check)];

fn check<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let mut bad = Vec::new();
    for Argument {
        program,
        name,
        name_spot,
        ..
    } in &node.settings.arguments
    {
        if let Some(finding) = finding(program, name, node.version_of(program)) {
            let finding = finding.with_remedy(remedy(program, name));
            bad.push(BadValue::at(*name_spot, name, finding));
        }
    }
    bad
}

fn finding(program: &str, name: &str, version: Option<KubernetesVersion>) -> Option<Finding> {
    let history = FlagHistory::of(program, name);
    let gone_in = history.gone_in()?;
    let doubt = match version {
        None => "nothing states the version".to_owned(),
        Some(version) if history.support_in(version) == Support::Removed => {
            let what =
                format!("{program} exits on --{name}, which Kubernetes {version} no longer has");
            return Some(RULE.error("removed", what));
        }
        Some(version) if history.may_be_gone_in(version) => format!("may do so in {version}"),
        Some(_) => return None,
    };
    let what = format!("{program} exits on --{name} from Kubernetes {gone_in} on, and {doubt}");
    Some(RULE.warning("may-be-removed", what))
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
