use crate::finding::{Cause, Depth, Party};

pub const CAUSE: &Cause = &Cause {
    code: "no-node",
    summary: "The machine has a VM, but no node has joined",
    remedy: "The serial console may show why: run `bootcheck diagnose --azure`.",
    party: Party::Unknown,
    depth: Depth::Unexplained,
    traits: &[],
    signatures: &[],
};
