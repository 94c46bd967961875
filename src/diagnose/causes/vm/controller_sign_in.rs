use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "controller-sign-in",
    summary: "The controller cannot sign in to Azure",
    remedy: "Check the cluster's identity: its client ID, its federated credential or secret, \
        and the namespaces that may use it.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::Azure, &["ExpiredAuthenticationToken"]),
        (Voice::Azure, &["InvalidAuthenticationTokenTenant"]),
        (Voice::Azure, &["InvalidAuthenticationToken"]),
        (Voice::Controller, &["AADSTS"]),
    ],
};
