//! Fixed strings by which each program announces why a node does not join. No text of a log is kept.

pub mod azure;
pub mod cloud_init;
mod cloudbase;
mod control_plane;
pub mod controllers;
pub mod ignition;
mod kubeadm;
mod kubelet;
mod log;

pub use log::Log;

use crate::finding::Cause;
use crate::model::evidence::Sign;

/// A line that holds all of these strings shows the cause.
type Signature = (&'static [&'static str], Cause);

/// What one program's lines show.
#[derive(Default)]
pub struct Findings {
    pub signs: Vec<Sign>,
    /// Why the data must have arrived whole enough to run.
    pub proof_of_delivery: Option<&'static str>,
    /// The line on which kubeadm or the kubelet says that the node has joined.
    pub success: Option<usize>,
    /// It may fail after the kubelet has registered, as it adds a control plane's etcd member then.
    pub has_kubeadm_failed: bool,
    pub is_from_node: bool,
    pub notes: Vec<&'static str>,
}

impl Findings {
    fn of_node(signs: impl IntoIterator<Item = Sign>) -> Self {
        Self { signs: Vec::from_iter(signs), is_from_node: true, ..Self::default() }
    }
}

/// A console or a journal mixes the lines of all programs on a node.
pub fn read_node_log(log: Log) -> Findings {
    let mut all = Findings::default();
    let readers =
        [ignition::read, cloud_init::read, cloudbase::read, control_plane::read, kubelet::read, kubeadm::read];
    for found in readers.into_iter().filter_map(|read| read(log)) {
        all.signs.extend(found.signs);
        all.notes.extend(found.notes);
        all.proof_of_delivery = found.proof_of_delivery.or(all.proof_of_delivery);
        all.success = all.success.max(found.success);
        all.is_from_node |= found.is_from_node;
        all.has_kubeadm_failed |= found.has_kubeadm_failed;
    }
    all.success.take_if(|_| all.has_kubeadm_failed);
    // Whatever came before, the node got past it.
    all.signs.retain(|sign| Some(sign.line) > all.success || sign.cause == Cause::ControlPlaneFlag);
    all
}
