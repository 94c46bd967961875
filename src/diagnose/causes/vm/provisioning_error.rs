use crate::finding::{Cause, Depth, Party, Trait, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "provisioning-error",
    summary: "The guest's provisioning agent reported a failure to Azure",
    remedy: "Read the guest's log, and check that the image was generalised. Then delete the \
        machine, since this does not heal.",
    party: Party::Image,
    depth: Depth::Symptom,
    traits: &[Trait::VerdictOnVm],
    signatures: &[(Voice::Azure, &["OSProvisioningClientError"])],
};
