use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "azure-throttled",
    summary: "Azure throttles the controller's requests",
    remedy: "The controller tries again by itself. If this lasts, find what else makes many \
        requests in the subscription.",
    party: Party::Subscription,
    depth: Depth::Symptom,
    traits: &[],
    signatures: &[
        (Voice::Controller, &["RESPONSE 429"]),
        (Voice::Controller, &["StatusCode=429"]),
        (
            Voice::Controller,
            &["OperationNotAllowed", "too many requests"],
        ),
    ],
};
