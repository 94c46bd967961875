use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "file-not-fetched",
    summary: "Ignition could not download a file that its config names",
    remedy: "Check that file's URL, and the node's outbound access to it. Then delete the \
        machine.",
    party: Party::Network,
    depth: Depth::Root,
    traits: &[Trait::Retried],
    signatures: &[(Voice::IgnitionFetch, &["createFiles"])],
};
