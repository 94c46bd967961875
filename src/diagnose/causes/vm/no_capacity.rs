use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "no-capacity",
    summary: "Azure has no capacity for this size in that zone or region, so the VM never \
        booted",
    remedy: "Choose another size or zone, or try later. A VM that is marked as failed must be \
        deleted.",
    party: Party::Azure,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::Azure, &["OverconstrainedZonalAllocationRequest"]),
        (Voice::Azure, &["OverconstrainedAllocationRequest"]),
        (Voice::Azure, &["ZonalAllocationFailed"]),
        (Voice::Azure, &["AllocationFailed"]),
    ],
};
