use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "azure-fault",
    summary: "Azure failed while it created the VM",
    remedy: "Delete the machine and create it again. If that repeats, ask Azure support.",
    party: Party::Azure,
    depth: Depth::Root,
    traits: &[Trait::VerdictOnVm],
    signatures: &[
        (Voice::Azure, &["OSProvisioningInternalError"]),
        (Voice::Azure, &["VMStartTimedOut"]),
        (Voice::Azure, &["InternalDiskManagementError"]),
    ],
};
