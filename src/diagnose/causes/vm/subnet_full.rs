use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "subnet-full",
    summary: "The subnet has no free address",
    remedy: "Use a larger subnet, or delete network interfaces that are left over.",
    party: Party::Network,
    depth: Depth::Root,
    traits: &[],
    signatures: &[(Voice::Azure, &["SubnetIsFull"])],
};
