//! AdmissionReview on the wire. No I/O.

use bootcheck::cluster::Object;
use bootcheck::finding::{Finding, NOT_CHECKED};
use bootcheck::text::counted;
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
        for object in [&mut request.object, &mut request.old_object]
            .into_iter()
            .flatten()
        {
            if object.namespace().is_empty() {
                object.metadata.namespace = request.namespace.clone();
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
    Some(
        serde_json::from_slice::<Review<OnlyUid>>(body)
            .ok()?
            .request
            .uid,
    )
}

pub fn answer(uid: &str, decision: Decision, findings: &[Finding]) -> String {
    let mut response = json!({"uid": uid, "allowed": decision != Decision::Refused});
    let mut warnings = Vec::new();
    match decision {
        Decision::Refused => {
            let message = decision.explain(findings).join(" ");
            response["status"] = json!({"code": 403, "reason": "Forbidden", "message": message});
        }
        Decision::WouldRefuse => warnings = decision.explain(findings),
        _ => {}
    }
    let is_in_refusal =
        |finding: &Finding| decision == Decision::Refused && finding.code() == NOT_CHECKED;
    warnings.extend(
        findings
            .iter()
            .filter(|it| !it.is_error() && !is_in_refusal(it))
            .map(Finding::to_string),
    );
    if !warnings.is_empty() {
        response["warnings"] = json!(within_limit(warnings));
    }
    format!(
        r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{response}}}"#
    )
}

/// Past 4,096 characters in all, the API server cuts every warning to 256,
/// and so loses the remedies.
/// Other webhooks share that limit.
fn within_limit(mut warnings: Vec<String>) -> Vec<String> {
    const LIMIT: usize = 3_500;
    let mut total = 0;
    let fitting = warnings.iter().take_while(|warning| {
        total += warning.chars().count();
        total <= LIMIT
    });
    let left_out = warnings.split_off(fitting.count().max(1)).len();
    if left_out > 0 {
        warnings.push(format!(
            "bootcheck left out {}; `bootcheck check` shows all.",
            counted(left_out, "more warning")
        ));
    }
    warnings
}
