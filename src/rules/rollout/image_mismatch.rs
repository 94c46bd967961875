use crate::finding::{Finding, Rule, Topic};
use crate::model::rollout::RolloutFacts;
use crate::model::{KUBEADM_APIS, KubernetesVersion, Renderer};
use crate::rules::check::Check;

pub const RULE: &Rule = &Rule {
    code: "image-mismatch",
    topic: Topic::Rollout,
    summary: "The image has another Kubernetes version than the machine",
    detail: "The version of a CAPZ reference image is that of the kubelet and kubeadm in it. The \
        bootstrap controller writes kubeadm's config for the machine's version. It is an error \
        when the image's kubeadm cannot read that config, and a warning for any other minor \
        version. A config that may install kubeadm itself gets at most a warning.",
    confirmed_by: Some("kubeadm from 1.20 to 1.34, but 1.26 to 1.28"),
    remedy: "Name the image of the machines' version, or remove `image` to get CAPZ's default.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(|facts| Vec::from_iter(check(facts)))];

fn check(facts: &RolloutFacts) -> Option<Finding> {
    let vm = facts.vm?;
    let in_image = vm.image.kubernetes_version()?;
    let version = facts.version().filter(|version| *version != in_image)?;
    let template = facts
        .template
        .filter(|template| template.renderer == Renderer::Kubeadm)?;
    if template.spec.mentions(&[
        "/kubeadm ",
        "/kubeadm\"",
        "kubeadm=",
        "kubeadm.exe",
        "\"kubeadm\"",
        " kubeadm ",
    ]) {
        return None;
    }
    let what = format!(
        "The {} has Kubernetes {in_image}, and the machines say {version}",
        vm.image
    );
    // A script, a package or a download may bring another kubeadm.
    let mentions = |strings: &[&str]| template.spec.mentions(strings);
    let fetches = mentions(&["http", "install", "upgrade", "tar "]);
    let may_install = mentions(&[".sh", ".ps1"])
        || (fetches && mentions(&["kubeadm", "kubernetes-", "k8s.io/release"]));
    let finding = match api_written_for(version) {
        Some((api, releases)) if !releases.contains(&in_image.minor) && !may_install => RULE.error(
            "kubeadm",
            format!("{what}, so its kubeadm cannot read their {api} config"),
        ),
        _ => RULE.warning("minor", what),
    };
    Some(finding.held_by(format!("{}, image", vm.id)))
}

/// The bootstrap controller writes the newest API version that the machine's kubeadm reads.
fn api_written_for(
    version: KubernetesVersion,
) -> Option<(&'static str, std::ops::RangeInclusive<u16>)> {
    KUBEADM_APIS
        .into_iter()
        .rfind(|(_, releases)| releases.contains(&version.minor))
}
