use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "feature-gate-unknown",
    summary: "The config names a feature gate that this Kubernetes version does not have",
    remedy: "Remove that feature gate from the template.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[Trait::OutlastsKubeadm],
    signatures: &[
        (Voice::Kubeadm, &["is not a valid feature name"]),
        (Voice::KubeletExit, &["unrecognized feature gate"]),
        (Voice::ControlPlane, &["unrecognized feature gate"]),
    ],
};
