//! A controller's request to create a VM or a scale set.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::profile::VmProfile;
use crate::lenient::{Lenient, Text};
use crate::model::Data;
use crate::model::azure::{ResourceId, VmRequest};
use crate::payload::{Guest, Payload};
use crate::text::decode_base64;

const CAPZ_TAG: &str = "sigs.k8s.io_cluster-api-provider-azure_cluster_";
const OPENSHIFT_TAGS: [&str; 2] = ["kubernetes.io_cluster.", "kubernetes.io-cluster-"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    tags: Lenient<BTreeMap<String, Text>>,
    properties: Properties,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Properties {
    #[serde(flatten)]
    of_vm: VmProfile,
    virtual_machine_profile: Lenient<VmProfile>,
}

/// `None` unless the body carries a VM profile.
/// CAPZ leaves it out when only a scale set's size changes.
pub fn parse(resource: ResourceId, body: &[u8]) -> Option<VmRequest> {
    let Body { tags, properties } = serde_json::from_slice(body).ok()?;
    let profile = if resource.is_scale_set {
        properties.virtual_machine_profile.0
    } else {
        properties.of_vm
    };
    let encoded = profile
        .os_profile
        .as_ref()?
        .custom_data
        .as_ref()
        .and_then(|data| data.as_str());
    let custom_data = profile.custom_data();
    let readable_start = match (&custom_data, encoded) {
        (Data::NotBase64, Some(text)) => {
            decode_base64(&text.as_bytes()[..text.len() / 4 * 4]).map(Payload::new)
        }
        _ => None,
    };
    let owner = |prefix: &str| {
        let mut owned = tags.iter().filter(|(_, value)| value.as_str() == "owned");
        owned
            .find_map(|(tag, _)| tag.strip_prefix(prefix))
            .map(str::to_owned)
    };
    let cluster = owner(CAPZ_TAG);
    let is_openshift = cluster.is_none()
        && OPENSHIFT_TAGS
            .into_iter()
            .any(|prefix| owner(prefix).is_some());
    let guest = match profile.guest() {
        Some(Guest::Windows) if is_openshift => Some(Guest::PowerShell),
        guest => guest,
    };
    // OpenShift leaves out what is empty.
    let custom_data = if is_openshift && custom_data == Data::Missing {
        Data::Bytes(Payload::new(""))
    } else {
        custom_data
    };
    Some(VmRequest {
        resource,
        cluster,
        is_openshift,
        guest,
        custom_data,
        readable_start,
    })
}
