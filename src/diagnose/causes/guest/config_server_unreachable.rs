use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "config-server-unreachable",
    summary: "Ignition could not fetch the config that the data points to, because that server \
        does not answer",
    remedy: "Check the security groups and the load balancer in front of it; OpenShift's \
        listens on port 22623.",
    party: Party::Network,
    depth: Depth::Root,
    traits: &[Trait::Retried],
    signatures: &[(Voice::IgnitionFetch, &["GET error"])],
};
