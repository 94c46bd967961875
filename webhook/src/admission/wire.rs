//! AdmissionReview on the wire. No I/O.

use bootcheck::cluster::Object;
use bootcheck::finding::Finding;
use serde::Deserialize;
use serde_json::json;

use crate::decision::Decision;

#[derive(Deserialize)]
struct Review<R> {
    request: R,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub uid: String,
    #[serde(default)]
    pub operation: String,
    pub namespace: Option<String>,
    pub sub_resource: Option<String>,
    pub dry_run: Option<bool>,
    pub object: Option<Object>,
    pub old_object: Option<Object>,
}

impl Request {
    pub fn parse(body: &[u8]) -> Option<Self> {
        let mut request = serde_json::from_slice::<Review<Self>>(body).ok()?.request;
        for object in [&mut request.object, &mut request.old_object].into_iter().flatten() {
            if object.metadata.namespace.is_empty() {
                object.metadata.namespace = request.namespace.clone().unwrap_or_default();
            }
        }
        Some(request)
    }
}

/// Lets a review be answered even when its objects cannot be read.
pub fn uid_of(body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct OnlyUid {
        uid: String,
    }
    Some(serde_json::from_slice::<Review<OnlyUid>>(body).ok()?.request.uid)
}

pub fn answer(uid: &str, decision: Decision, findings: &[Finding]) -> String {
    let mut response = json!({"uid": uid, "allowed": decision != Decision::Refused});
    let mut warnings: Vec<_> = findings.iter().filter(|finding| !finding.is_error()).map(Finding::to_string).collect();
    match decision {
        Decision::Refused => {
            response["status"] = json!({"code": 403, "reason": "Forbidden", "message": decision.explain(findings)})
        }
        Decision::WouldRefuse => warnings.insert(0, decision.explain(findings)),
        _ => {}
    }
    if !warnings.is_empty() {
        response["warnings"] = json!(warnings);
    }
    format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{response}}}"#)
}
