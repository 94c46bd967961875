//! `audit --azure`: sets each machine against what Azure holds.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, stream};
use jiff::SignedDuration;

use super::gather::not_checked;
use crate::azure::inventory::{self, Resource};
use crate::azure::names::ResourceId;
use crate::azure::resource_manager::ResourceManager;
use crate::cluster::{Fleet, MachineKind};
use crate::examine::Case;
use crate::finding::{Code, Finding};
use crate::payload::Payload;
use crate::report::{Observation, Outcome};

/// Well within Resource Manager's read budget.
const GROUPS_AT_ONCE: usize = 4;
/// Azure's clock and the API server's may differ.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

/// The error is why nothing is known.
pub type Lookup = Result<Option<Resource>, String>;

/// By index in the fleet.
pub async fn look_up(
    arm: &ResourceManager,
    fleet: &Fleet,
    default_subscription: Option<&str>,
) -> HashMap<usize, Lookup> {
    // An OpenShift Machine names its subscription only once it has a VM, but its siblings share it.
    let of_siblings: HashMap<_, _> = (fleet.machines.iter())
        .filter_map(|(_, machine)| {
            Some((
                (&machine.id.namespace, &machine.cluster),
                ResourceId::parse(machine.progress.provider_id.as_ref()?)?.subscription,
            ))
        })
        .collect();
    let (mut lookups, mut ids) = (HashMap::new(), Vec::new());
    for (index, (origin, machine)) in fleet.machines.iter().enumerate() {
        let cluster = fleet.azure_cluster_of(machine);
        let subscription =
            of_siblings.get(&(&machine.id.namespace, &machine.cluster)).map(String::as_str).or(default_subscription);
        let other_cloud =
            cluster.and_then(|cluster| cluster.environment.as_ref()).filter(|name| *name != arm.cloud.environment());
        match (other_cloud, fleet.case(*origin, machine).azure_id(cluster, subscription)) {
            _ if machine.kind == MachineKind::OpenShiftMachineSet => {}
            (Some(cloud), _) => {
                drop(lookups.insert(index, Err(format!("its cluster is in {cloud}; set --azure-cloud"))))
            }
            (_, None) => drop(lookups.insert(index, Err("its subscription or resource group is not known".to_owned()))),
            (_, Some(id)) => ids.push((index, id)),
        }
    }
    let mut groups: HashMap<_, HashSet<ResourceId>> = HashMap::new();
    for (_, id) in &ids {
        groups.entry((&id.subscription, &id.group)).or_default().insert(id.clone());
    }
    let reads = stream::iter(groups.into_values()).map(|wanted| inventory::read_group(arm, Vec::from_iter(wanted)));
    let found: HashMap<_, _> = reads.buffer_unordered(GROUPS_AT_ONCE).flat_map(stream::iter).collect().await;
    lookups.extend(
        ids.iter().filter_map(|(index, id)| Some((*index, found.get(id)?.clone().map_err(|error| error.to_string())))),
    );
    lookups
}

/// Adds what Azure shows, and says whether the machine has a VM there.
pub fn apply(lookup: &Lookup, case: &Case, outcome: &mut Outcome) -> Option<bool> {
    let machine = case.machine?;
    let resource = match lookup {
        Ok(Some(resource)) => resource,
        Ok(None) => {
            outcome.notes.extend(
                case.has_vm().then(|| "Azure has no VM or scale set under this machine's providerID.".to_owned()),
            );
            return Some(false);
        }
        Err(cause) => {
            outcome.findings.push(not_checked("Its state in Azure", cause));
            return None;
        }
    };
    let is_older =
        resource.created.zip(machine.created).filter(|(vm, machine)| machine.duration_since(*vm) > CLOCK_SKEW);
    if let Some((created, _)) = is_older.filter(|_| machine.kind.is_single() && !case.has_vm()) {
        let message = format!("Azure holds a VM of this name from {created:.0}, before {} existed.", machine.id);
        outcome.findings.push(Finding::error(Code::VmLeftover, message));
        if let Some((_, code)) = resource.failures.first() {
            let message = format!("That VM failed too, with {}.", code.as_deref().unwrap_or("no code"));
            outcome.findings.push(Finding::warning(Code::NameFailedBefore, message));
        }
        return Some(false);
    }
    outcome.findings.extend(resource.failure_findings());
    if let Some(tag) = &resource.hash_tag {
        apply_hash_tag(tag, case, outcome);
    }
    Some(true)
}

/// The tag travels in the same request as the data, so it stands for what was submitted.
fn apply_hash_tag(tag: &str, case: &Case, outcome: &mut Outcome) {
    let empty = Payload::new("");
    let known = case.payload().into_iter().chain([&empty]).find(|payload| payload.capz_hash() == tag);
    if known.is_some() || outcome.hops.submitted.is_none() {
        let seen = known.map(|payload| Observation::from(payload.fingerprint())).unwrap_or_default();
        outcome.hops.submitted = Some(Observation { base64_sha256: Some(tag.to_owned()), ..seen });
    }
    match known {
        None => outcome.notes.push("The scale set was last sent other bytes than the Secret holds now. That is normal: a pool's token rotates, and CAPZ sends the new one only at the next scale-out.".to_owned()),
        Some(sent) if *sent == empty && case.payload() != Some(&empty) => {
            outcome.findings.push(Finding::error(Code::SubmittedEmpty, "The scale set's hash tag is that of empty customData."));
        }
        Some(_) => {}
    }
}
