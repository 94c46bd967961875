use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "spec-invalid",
    summary: "The controller rejects the machine's spec, and does not try again",
    remedy: "Its status message says what is wrong. Fix the machine's template, then delete \
        the machine.",
    party: Party::Cluster,
    depth: Depth::Symptom,
    traits: &[],
    signatures: &[(Voice::Controller, &["cannot be recovered occurred"])],
};
