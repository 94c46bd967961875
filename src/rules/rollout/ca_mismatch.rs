use x509_parser::pem::Pem;

use crate::finding::{Doubt, Finding, Rule, Topic};
use crate::model::rollout::{Lookup, RolloutFacts};
use crate::rules::check::Check;
use crate::text::sha256_hex;

pub const RULE: &Rule = &Rule {
    code: "ca-mismatch",
    topic: Topic::Rollout,
    summary: "The config pins a hash that is not that of the cluster's CA",
    detail: "kubeadm joins only a cluster whose CA has one of the `caCertHashes`. They are compared \
        with the certificate in the Secret `CLUSTER-ca`, whose key is dropped as it is read. \
        It is a warning when a command may replace the hashes.",
    confirmed_by: Some("kubeadm 1.34.3, in a real join"),
    remedy: "Remove caCertHashes, so that Cluster API fills in the right one.",
};

pub const CHECKS: &[Check] = &[Check::Rollout(|facts| Vec::from_iter(check(facts)))];

fn check(facts: &RolloutFacts) -> Option<Finding> {
    let template = facts.template?;
    let pinned = template.spec.pinned_ca_hashes();
    let Lookup::Found(ca) = facts.ca else {
        return None;
    };
    let own = hashes_of(ca.0.get("tls.crt")?.as_ref()?.expose())?;
    // Another rule reports a hash that is malformed. A variable may be any hash.
    let hex_of = |hash: &str| {
        Some(hash.to_lowercase().strip_prefix("sha256:")?.to_owned()).filter(|hex| hex.len() == 64)
    };
    let pinned: Vec<String> = pinned.into_iter().map(hex_of).collect::<Option<_>>()?;
    if pinned.is_empty() || pinned.iter().any(|hash| own.contains(hash)) {
        return None;
    }
    let mut finding = RULE.error(
        "hash",
        "kubeadm will not trust the cluster, because no pinned hash is that of its CA",
    );
    if template.spec.mentions(&[
        "caCertHashes",
        "sha256:",
        "/run/kubeadm",
        "/etc/kubeadm.yml",
    ]) {
        finding.cast_doubt(Doubt::MayBeRewritten);
    }
    Some(
        finding
            .held_by(template.place_of("joinConfiguration.discovery.bootstrapToken.caCertHashes")),
    )
}

/// kubeadm hashes each certificate's public key. `None` unless all can be read.
fn hashes_of(pem: &[u8]) -> Option<Vec<String>> {
    let hash_of =
        |block: Result<Pem, _>| Some(sha256_hex(block.ok()?.parse_x509().ok()?.public_key().raw));
    let hashes: Vec<_> = Pem::iter_from_buffer(pem)
        .map(hash_of)
        .collect::<Option<_>>()?;
    (!hashes.is_empty()).then_some(hashes)
}
