//! The logs of the API server's, the controller manager's and the scheduler's containers.

use super::{Findings, Log, Signature};
use crate::finding::Cause::*;
use crate::model::evidence::Sign;

const SIGNATURES: &[Signature] = &[
    (&["unrecognized feature gate"], FeatureGateUnknown),
    (&["Error: unknown flag: --"], ControlPlaneFlag),
    (&["Error: invalid argument ", " flag: "], ControlPlaneFlag),
    (&["\"command failed\"", " stderr F "], ControlPlaneExits),
    (&[" stderr F Error: "], ControlPlaneExits),
];
/// Any program that a command runs could say the same.
const OTHER_LOGS: [&str; 5] = ["Cloud-init v.", "cloud-init[", "cloudbaseinit.", "kubelet[", "ignition["];

pub fn read(log: Log) -> Option<Findings> {
    let (cause, line) = log.after(log.last(&["Serving securely on"])).first_match(SIGNATURES)?;
    if log.has_any(&OTHER_LOGS) && !line.text.contains(" stderr F ") {
        return None;
    }
    let found = Findings::of_node([Sign { detail: line.known_flag(), ..log.sign((cause, line)) }]);
    Some(Findings { proof_of_delivery: Some("kubeadm started the control plane, so the data arrived."), ..found })
}
