use crate::finding::{Finding, Rule, Topic};
use crate::model::rollout::{Image, RolloutFacts};
use crate::rules::check::Check;

pub const RULE: &Rule = &Rule {
    code: "image-firewall",
    topic: Topic::Rollout,
    summary: "The image's firewall drops traffic to the API server",
    detail: "The stock Azure Linux images drop inbound traffic but for SSH. CAPZ's reference images \
        open the API server's port, and those from the marketplace do not. Any command or file \
        that names a firewall tool is taken to open it. This is only ever a warning.",
    confirmed_by: None,
    remedy: "Open ports 6443, 2379, 2380 and 10250 with iptables in preKubeadmCommands.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(|facts| Vec::from_iter(check(facts)))];

fn check(facts: &RolloutFacts) -> Option<Finding> {
    let vm = facts.vm.filter(|_| facts.rollout.is_control_plane())?;
    let Image::Marketplace { plan, .. } = &vm.image else {
        return None;
    };
    let opens_ports = facts
        .template?
        .spec
        .mentions(&["iptables", "nft ", "ip4save", "firewall"]);
    if !plan.publisher.eq_ignore_ascii_case("MicrosoftCBLMariner") || opens_ports {
        return None;
    }
    let what = format!(
        "The firewall of the {} drops traffic to the API server, and no command opens it",
        vm.image
    );
    Some(
        RULE.warning("azure-linux", what)
            .held_by(format!("{}, image", vm.id)),
    )
}
