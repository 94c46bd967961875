//! A node's log.
//! A console or a journal mixes the lines of all its programs, so each reader gets all of it.

use super::search::Log;
use super::{
    cloud_init, cloudbase, control_plane, controllers, fingerprint, ignition, kubeadm, kubelet,
};
use crate::diagnose::causes::node::control_plane_flag;
use crate::model::evidence::{Evidence, Received};

/// If none of a node's programs wrote the log, `is_from_node` is false.
pub fn read_node_log(text: &str) -> Evidence {
    let log = Log::new(text);
    // A controller quotes all sorts of errors, those of nodes too.
    if controllers::wrote(log) {
        return Evidence::default();
    }
    let mut evidence = strongest_delivery(text);
    // In the order in which the programs run.
    // The last proof of delivery then shows how far the boot came.
    let readers = [
        ignition::read,
        cloud_init::read,
        cloudbase::read,
        control_plane::read,
        kubelet::read,
        kubeadm::read,
    ];
    for found in readers.into_iter().filter_map(|read| read(log)) {
        evidence.is_from_node = true;
        evidence.signs.extend(found.signs);
        evidence.notes.extend(found.notes);
        evidence.proof_of_delivery = found.proof_of_delivery.or(evidence.proof_of_delivery);
        evidence.success = evidence.success.max(found.success);
        evidence.has_kubeadm_failed |= found.has_kubeadm_failed;
    }
    if evidence.has_kubeadm_failed {
        evidence.success = None;
    }
    // A success cancels the failures before it.
    // A control-plane program may still be down, so its failure stays.
    let success = evidence.success;
    evidence
        .signs
        .retain(|sign| Some(sign.line) > success || sign.cause == control_plane_flag::CAUSE);
    evidence
}

/// Of several programs' reports of what data arrived, keeps the most exact.
fn strongest_delivery(text: &str) -> Evidence {
    let readers = [
        fingerprint::read_delivery,
        cloudbase::read_delivery,
        ignition::read_delivery,
        cloud_init::read_delivery,
    ];
    let all = readers.into_iter().filter_map(|read| read(text));
    all.max_by_key(|evidence| evidence.received.as_ref().map(Received::strength))
        .unwrap_or_default()
}
