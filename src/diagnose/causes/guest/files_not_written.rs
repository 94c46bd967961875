use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "files-not-written",
    summary: "The guest stopped writing the data's files",
    remedy: "Look for an owner that the image lacks, or a path that is a folder. `bootcheck \
        check` names the file.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[
        (Voice::CloudInit, &["Running module write_files ", "failed"]),
        (Voice::CloudInit, &["Running module write-files ", "failed"]),
        (Voice::Cloudbase, &["Processing plugin", "write_files"]),
    ],
};
