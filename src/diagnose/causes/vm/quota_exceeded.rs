use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "quota-exceeded",
    summary: "Azure refuses the VM, because it would exceed a quota of the subscription",
    remedy: "Raise the quota, free some cores, or choose another size family. `az vm \
        list-usage --location LOCATION` shows it.",
    party: Party::Subscription,
    depth: Depth::Root,
    traits: &[],
    // OperationNotAllowed means a quota only by its message.
    signatures: &[
        (Voice::Azure, &["QuotaExceeded"]),
        (Voice::Azure, &["ResourceQuotaExceeded"]),
        (Voice::Azure, &["PublicIPCountLimitReached"]),
        (Voice::Controller, &["exceeding approved", "uota"]),
        (Voice::Controller, &["OperationNotAllowed", "uota"]),
    ],
};
