use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "control-plane-exits",
    summary: "A control-plane program exits with an error",
    remedy: "Read the log at that line. A file that a flag names needs an entry in \
        extraVolumes.",
    party: Party::Unknown,
    depth: Depth::Unexplained,
    traits: &[],
    signatures: &[
        (Voice::ControlPlane, &["\"command failed\"", " stderr F "]),
        (Voice::ControlPlane, &[" stderr F Error: "]),
    ],
};
