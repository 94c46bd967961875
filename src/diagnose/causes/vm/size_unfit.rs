use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "size-unfit",
    summary: "The VM size lacks something that the spec or Kubernetes needs",
    remedy: "Choose a size with at least 2 vCPUs and 2 GiB that has the features which the \
        spec asks for.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (
            Voice::Azure,
            &["VMSizeIsNotPermittedToEnableAcceleratedNetworking"],
        ),
        (Voice::Controller, &["VM size should be bigger"]),
        (Voice::Controller, &["VM memory should be bigger"]),
        (Voice::Controller, &["VM size", "does not support"]),
        (Voice::Controller, &["not supported for VM type"]),
        (Voice::Kubeadm, &["[ERROR NumCPU"]),
        (Voice::Kubeadm, &["[ERROR Mem]"]),
    ],
};
