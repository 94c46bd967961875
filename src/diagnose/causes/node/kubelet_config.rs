use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "kubelet-config",
    summary: "The kubelet rejects its configuration file",
    remedy: "That line names the field. Fix the KubeletConfiguration or the patch that sets \
        it.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[Trait::OutlastsKubeadm],
    signatures: &[
        (
            Voice::KubeletExit,
            &["failed to validate kubelet configuration"],
        ),
        (Voice::KubeletExit, &["failed to load kubelet config file"]),
    ],
};
