use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "kubeadm-missing",
    summary: "kubeadm is not installed in the image",
    remedy: "Use an image that is built for Cluster API, or install kubeadm in \
        preKubeadmCommands.",
    party: Party::Image,
    depth: Depth::Root,
    traits: &[Trait::ClearsData],
    signatures: &[
        (Voice::Cloudbase, &["is not recognized as", "kubeadm\\'"]),
        (Voice::Cloudbase, &["'kubeadm' is not recognized as"]),
    ],
};
