use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "kubeadm-config-missing",
    summary: "kubeadm's config file was never written",
    remedy: "An earlier file swallowed it or failed. `bootcheck check` on the config names \
        that file.",
    party: Party::Cluster,
    depth: Depth::Symptom,
    traits: &[],
    signatures: &[(Voice::Kubeadm, &["unable to read config from"])],
};
