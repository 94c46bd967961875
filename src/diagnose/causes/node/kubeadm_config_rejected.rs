use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "kubeadm-config-rejected",
    summary: "kubeadm rejects its configuration",
    remedy: "That line names the field. Fix it in the template, and check that the image has \
        the machine's Kubernetes version.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (
            Voice::Kubeadm,
            &["invalid discovery token CA certificate hash"],
        ),
        (Voice::Kubeadm, &["Invalid value: "]),
        (Voice::Kubeadm, &["uses an old API spec"]),
        (Voice::Kubeadm, &["error unmarshaling JSON"]),
    ],
};
