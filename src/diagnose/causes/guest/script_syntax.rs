use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "script-syntax",
    summary: "The data's commands have a shell syntax error",
    remedy: "`bootcheck check` on the config names the command. On Ubuntu they run under \
        dash, not bash.",
    party: Party::Cluster,
    depth: Depth::Symptom,
    traits: &[],
    signatures: &[
        (Voice::CloudInit, &["scripts/runcmd", "yntax error"]),
        (Voice::CloudInit, &["scripts/runcmd", "unexpected EOF"]),
        (Voice::CloudInit, &["scripts/runcmd", "Illegal option"]),
        (Voice::CloudInit, &["scripts/runcmd", "Bad substitution"]),
    ],
};
