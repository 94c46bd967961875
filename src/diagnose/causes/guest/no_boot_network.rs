use crate::finding::{Cause, Depth, Party, Trait};

pub const CAUSE: &Cause = &Cause {
    code: "no-boot-network",
    summary: "The guest has no network early in its boot, so Afterburn cannot reach Azure's \
        wire server",
    remedy: "Use an image whose initramfs has the driver for this VM size's network, and \
        brings it up.",
    party: Party::Image,
    depth: Depth::Root,
    traits: &[Trait::ClearsData],
    signatures: &[],
};
