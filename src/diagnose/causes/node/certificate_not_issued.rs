use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "certificate-not-issued",
    summary: "The kubelet has no client certificate, so the API server takes it for anonymous",
    remedy: "Look for its request in `kubectl get csr`. On OpenShift, the machine approver's \
        log says why one stays pending.",
    party: Party::Cluster,
    depth: Depth::Symptom,
    traits: &[],
    signatures: &[(
        Voice::KubeletRegistration,
        &["is forbidden", "system:anonymous"],
    )],
};
