use crate::finding::{Cause, Depth, Party};

pub const CAUSE: &Cause = &Cause {
    code: "bad-data",
    summary: "The bootstrap data itself has an error",
    remedy: "Follow the remedy of that error.",
    party: Party::Cluster,
    depth: Depth::Symptom,
    traits: &[],
    signatures: &[],
};
