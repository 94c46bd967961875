use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "ca-hash-mismatch",
    summary: "The CA hash in the data does not match the cluster's CA",
    remedy: "Check that the endpoint is this cluster's, and leave caCertHashes out of the \
        template to have it filled in.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[(Voice::Kubeadm, &["none of the public keys"])],
};
