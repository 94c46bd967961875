use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "ignition-version",
    summary: "This image's Ignition does not accept the config's version",
    remedy: "Use a newer boot image, or a config of a version that this one supports.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[(Voice::Ignition, &["unsupported config version"])],
};
