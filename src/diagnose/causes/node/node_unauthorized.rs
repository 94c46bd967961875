use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "node-unauthorized",
    summary: "The API server rejects the node's credentials as unauthorized, as it does an \
        expired token",
    remedy: "Delete the machine to have a new token made. If that repeats, check the roles of \
        system:bootstrappers.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::Kubeadm, &["Unauthorized"]),
        (Voice::Kubeadm, &["is forbidden", "system:bootstrap"]),
        (Voice::KubeletRegistration, &["Unauthorized"]),
        (Voice::KubeletRegistration, &["is forbidden"]),
    ],
};
