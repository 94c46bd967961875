//! `/mutate`: adds the gate to a controller's Pod.
//! Whatever goes wrong, the Pod is let through as it is.

mod pod;
mod settings;
mod upstream;

use bootcheck::cluster::pods::NOT_ADDED;
use bootcheck::text::encode_base64;
use bytes::Bytes;
use http::{Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use serde_json::{Value, json};
use settings::Controller;
pub use settings::Settings;

use crate::metrics;
use crate::server::{self, body, plain};

impl Settings {
    /// Repeats the chart's filter, so that the answer is right even where the filter is absent.
    fn patch_for(&self, request: &Value) -> Option<Result<json_patch::Patch, &'static str>> {
        let pod = Some(&request["object"])
            .filter(|it| it["kind"] == "Pod" && request["operation"] == "CREATE")?;
        let is_its_own = |it: &&Controller| {
            request["namespace"] == *it.namespace
                && it
                    .pod_labels
                    .iter()
                    .all(|(key, value)| pod["metadata"]["labels"][key] == *value)
        };
        self.controllers.iter().filter(is_its_own).find_map(|it| {
            let with_gate = pod::with_gate(pod, self, it)?;
            Some(
                pod::obstacle(pod, self, it)
                    .map_or_else(|| Ok(json_patch::diff(pod, &with_gate)), Err),
            )
        })
    }
}

pub async fn answer(settings: Option<&Settings>, body: Incoming) -> Response<Full<Bytes>> {
    let received = match body::read(body).await {
        Ok(received) => received,
        Err(rejection) => return plain(rejection.status, rejection.message),
    };
    let bytes = Some(&received.bytes).filter(|bytes| !body::has_too_many_values(bytes));
    let review: Value = bytes
        .and_then(|bytes| serde_json::from_slice(bytes).ok())
        .unwrap_or_default();
    let request = &review["request"];
    let Some(uid) = request["uid"].as_str() else {
        let rejection = body::rejection(
            StatusCode::BAD_REQUEST,
            "malformed",
            "the body is not an AdmissionReview of a Pod",
        );
        return plain(rejection.status, rejection.message);
    };
    let mut response = json!({"uid": uid, "allowed": true});
    let patch = settings.and_then(|it| it.patch_for(request));
    let obstacle = patch
        .as_ref()
        .and_then(|patch| patch.as_ref().err())
        .copied();
    let patch = patch.and_then(Result::ok);
    if let Some(obstacle) = obstacle {
        response["warnings"] = json!([format!("{NOT_ADDED} {obstacle}")]);
    }
    if request["dryRun"] != true {
        let result = if patch.is_some() { "added" } else { "skipped" };
        metrics::count_injection(result);
        tracing::info!(
            namespace = request["namespace"].as_str(),
            result,
            obstacle,
            "asked for the gate"
        );
    }
    if let Some(patch) = patch {
        response["patchType"] = json!("JSONPatch");
        response["patch"] = json!(encode_base64(patch.to_string().as_bytes()));
    }
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response});
    server::respond(StatusCode::OK, "application/json", review.to_string())
}
