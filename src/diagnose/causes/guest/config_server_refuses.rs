use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "config-server-refuses",
    summary: "The server that Ignition's config points to answers with an error",
    remedy: "Check that the URL and the pool that it names exist, and read that server's log.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[Trait::Retried],
    signatures: &[(Voice::IgnitionFetch, &["GET result"])],
};
