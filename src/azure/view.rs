//! A VM, a scale set or an instance, as Resource Manager or the Azure CLI prints it.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::lenient::{Lenient, List, Text};
use crate::model::azure::{Reason, Resource, ResourceId, VmFailure};

/// Resource Manager nests most fields under `properties`, and the CLI does not.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct View {
    pub name: Text,
    tags: Lenient<Tags>,
    properties: Option<Box<View>>,
    instance_view: Option<Box<View>>,
    statuses: List<Status>,
    provisioning_state: Text,
    time_created: Lenient<Option<Timestamp>>,
    orchestration_mode: Text,
    virtual_machine_scale_set: Lenient<Link>,
    os_profile: Option<IgnoredAny>,
    hardware_profile: Option<IgnoredAny>,
    vm_id: Option<IgnoredAny>,
    virtual_machine_profile: Option<IgnoredAny>,
    #[serde(deserialize_with = "is_present")]
    user_data: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tags {
    #[serde(rename = "capz-custom-data-hash")]
    hash: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Link {
    id: Text,
}

fn is_present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(deserializer).map(|_| true)
}

impl View {
    fn properties(&self) -> &Self {
        self.properties.as_deref().unwrap_or(self)
    }

    /// Whether it has a field that only such a resource has.
    pub fn is_vm(&self) -> bool {
        let it = self.properties();
        let fields = [
            it.os_profile,
            it.hardware_profile,
            it.vm_id,
            it.virtual_machine_profile,
        ];
        fields.iter().any(Option::is_some) || it.instance_view.is_some() || it.user_data
    }

    pub fn is_flexible(&self) -> bool {
        *self.properties().orchestration_mode == "Flexible"
    }

    pub fn scale_set(&self) -> Option<ResourceId> {
        ResourceId::parse(&self.properties().virtual_machine_scale_set.id)
    }

    pub fn failure(&self) -> Option<VmFailure> {
        let properties = self.properties();
        let statuses = properties
            .instance_view
            .as_deref()
            .unwrap_or(properties)
            .statuses
            .iter();
        let failed = statuses
            .filter_map(|status| status.code.strip_prefix("ProvisioningState/failed"))
            .next();
        if failed.is_none() && *properties.provisioning_state != "Failed" {
            return None;
        }
        let code = failed
            .and_then(|rest| rest.split('/').nth(1))
            .filter(|code| super::errors::has_form_of_code(code));
        Some(VmFailure {
            vm: self.name.owned(),
            reason: code.map_or(Reason::State, |code| Reason::Code(code.to_owned())),
        })
    }

    pub fn resource(&self) -> Resource {
        let tag = self.tags.hash.to_lowercase();
        Resource {
            created: *self.properties().time_created,
            hash_tag: (tag.len() == 64 && hex::decode(&tag).is_ok()).then_some(tag),
            failures: Vec::from_iter(self.failure()),
        }
    }
}
