use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "config-server-dns",
    summary: "Ignition cannot resolve the name of the server that its config points to",
    remedy: "Check the virtual network's DNS servers, and the link to the private DNS zone.",
    party: Party::Network,
    depth: Depth::Root,
    traits: &[Trait::Retried],
    signatures: &[(Voice::IgnitionFetch, &["GET error", "lookup "])],
};
