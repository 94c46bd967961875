use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "credential-provider-missing",
    summary: "The kubelet exits at every start, because it cannot load its image credential \
        provider",
    remedy: "Put the provider and its config where the kubelet's flags say, or remove those \
        flags.",
    party: Party::Image,
    depth: Depth::Root,
    traits: &[],
    signatures: &[(Voice::KubeletExit, &["Failed to register CRI auth plugins"])],
};
