//! kubeadm wants etcd's data folder empty, and a new ext4 file system holds `lost+found`.

use super::config::{Faults, at, items};
use crate::finding::{Code, Finding};
use crate::judge::yaml::Node;

pub fn judge<'a>(own: Option<Node<'a>>, cluster: Option<Node<'a>>, new_ext4_mounts: &[&str], faults: &mut Faults<'a>) {
    let Some(cluster) = cluster.filter(|cluster| at(*cluster, &["etcd", "external"]).is_none()) else { return };
    let setting = at(cluster, &["etcd", "local", "dataDir"]);
    let folder = setting.and_then(Node::text).unwrap_or("/var/lib/etcd").trim_end_matches('/');
    let mut ignored = items(own.and_then(|own| at(own, &["nodeRegistration", "ignorePreflightErrors"])));
    let is_ignored = ignored.any(|check| {
        check.text().map(str::to_lowercase).is_some_and(|check| check == "all" || check.starts_with("diravailable"))
    });
    if !is_ignored && new_ext4_mounts.iter().any(|mount| mount.trim_end_matches('/') == folder) {
        let message = "keeps etcd's data at the root of a new ext4 disk, where kubeadm's preflight fails on lost+found";
        let finding = Finding::warning(Code::KubeadmConfigInvalid, "etcd-folder", message);
        faults.add(
            finding.with_remedy("Set etcd.local.dataDir to a folder within the mount."),
            setting.unwrap_or(cluster),
        );
    }
}
