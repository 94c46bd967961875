//! The pods of the controllers that talk to Azure, and whether they have the gate.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::api::{Api, ApiError};
use crate::lenient::items;

/// The name of its container, whether it was injected or patched in by hand.
pub const GATE: &str = "bootcheck-gate";
/// Begins the warning on a Pod that is left without it.
pub const NOT_ADDED: &str = "bootcheck's gate is not added, because";

pub fn gate_of(pod: &Value) -> Option<&Value> {
    items(&pod["spec"]["initContainers"]).find(|container| container["name"] == GATE)
}

/// Those that run or are going to.
pub async fn list(
    api: &Api,
    namespace: Option<&str>,
    labels: &str,
) -> Result<Vec<Value>, ApiError> {
    let place = namespace
        .map(|namespace| format!("/namespaces/{namespace}"))
        .unwrap_or_default();
    let path = format!(
        "/api/v1{place}/pods?labelSelector={}",
        utf8_percent_encode(labels, NON_ALPHANUMERIC)
    );
    let is_live = |pod: &&Value| {
        pod["metadata"]["deletionTimestamp"].is_null()
            && !["Succeeded", "Failed"]
                .iter()
                .any(|it| pod["status"]["phase"] == *it)
    };
    Ok(items(&api.request(&path, None).await?.0["items"])
        .filter(is_live)
        .cloned()
        .collect())
}
