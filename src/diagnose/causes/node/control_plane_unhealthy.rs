use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "control-plane-unhealthy",
    summary: "The control plane did not become healthy while kubeadm waited",
    remedy: "The containers' logs under /var/log/pods, or the kubelet's journal, show why; \
        give them to `bootcheck diagnose --evidence`.",
    party: Party::Unknown,
    depth: Depth::Symptom,
    traits: &[Trait::Vague],
    signatures: &[
        (Voice::Kubeadm, &["is not healthy after"]),
        (Voice::Kubeadm, &["phase wait-control-plane"]),
    ],
};
