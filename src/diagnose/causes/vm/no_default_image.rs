use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "no-default-image",
    summary: "CAPZ finds no default image for this Kubernetes version, and never asks Azure \
        for a VM",
    remedy: "Use a version that has a reference image, or name an image in the \
        AzureMachineTemplate.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::Controller, &["no VM image found"]),
        (Voice::Controller, &["failed to get default image"]),
    ],
};
