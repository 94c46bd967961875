use crate::finding::{Cause, Depth, Party};

pub const CAUSE: &Cause = &Cause {
    code: "data-lost",
    summary: "The data was lost or cut between the Secret and the guest",
    remedy: "`bootcheck diagnose` names the hop. Then delete the machine and create it again.",
    party: Party::Unknown,
    depth: Depth::Root,
    traits: &[],
    signatures: &[],
};
