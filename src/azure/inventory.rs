//! What Azure holds for the VMs and scale sets of a fleet.

use std::collections::{HashMap, HashSet};

use futures_util::{StreamExt, stream};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::resource_manager::{ArmError, ResourceManager};
use super::view::View;
use crate::analysis::AzureLookup;
use crate::model::azure::{Resource, ResourceId, VmFailure};
use crate::model::{Fleet, MachineKind};

const NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// Well within Resource Manager's read budget.
const GROUPS_AT_ONCE: usize = 4;

/// For each machine, by its index in the fleet.
pub async fn look_up(
    arm: &ResourceManager,
    fleet: &Fleet,
    default_subscription: Option<&str>,
) -> HashMap<usize, AzureLookup> {
    // An OpenShift Machine names its subscription only once it has a VM, but its siblings share it.
    let mut of_siblings = HashMap::new();
    for (_, machine) in &fleet.machines {
        if let Some(id) = machine.progress.provider_id.as_deref().and_then(ResourceId::parse) {
            of_siblings.insert((&machine.id.namespace, &machine.cluster), id.subscription);
        }
    }
    let (mut lookups, mut ids) = (HashMap::new(), Vec::new());
    for (index, (origin, machine)) in fleet.machines.iter().enumerate() {
        if machine.kind == MachineKind::OpenShiftMachineSet {
            continue;
        }
        let facts = fleet.facts(*origin, machine);
        let subscription = of_siblings.get(&(&machine.id.namespace, &machine.cluster)).map(String::as_str);
        let cloud = facts.azure_cluster.and_then(|cluster| cluster.environment.as_deref());
        if let Some(cloud) = cloud.filter(|cloud| *cloud != arm.cloud.environment()) {
            lookups.insert(index, Err(format!("its cluster is in {cloud}; set --azure-cloud")));
        } else if let Some(id) = facts.azure_id(subscription.or(default_subscription)) {
            ids.push((index, id));
        } else {
            lookups.insert(index, Err("its subscription or resource group is not known".to_owned()));
        }
    }
    let mut groups: HashMap<_, HashSet<ResourceId>> = HashMap::new();
    for (_, id) in &ids {
        groups.entry((&id.subscription, &id.group)).or_default().insert(id.clone());
    }
    let reads = stream::iter(groups.into_values()).map(|wanted| read_group(arm, Vec::from_iter(wanted)));
    let found: HashMap<_, _> = reads.buffer_unordered(GROUPS_AT_ONCE).flat_map(stream::iter).collect().await;
    let lookup = |id: &ResourceId| Some(found.get(id)?.clone().map_err(|error| error.to_string()));
    lookups.extend(ids.iter().filter_map(|(index, id)| Some((*index, lookup(id)?))));
    lookups
}

/// Looks up resources of one group: a list for all, and an instance view only where one says more.
async fn read_group(
    arm: &ResourceManager,
    wanted: Vec<ResourceId>,
) -> Vec<(ResourceId, Result<Option<Resource>, ArmError>)> {
    let Some(first) = wanted.first() else { return Vec::new() };
    let encoded = |name: &str| utf8_percent_encode(name, NAME).to_string();
    let root = format!(
        "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Compute",
        encoded(&first.subscription),
        encoded(&first.group)
    );
    let list = async |kind: &str, is_needed: bool| {
        let mut found = HashMap::new();
        if is_needed {
            arm.list(&format!("{root}/{kind}"), |view| drop(found.insert(view.name.to_lowercase(), view))).await?;
        }
        Ok::<_, ArmError>(found)
    };
    let scale_sets = list("virtualMachineScaleSets", wanted.iter().any(|id| id.is_scale_set)).await;
    let has_flexible = scale_sets.as_ref().is_ok_and(|sets| sets.values().any(View::is_flexible));
    let vms = list("virtualMachines", has_flexible || wanted.iter().any(|id| !id.is_scale_set)).await;

    let detail = async |id: &ResourceId, view: &View| {
        let mut resource = view.resource();
        if view.is_flexible() {
            // A flexible scale set's instances are ordinary VMs.
            let members = vms.as_ref().map_err(Clone::clone)?.values().filter(|vm| vm.scale_set().as_ref() == Some(id));
            resource.failures.extend(members.filter_map(View::failure));
        } else if id.is_scale_set {
            let path =
                format!("{root}/virtualMachineScaleSets/{}/virtualMachines?$expand=instanceView", encoded(&id.name));
            let mut failures: Vec<VmFailure> = Vec::new();
            arm.list(&path, |instance| failures.extend(instance.failure())).await?;
            if !failures.is_empty() {
                resource.failures = failures;
            }
        } else if !resource.failures.is_empty() {
            let vm = arm.get(&format!("{root}/virtualMachines/{}?$expand=instanceView", encoded(&id.name))).await?;
            return Ok(vm.as_ref().map(View::resource));
        }
        Ok(Some(resource))
    };
    let (mut lookups, mut hung) = (Vec::new(), false);
    for id in wanted {
        let listed = if id.is_scale_set { &scale_sets } else { &vms };
        let lookup = match listed.as_ref().map(|found| found.get(&id.name)) {
            // After one request has hung, waiting for each of the others would only stall the audit.
            Ok(Some(view)) if hung && (id.is_scale_set || view.failure().is_some()) => Err(ArmError::TimedOut),
            Ok(Some(view)) => detail(&id, view).await,
            Ok(None) => Ok(None),
            Err(error) => Err(error.clone()),
        };
        hung |= matches!(lookup, Err(ArmError::TimedOut));
        lookups.push((id, lookup));
    }
    lookups
}
