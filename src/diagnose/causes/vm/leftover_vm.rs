use crate::finding::{Cause, Depth, Party};

pub const CAUSE: &Cause = &Cause {
    code: "leftover-vm",
    summary: "An older VM has this name, so the controller adopts it and never sends the data",
    remedy: "Unless the cluster was moved or restored, delete that VM, its disk and its \
        interface, then delete the machine.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[],
};
