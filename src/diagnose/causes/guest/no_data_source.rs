use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "no-data-source",
    summary: "The guest's agent found no metadata service, so it never read the data",
    remedy: "Check that the image's agent is set up for Azure, and that the VM reaches the \
        wire server at 168.63.129.16.",
    party: Party::Image,
    depth: Depth::Root,
    traits: &[Trait::ClearsData],
    signatures: &[
        (Voice::CloudInit, &["No instance datasource found"]),
        (Voice::CloudInit, &["Used fallback datasource"]),
    ],
};
