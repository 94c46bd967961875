use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "cgroup-v1",
    summary: "This version's kubelet does not run on a host with cgroup v1",
    remedy: "Use an image with cgroup v2, or set failCgroupV1 to false.",
    party: Party::Image,
    depth: Depth::Root,
    traits: &[],
    signatures: &[(Voice::KubeletExit, &["cgroup v1"])],
};
