use crate::finding::{Cause, Depth, Party, Voice};

pub const CAUSE: &Cause = &Cause {
    code: "folder-not-empty",
    summary: "kubeadm's preflight check DirAvailable found a folder that is not empty",
    remedy: "A new ext4 disk holds lost+found, so set etcd's dataDir to a folder within the \
        mount.",
    party: Party::Cluster,
    depth: Depth::Root,
    traits: &[],
    signatures: &[(Voice::Kubeadm, &["[ERROR DirAvailable", "etcd"])],
};
