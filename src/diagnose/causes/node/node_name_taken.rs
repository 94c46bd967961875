use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "node-name-taken",
    summary: "A Node of this name is in the cluster already",
    remedy: "Delete the old Node, or give each machine its own name.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[(Voice::Kubeadm, &["already exists in the cluster"])],
};
