use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "zone-invalid",
    summary: "The availability zone does not exist in that region, or not for this VM",
    remedy: "Choose a zone that the region has, or none.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::Azure, &["InvalidAvailabilityZone"]),
        (Voice::Azure, &["AvailabilityZoneNotSupported"]),
    ],
};
