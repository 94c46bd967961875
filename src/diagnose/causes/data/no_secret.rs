use crate::finding::{Cause, Depth, Party};

pub const CAUSE: &Cause = &Cause {
    code: "no-secret",
    summary: "The bootstrap Secret does not exist",
    remedy: "Create the Secret, or read the bootstrap controller's log if it should have.",
    party: Party::Cluster,
    depth: Depth::Symptom,
    traits: &[],
    signatures: &[],
};
