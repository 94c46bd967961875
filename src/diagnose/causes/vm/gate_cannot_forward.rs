use crate::finding::{Cause, Depth, Party, Voice};
use crate::model::azure_codes::GATE_ERROR;

pub const CAUSE: &Cause = &Cause {
    code: "gate-cannot-forward",
    summary: "bootcheck's gate could not pass the request on, so Azure never saw it",
    remedy: "Read the log of the container bootcheck-gate. Behind a proxy, give it that \
        proxy's address and CA.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[(Voice::Azure, &[GATE_ERROR])],
};
