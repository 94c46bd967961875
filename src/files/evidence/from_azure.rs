//! All that Azure knows of one machine: the state of its VMs, and what their consoles show.

use super::read_node_log;
use crate::analysis::AzureLookup;
use crate::azure::resource_manager::{ArmError, ResourceManager};
use crate::azure::{console, inventory};
use crate::finding::Finding;
use crate::judge::Guest;
use crate::model::Facts;
use crate::model::evidence::Evidence;

/// A pool's instances mostly fail alike.
const MAX_CONSOLES: usize = 3;

pub struct FromAzure {
    pub lookup: AzureLookup,
    pub consoles: Vec<Evidence>,
    /// Why a console could not be read.
    pub unread: Vec<Finding>,
}

impl FromAzure {
    pub fn what_was_not_read(&self) -> Vec<Finding> {
        let is_throttled = self.lookup.as_ref().is_err_and(|cause| *cause == ArmError::Throttled.to_string());
        let remedy = if is_throttled {
            "Try again in some minutes."
        } else {
            "Check the identity, and that it has the role in manifests/azure/role.json."
        };
        let state =
            self.lookup.as_ref().err().map(|it| Finding::not_read("Its state in Azure", it).with_remedy(remedy));
        state.into_iter().chain(self.unread.iter().cloned()).collect()
    }
}

/// `subscription` is for a machine whose objects name none.
pub async fn from_azure(arm: &ResourceManager, facts: &Facts<'_>, subscription: Option<&str>) -> FromAzure {
    let (mut consoles, mut unread) = (Vec::new(), Vec::new());
    let id = match inventory::locate(arm, facts, subscription) {
        Ok(id) => id,
        Err(cause) => return FromAzure { lookup: Err(cause), consoles, unread },
    };
    let lookup = inventory::read_one(arm, &id).await.map_err(|error| error.to_string());
    let resource = lookup.as_ref().ok().and_then(Option::as_ref);
    let vms =
        if resource.is_some() || facts.has_vm() { facts.vms_without_node(subscription, resource) } else { Vec::new() };
    for vm in vms.iter().take(MAX_CONSOLES) {
        match console::read(arm, vm).await {
            Ok(text) => {
                let mut evidence = read_node_log(&text);
                if !evidence.is_from_node {
                    evidence.notes.push(if facts.guest().is_none_or(|guest| guest == Guest::Linux) {
                        "The serial console shows no line of cloud-init, Ignition or kubeadm, so the boot may have stopped before them."
                    } else {
                        "The serial console shows nothing of the data, as is normal on Windows. cloudbase-init.log is the evidence there."
                    });
                }
                consoles.push(Evidence {
                    file: console::name_of(vm).replacen("The ", "", 1),
                    is_from_node: true,
                    ..evidence
                });
            }
            Err(error) => unread.push(error.finding(vm)),
        }
    }
    FromAzure { lookup, consoles, unread }
}
