use crate::finding::{Cause, Depth, Party};

pub const CAUSE: &Cause = &Cause {
    code: "ignition-failed",
    summary: "Ignition failed",
    remedy: "Read the console at that line and just before it.",
    party: Party::Unknown,
    depth: Depth::Unexplained,
    traits: &[],
    signatures: &[],
};
