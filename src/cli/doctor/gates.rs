//! The checks of the gate: which controllers lack it,
//! and whether those that have it are up to date.

use serde_json::Value;

use super::check::Check;
use super::installation::Installation;
use super::next_pod::{name_of, next_pod};
use crate::cluster::api::ApiError;
use crate::cluster::pods::{self, GATE, gate_of};
use crate::finding::Verdict::{self, Fail, Pass, Warn};
use crate::lenient::{items, text};
use crate::text::{listed, shell_word};

/// Of CAPZ's pods and OpenShift's, wherever they run.
const CONTROLLERS: [&str; 2] = [
    "control-plane=capz-controller-manager",
    "api=clusterapi,k8s-app=controller",
];

pub async fn check(installation: &Installation<'_>) -> Vec<Check> {
    let injections = match installation.injections().await {
        Ok(injections) => injections,
        Err(error) => return vec![Check::new("gate", Err(error))],
    };
    let mut checks = Vec::new();
    let mut namespaces = Vec::new();
    for injection in &injections {
        let namespace =
            text(&injection["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"]);
        let labels = &injection["objectSelector"]["matchLabels"];
        namespaces.push(namespace);
        match of_controller(installation, namespace, labels).await {
            Ok(found) => checks.extend(found),
            Err(error) => checks.push(Check::new("gate", Err(error))),
        }
    }
    checks.extend(
        elsewhere(installation, &namespaces)
            .await
            .transpose()
            .map(|outcome| Check::new("gate", outcome)),
    );
    checks
}

async fn of_controller(
    installation: &Installation<'_>,
    namespace: &str,
    labels: &Value,
) -> Result<Vec<Check>, ApiError> {
    let labels = labels.as_object().into_iter().flatten();
    let deployments = installation
        .get(&format!("/apis/apps/v1/namespaces/{namespace}/deployments"))
        .await?
        .unwrap_or_default();
    let is_its_own = |it: &&Value| {
        labels
            .clone()
            .all(|(key, value)| it["spec"]["template"]["metadata"]["labels"][key] == *value)
    };
    let selector = labels
        .clone()
        .map(|(key, value)| format!("{key}={}", text(value)))
        .collect::<Vec<_>>()
        .join(",");
    let Some(deployment) = items(&deployments["items"]).find(is_its_own) else {
        let message = format!(
            "No Deployment in {namespace} makes pods with the labels {selector}. Correct gate.controllers."
        );
        return Ok(vec![Check::new("gate", Ok((Fail, message)))]);
    };
    let next = next_pod(installation, namespace, deployment).await?;
    let running = pods::list(installation.api, Some(namespace), &selector).await?;
    let remedy = match next.verdict {
        Fail => "Do not restart it before the dry run passes.".to_owned(),
        _ => how_to_restart(namespace, deployment, &selector),
    };
    let of_running = of_running_pods(&running, &next.pod, &name_of(deployment), &remedy);
    Ok(vec![
        Check::new("injection", Ok((next.verdict, next.message))),
        Check::new("gate", Ok(of_running)),
    ])
}

fn how_to_restart(namespace: &str, deployment: &Value, selector: &str) -> String {
    let place = shell_word(namespace);
    // OpenShift's operator undoes a rollout restart.
    if namespace == "openshift-machine-api" {
        return format!(
            "Restart it: kubectl delete pods -n {place} -l {}",
            shell_word(selector)
        );
    }
    let name = shell_word(text(&deployment["metadata"]["name"]));
    format!("Restart it: kubectl rollout restart deployment -n {place} {name}")
}

fn of_running_pods(
    running: &[Value],
    next: &Value,
    deployment: &str,
    remedy: &str,
) -> (Verdict, String) {
    for pod in running {
        if let Some(why) = why_gate_is_down(pod) {
            let pod = name_of(pod);
            let message = format!(
                "The gate of {pod} does not run ({why}), so that pod cannot reach Azure. Describe the pod."
            );
            return (Fail, message);
        }
    }
    let lacking = names_of(running, |pod| gate_of(pod).is_none());
    if !lacking.is_empty() {
        return (Fail, format!("{lacking} has no gate. {remedy}"));
    }
    let outdated = names_of(running, |pod| has_other_gate(pod, next));
    if !outdated.is_empty() {
        return (
            Warn,
            format!("{outdated} has a gate with earlier settings. {remedy}"),
        );
    }
    if running.is_empty() {
        return (Warn, format!("Deployment {deployment} has no pod."));
    }
    (Pass, format!("Each pod of {deployment} has the gate."))
}

/// As a list in a sentence.
fn names_of(pods: &[Value], is_wanted: impl Fn(&Value) -> bool) -> String {
    let names: Vec<_> = pods
        .iter()
        .filter(|pod| is_wanted(pod))
        .map(name_of)
        .collect();
    listed(&names)
}

fn has_other_gate(pod: &Value, next: &Value) -> bool {
    let gates = gate_of(pod).zip(gate_of(next));
    gates.is_some_and(|(own, next)| own["image"] != next["image"] || own["args"] != next["args"])
}

fn why_gate_is_down(pod: &Value) -> Option<&str> {
    let state =
        &items(&pod["status"]["initContainerStatuses"]).find(|it| it["name"] == GATE)?["state"];
    Some(text(
        &state.get("waiting").or(state.get("terminated"))?["reason"],
    ))
}

/// The controllers in the namespaces that the chart does not name.
async fn elsewhere(
    installation: &Installation<'_>,
    named: &[&str],
) -> Result<Option<(Verdict, String)>, ApiError> {
    let mut others = Vec::new();
    for labels in CONTROLLERS {
        others.extend(pods::list(installation.api, None, labels).await?);
    }
    others.retain(|pod| !named.contains(&text(&pod["metadata"]["namespace"])));
    let lacking = names_of(&others, |pod| gate_of(pod).is_none());
    if !lacking.is_empty() {
        let remedy = "Set gate.enabled, and name its namespace in gate.controllers.";
        let message = format!("{lacking} has no gate, so what it submits is not seen. {remedy}");
        return Ok(Some((Warn, message)));
    }
    if !others.is_empty() {
        let all = names_of(&others, |_| true);
        return Ok(Some((
            Pass,
            format!("{all} has a gate that the chart does not manage."),
        )));
    }
    let message = "It is off, and no controller's pod was found.";
    Ok(named.is_empty().then(|| (Warn, message.to_owned())))
}
