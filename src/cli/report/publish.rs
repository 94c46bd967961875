//! `audit --publish`: one openreports.io Report in each namespace.

use std::collections::BTreeMap;

use anyhow::Context;
use http::StatusCode;
use jiff::Timestamp;
use kube::api::{ApiResource, DynamicObject};
use serde_json::{Value, json};

use crate::cluster::api::{Api, ApiError, Query};
use crate::diagnose::Assessment;
use crate::finding::Verdict;
use crate::model::{CLUSTER_LABEL, kind};

const NAME: &str = "bootcheck";
/// Keeps a Report near 200 kB, far below what etcd takes.
const MAX_RESULTS: usize = 200;

pub async fn publish(
    api: &Api,
    namespace: Option<&str>,
    cluster: Option<&str>,
    assessments: &[Assessment],
) -> anyhow::Result<()> {
    let resource = api
        .resource(kind::REPORT)
        .await?
        .ok_or(ApiError::NotServed("openreports.io Report"))?;
    let mut namespaces: BTreeMap<String, Vec<&Assessment>> = namespace
        .map(|name| (name.to_owned(), Vec::new()))
        .into_iter()
        .collect();
    // A namespace whose machines are gone must not keep its old failures.
    if cluster.is_none() {
        let ours = Query {
            namespace,
            fields: Some("metadata.name=bootcheck"),
            metadata_only: true,
            ..Query::default()
        };
        api.list(kind::REPORT, ours, |report| {
            drop(namespaces.insert(report.namespace().to_owned(), Vec::new()))
        })
        .await?;
    }
    let (everywhere, placed): (Vec<_>, Vec<_>) = assessments
        .iter()
        .partition(|assessment| assessment.subject.namespace.is_empty());
    for assessment in placed {
        namespaces
            .entry(assessment.subject.namespace.clone())
            .or_default()
            .push(assessment);
    }
    let mut first_failure = Ok(());
    for (namespace, mut assessments) in namespaces {
        assessments.extend(&everywhere);
        let saved = save(
            api,
            &resource,
            &namespace,
            report(&namespace, cluster, &assessments, Timestamp::now()),
        )
        .await;
        first_failure =
            first_failure.and(saved.with_context(|| format!("in namespace {namespace}")));
    }
    first_failure
}

async fn save(
    api: &Api,
    resource: &ApiResource,
    namespace: &str,
    report: Value,
) -> Result<(), ApiError> {
    let reports = api.dynamic::<DynamicObject>(resource, Some(namespace));
    let mut report: DynamicObject =
        serde_json::from_value(report).map_err(|_| ApiError::Malformed)?;
    let mut attempts = 3;
    loop {
        let existing = api.get(kind::REPORT, namespace, NAME).await?;
        report.metadata.resource_version =
            existing.and_then(|object| object.metadata.resource_version);
        attempts -= 1;
        match api.write(&reports, &report).await {
            Err(error) if error.is(StatusCode::CONFLICT) && attempts > 0 => {}
            saved => return saved,
        }
    }
}

fn result_name(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Unknown {
        "error"
    } else {
        verdict.as_str()
    }
}

/// The summary counts every machine. The results list findings, worst first, up to the cap.
fn report(
    namespace: &str,
    cluster: Option<&str>,
    assessments: &[&Assessment],
    now: Timestamp,
) -> Value {
    let mut findings: Vec<_> = assessments
        .iter()
        .flat_map(|assessment| {
            assessment
                .findings()
                .iter()
                .map(|finding| (&assessment.subject, finding))
        })
        .collect();
    findings.sort_by_key(|(_, finding)| finding.verdict());
    let results = findings.iter().take(MAX_RESULTS).map(|(subject, finding)| {
        json!({
            "source": NAME,
            "policy": "bootstrap-data",
            "rule": finding.code(),
            "result": result_name(finding.verdict()),
            "severity": if finding.is_error() { "high" } else { "low" },
            "scored": true,
            "timestamp": {"seconds": now.as_second(), "nanos": 0},
            "resources": [subject],
            "message": finding.message(),
            "properties": {"remedy": finding.remedy},
        })
    });
    let mut report = json!({
        "apiVersion": "openreports.io/v1alpha1",
        "kind": "Report",
        "metadata": {
            "name": NAME,
            "namespace": namespace,
            "labels": {"app.kubernetes.io/managed-by": NAME},
            "annotations": {"bootcheck.dev/omitted-results": findings.len().saturating_sub(MAX_RESULTS).to_string()},
        },
        "source": NAME,
        "summary": {"skip": 0},
        "results": results.collect::<Vec<_>>(),
    });
    for verdict in [
        Verdict::Pass,
        Verdict::Warn,
        Verdict::Fail,
        Verdict::Unknown,
    ] {
        report["summary"][result_name(verdict)] = json!(
            assessments
                .iter()
                .filter(|assessment| assessment.verdict() == verdict)
                .count()
        );
    }
    if let Some(cluster) = cluster {
        report["scopeSelector"] = json!({"matchLabels": {CLUSTER_LABEL: cluster}});
    }
    report
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Identity;
    use crate::rules::payload::{empty, near_limit};

    #[test]
    fn the_cap_drops_warnings_before_errors_and_the_summary_counts_all() {
        let assessment = |finding| {
            Assessment::new(
                Identity::named("Machine", "m"),
                Default::default(),
                vec![finding],
            )
        };
        let mut assessments = vec![assessment(near_limit::RULE.warning("", "")); 250];
        assessments.push(assessment(empty::RULE.error("", "")));
        let report = report(
            "default",
            None,
            &assessments.iter().collect::<Vec<_>>(),
            Timestamp::UNIX_EPOCH,
        );
        assert_eq!(report["results"].as_array().unwrap().len(), 200);
        assert_eq!(report["results"][0]["rule"], "empty");
        assert_eq!(
            report["summary"],
            json!({"pass": 0, "warn": 250, "fail": 1, "error": 0, "skip": 0})
        );
        assert_eq!(
            report["metadata"]["annotations"]["bootcheck.dev/omitted-results"],
            "51"
        );
    }
}
