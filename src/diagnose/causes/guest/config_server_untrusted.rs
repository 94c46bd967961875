use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "config-server-untrusted",
    summary: "Ignition does not trust the certificate of the server that its config points to",
    remedy: "Put that server's present CA in the user-data Secret, or renew its certificate. \
        Then delete the machine.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[Trait::Retried],
    signatures: &[(Voice::IgnitionFetch, &["x509: "])],
};
