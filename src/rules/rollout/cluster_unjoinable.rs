use crate::finding::{Finding, Rule, Topic};
use crate::model::KUBEADM_APIS;
use crate::model::rollout::RolloutFacts;
use crate::rules::check::Check;
use crate::text::listed;

pub const RULE: &Rule = &Rule {
    code: "cluster-unjoinable",
    topic: Topic::Rollout,
    summary: "The workload cluster lacks something that a join needs",
    detail: "`kubeadm join` reads `cluster-info` and `kubeadm-config`, and needs the role bindings \
        that `kubeadm init` makes. Others may stand in for them, so a missing one is a \
        warning. It is an error when the machines' kubeadm cannot read `kubeadm-config`. They \
        are read only with `--tokens`.",
    confirmed_by: Some("kubeadm from 1.20 to 1.34, but 1.26 to 1.28, for the API versions"),
    remedy: "On a control-plane node, run `kubeadm init phase bootstrap-token` and `kubeadm init phase upload-config all` with its config.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(check)];

fn check(facts: &RolloutFacts) -> Vec<Finding> {
    // Another kind of cluster, such as AKS, has other objects for its nodes.
    let Some(workload) = facts.workload.filter(|_| facts.control_plane.is_some()) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    if !workload.missing.is_empty() {
        let missing: Vec<_> = workload
            .missing
            .iter()
            .map(|name| name.to_string())
            .collect();
        findings.push(RULE.warning(
            "missing",
            format!("The workload cluster lacks {}", listed(&missing)),
        ));
    }
    // An upgrade of the control plane writes the config anew.
    if let Some(version) = facts
        .rollout
        .version
        .filter(|_| !facts.is_upgrade() && !facts.rollout.is_control_plane())
        && let Some((api, releases)) = KUBEADM_APIS
            .iter()
            .find(|(api, _)| workload.config_api.as_deref() == Some(api))
        && !releases.contains(&version.minor)
    {
        let what = format!(
            "kubeadm {version} cannot read the workload cluster's kubeadm-config, which is {api}"
        );
        findings.push(
            RULE.error("config-api", what)
                .with_remedy("Give these machines their control plane's version."),
        );
    }
    findings
}
