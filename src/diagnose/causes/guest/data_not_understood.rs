use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "data-not-understood",
    summary: "The guest's agent could not render, load or recognise the data, and ran none of \
        it",
    remedy: "`bootcheck check` on the node's copy gives the line and the fault.",
    party: Party::Cluster,
    depth: Depth::Symptom,
    traits: &[],
    signatures: &[
        (Voice::CloudInit, &["Ignoring jinja template"]),
        (Voice::CloudInit, &["Failed loading yaml blob"]),
        (Voice::CloudInit, &["Unhandled non-multipart"]),
        (Voice::CloudInit, &["Failed to shellify"]),
        (Voice::Cloudbase, &["Unsupported user_data format"]),
        (Voice::Cloudbase, &["Could not process part type"]),
        (Voice::Cloudbase, &["plugin 'UserDataPlugin' failed"]),
        (Voice::Ignition, &["config is not valid"]),
    ],
};
