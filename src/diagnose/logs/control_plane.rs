//! The logs of the API server's, the controller manager's and the scheduler's containers.

use super::search::Log;
use crate::finding::Voice;
use crate::model::evidence::{Evidence, Sign};

/// In the logs of these agents, the same line could come from any command, so it does not count.
const OTHER_LOGS: [&str; 5] = [
    "Cloud-init v.",
    "cloud-init[",
    "cloudbaseinit.",
    "kubelet[",
    "ignition[",
];

pub fn read(log: Log) -> Option<Evidence> {
    let found = log
        .after(log.last(&["Serving securely on"]))
        .first_match(Voice::ControlPlane)?;
    let is_from_container = found.line.text.contains(" stderr F ");
    if log.has_any(&OTHER_LOGS) && !is_from_container {
        return None;
    }
    Some(Evidence {
        proof_of_delivery: Some("kubeadm started the control plane, so the data arrived."),
        ..Evidence::of_node(Some(Sign {
            detail: found.line.known_flag(),
            ..log.sign(found)
        }))
    })
}
