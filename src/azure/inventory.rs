//! What Azure holds for the VMs and scale sets of one resource group.

use std::collections::HashMap;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::errors;
use super::names::ResourceId;
use super::resource_manager::{ArmError, ResourceManager};

const NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub created: Option<Timestamp>,
    /// CAPZ's `capz-custom-data-hash`.
    pub hash_tag: Option<String>,
    /// Each failed VM's name, with its code if Azure gives one.
    pub failures: Vec<(String, Option<String>)>,
    is_flexible: bool,
    scale_set: Option<ResourceId>,
}

impl Resource {
    /// Reads a VM, a scale set or an instance, as Resource Manager or the Azure CLI prints it.
    pub fn parse(value: &Value) -> Self {
        let properties = value.get("properties").unwrap_or(value);
        let view = properties.get("instanceView").unwrap_or(properties);
        let statuses = view["statuses"].as_array().into_iter().flatten().filter_map(|status| status["code"].as_str());
        let failed_status = statuses.filter_map(|code| code.strip_prefix("ProvisioningState/failed")).next();
        let code = failed_status
            .and_then(|rest| rest.split('/').nth(1))
            .filter(|code| code.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let is_failed = failed_status.is_some() || properties["provisioningState"] == "Failed";
        let name = value["name"].as_str().unwrap_or_default().to_owned();
        Self {
            created: properties["timeCreated"].as_str().and_then(|time| time.parse().ok()),
            hash_tag: value["tags"]["capz-custom-data-hash"]
                .as_str()
                .map(str::to_lowercase)
                .filter(|tag| tag.len() == 64 && tag.bytes().all(|byte| byte.is_ascii_hexdigit())),
            failures: Vec::from_iter(is_failed.then(|| (name, code.map(str::to_owned)))),
            is_flexible: properties["orchestrationMode"] == "Flexible",
            scale_set: properties["virtualMachineScaleSet"]["id"].as_str().and_then(ResourceId::parse),
        }
    }

    pub fn failure_findings(&self) -> impl Iterator<Item = crate::finding::Finding> {
        self.failures.iter().take(10).map(|(name, code)| errors::failure(&format!("VM {name}"), code.as_deref()))
    }
}

/// `Ok(None)` is a resource that does not exist.
pub type Lookup = Result<Option<Resource>, ArmError>;

/// Looks up resources of one group: a list for all, and an instance view only where one says more.
pub async fn read_group(arm: &ResourceManager, wanted: Vec<ResourceId>) -> Vec<(ResourceId, Lookup)> {
    let Some(first) = wanted.first() else { return Vec::new() };
    let encoded = |name: &str| utf8_percent_encode(name, NAME).to_string();
    let root = format!(
        "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Compute",
        encoded(&first.subscription),
        encoded(&first.group)
    );
    let list = async |kind: &str| {
        let mut found = HashMap::new();
        let name = |value: &Value| value["name"].as_str().unwrap_or_default().to_lowercase();
        arm.list(&format!("{root}/{kind}"), |value| drop(found.insert(name(value), Resource::parse(value))))
            .await
            .map(|()| found)
    };
    let scale_sets = if wanted.iter().any(|id| id.is_scale_set) {
        list("virtualMachineScaleSets").await
    } else {
        Ok(HashMap::new())
    };
    let has_flexible = scale_sets.as_ref().is_ok_and(|sets| sets.values().any(|set| set.is_flexible));
    let vms = if has_flexible || wanted.iter().any(|id| !id.is_scale_set) {
        list("virtualMachines").await
    } else {
        Ok(HashMap::new())
    };

    let detail = async |id: &ResourceId, mut resource: Resource| {
        if resource.is_flexible {
            // A flexible scale set's instances are ordinary VMs.
            let members = vms.as_ref().map_err(Clone::clone)?.values().filter(|vm| vm.scale_set.as_ref() == Some(id));
            resource.failures.extend(members.flat_map(|vm| vm.failures.clone()));
        } else if id.is_scale_set {
            let (path, mut failures) = (
                format!("{root}/virtualMachineScaleSets/{}/virtualMachines?$expand=instanceView", encoded(&id.name)),
                Vec::new(),
            );
            arm.list(&path, |instance| failures.extend(Resource::parse(instance).failures)).await?;
            resource.failures = if failures.is_empty() { resource.failures } else { failures };
        } else if !resource.failures.is_empty() {
            let vm = arm.get(&format!("{root}/virtualMachines/{}?$expand=instanceView", encoded(&id.name))).await?;
            return Ok(vm.as_ref().map(Resource::parse));
        }
        Ok(Some(resource))
    };
    let (mut lookups, mut hung) = (Vec::new(), false);
    for id in wanted {
        let listed = if id.is_scale_set { &scale_sets } else { &vms };
        let lookup = match listed.as_ref().map(|found| found.get(&id.name).cloned()) {
            // After one request has hung, waiting for each of the others would only stall the audit.
            Ok(Some(resource)) if hung && (id.is_scale_set || !resource.failures.is_empty()) => Err(ArmError::TimedOut),
            Ok(Some(resource)) => detail(&id, resource).await,
            Ok(None) => Ok(None),
            Err(error) => Err(error.clone()),
        };
        hung |= matches!(lookup, Err(ArmError::TimedOut));
        lookups.push((id, lookup));
    }
    lookups
}
