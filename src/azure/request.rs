//! CAPZ's request to create a VM or a scale set.

use serde_json::Value;

use super::names::ResourceId;
use crate::cluster::{Data, guest_of};
use crate::payload::{Guest, Payload};
use crate::text::decode_base64;

const CLUSTER_TAG: &str = "sigs.k8s.io_cluster-api-provider-azure_cluster_";

pub struct VmRequest {
    pub resource: ResourceId,
    pub cluster: Option<String>,
    pub guest: Option<Guest>,
    pub custom_data: Data,
    /// The whole groups of base64 that is cut, from which the cut can still be recognised.
    pub readable_start: Option<Payload>,
}

impl VmRequest {
    /// `None` unless the body carries a VM profile. CAPZ leaves it out when only a scale set's size changes.
    pub fn parse(resource: ResourceId, body: &[u8]) -> Option<Self> {
        let body: Value = serde_json::from_slice(body).ok()?;
        let properties = &body["properties"];
        let profile = if resource.is_scale_set { &properties["virtualMachineProfile"] } else { properties };
        let encoded = profile["osProfile"].as_object()?.get("customData").filter(|data| !data.is_null());
        let custom_data = Data::from_base64(encoded);
        let start = encoded.and_then(Value::as_str).filter(|_| custom_data == Data::NotBase64).map(str::as_bytes);
        let mut tags = body["tags"].as_object().into_iter().flatten();
        Some(Self {
            resource,
            cluster: tags
                .find_map(|(tag, value)| Some(tag.strip_prefix(CLUSTER_TAG).filter(|_| value == "owned")?.to_owned())),
            guest: guest_of_profile(profile),
            custom_data,
            readable_start: start.and_then(|text| decode_base64(&text[..text.len() / 4 * 4])).map(Payload::new),
        })
    }
}

pub fn guest_of_profile(profile: &Value) -> Option<Guest> {
    // OpenShift has Windows run the data as a script at the first logon.
    if profile["osProfile"]["windowsConfiguration"]["additionalUnattendContent"].to_string().contains("CustomData.bin")
    {
        return Some(Guest::PowerShell);
    }
    let configures = |key: &str| profile["osProfile"][key].is_object();
    guest_of(&profile["storageProfile"]["osDisk"])
        .or(configures("windowsConfiguration").then_some(Guest::Windows))
        .or(configures("linuxConfiguration").then_some(Guest::Linux))
}
