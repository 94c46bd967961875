use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "runtime-down",
    summary: "The container runtime (CRI) is not running",
    remedy: "Read containerd's journal, and check any config of it that the data writes.",
    party: Party::Image,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::Kubeadm, &["[ERROR CRI"]),
        (
            Voice::Kubeadm,
            &["failed to create new CRI runtime service"],
        ),
        (Voice::KubeletExit, &["validate service connection"]),
        (Voice::KubeletExit, &["containerd.sock"]),
    ],
};
