use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "api-server-certificate",
    summary: "The API server's certificate is not valid for its name, has expired, or is of \
        another CA",
    remedy: "Add the endpoint to apiServer.certSANs or renew the certificate. Also check the \
        node's clock, and for a proxy that decrypts.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::Kubeadm, &["certificate is valid for"]),
        (
            Voice::Kubeadm,
            &["certificate has expired or is not yet valid"],
        ),
        (Voice::Kubeadm, &["certificate signed by unknown authority"]),
        (Voice::KubeletRegistration, &["x509: "]),
    ],
};
