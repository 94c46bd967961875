use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "control-plane-flag",
    summary: "A control-plane program exits at every start, on a flag that it does not accept",
    remedy: "Remove or fix that flag in the control plane's extraArgs.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[Trait::OutlastsKubeadm],
    signatures: &[
        (Voice::ControlPlane, &["Error: unknown flag: --"]),
        (
            Voice::ControlPlane,
            &["Error: invalid argument ", " flag: "],
        ),
    ],
};
