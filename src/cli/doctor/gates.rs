//! The checks of the gate: which controllers lack it,
//! and whether those that have it are up to date.

use std::collections::BTreeSet;

use serde_json::Value;

use super::check::Check;
use super::fix::Fix;
use super::installation::Installation;
use super::next_pod::{name_of, next_pod};
use crate::cluster::api::ApiError;
use crate::cluster::connect::ClusterArgs;
use crate::cluster::pods::{self, GATE, gate_of};
use crate::finding::Verdict::{self, Fail, Pass, Warn};
use crate::lenient::{items, text};
use crate::text::{listed, shell_word};

/// The chart's default.
const CAPZ: &str = "capz-system";
const OPENSHIFT: &str = "openshift-machine-api";
/// The chart puts it on the webhook's Deployment, also while the gate is off.
const GATE_NAMESPACES: &str = "bootcheck.dev/gate-namespaces";
/// Of CAPZ's pods and OpenShift's, wherever they run.
const CONTROLLERS: [&str; 2] = [
    "control-plane=capz-controller-manager",
    "api=clusterapi,k8s-app=controller",
];

pub async fn check(installation: &Installation<'_>, connection: &ClusterArgs) -> Vec<Check> {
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
        match of_controller(installation, connection, namespace, labels).await {
            Ok(found) => checks.extend(found),
            Err(error) => checks.push(Check::new("gate", Err(error))),
        }
    }
    match elsewhere(installation, &namespaces).await {
        Ok(found) => checks.extend(found),
        Err(error) => checks.push(Check::new("gate", Err(error))),
    }
    checks
}

async fn of_controller(
    installation: &Installation<'_>,
    connection: &ClusterArgs,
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
        return Ok(vec![gate(Fail, message)]);
    };
    let next = next_pod(installation, namespace, deployment).await?;
    let running = pods::list(installation.api, Some(namespace), &selector).await?;
    let restart = next.may_restart.then(|| {
        let args = how_to_restart(namespace, deployment, &selector);
        format!("kubectl {args}{}", connection.kubectl_flags())
    });
    let of_running = of_running_pods(&running, &next.pod, &name_of(deployment), restart);
    Ok(vec![
        Check::new("injection", Ok((next.verdict, next.message))),
        of_running,
    ])
}

/// As arguments of kubectl.
fn how_to_restart(namespace: &str, deployment: &Value, selector: &str) -> String {
    let place = shell_word(namespace);
    // OpenShift's operator undoes a rollout restart.
    if namespace == OPENSHIFT {
        return format!("delete pods -n {place} -l {}", shell_word(selector));
    }
    let name = shell_word(text(&deployment["metadata"]["name"]));
    format!("rollout restart deployment -n {place} {name}")
}

fn gate(verdict: Verdict, message: String) -> Check {
    Check::new("gate", Ok((verdict, message)))
}

/// `restart` is `None` while a restart would do harm.
fn of_running_pods(
    running: &[Value],
    next: &Value,
    deployment: &str,
    restart: Option<String>,
) -> Check {
    if let Some(check) = running.iter().find_map(of_stopped_gate) {
        return check;
    }
    // The summary has only one command for all controllers, so each check names its own.
    let remedy = match &restart {
        Some(command) => format!("Restart it: {command}"),
        None => "Do not restart it before the dry run passes.".to_owned(),
    };
    let fix = restart.map(Fix::Command);
    let lacking = names_of(running, |pod| gate_of(pod).is_none());
    if !lacking.is_empty() {
        return gate(Fail, format!("{lacking} has no gate. {remedy}")).fixed_by(fix);
    }
    let outdated = names_of(running, |pod| has_other_gate(pod, next));
    if !outdated.is_empty() {
        let message = format!("{outdated} has a gate with earlier settings. {remedy}");
        return gate(Warn, message).fixed_by(fix);
    }
    if running.is_empty() {
        return gate(Warn, format!("Deployment {deployment} has no pod."));
    }
    gate(Pass, format!("Each pod of {deployment} has the gate."))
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

fn of_stopped_gate(pod: &Value) -> Option<Check> {
    let state =
        &items(&pod["status"]["initContainerStatuses"]).find(|it| it["name"] == GATE)?["state"];
    let why = text(&state.get("waiting").or(state.get("terminated"))?["reason"]);
    let pod = name_of(pod);
    let message = format!(
        "The gate of {pod} does not run ({why}), so that pod cannot reach Azure. Describe the pod."
    );
    Some(gate(Fail, message))
}

/// The controllers in the namespaces that the chart does not name.
async fn elsewhere(
    installation: &Installation<'_>,
    named: &[&str],
) -> Result<Option<Check>, ApiError> {
    let mut others = Vec::new();
    for labels in CONTROLLERS {
        others.extend(pods::list(installation.api, None, labels).await?);
    }
    others.retain(|pod| !named.contains(&text(&pod["metadata"]["namespace"])));
    if let Some(check) = others.iter().find_map(of_stopped_gate) {
        return Ok(Some(check));
    }
    let lacking = names_of(&others, |pod| gate_of(pod).is_none());
    if !lacking.is_empty() {
        let remedy = "Set gate.enabled, and name its namespace in gate.controllers.";
        let message = format!("{lacking} has no gate, so what it submits is not seen. {remedy}");
        // Only the command needs the Deployment. The gap is known without it.
        let webhook = installation.webhook().ok().flatten().unwrap_or_default();
        let in_values = webhook["metadata"]["annotations"][GATE_NAMESPACES].as_str();
        let is_off = named.is_empty();
        let fix = in_values
            .filter(|_| is_off)
            .and_then(|in_values| turn_on(&others, in_values));
        return Ok(Some(gate(Warn, message).fixed_by(fix)));
    }
    if !others.is_empty() {
        let all = names_of(&others, |_| true);
        return Ok(Some(gate(
            Pass,
            format!("{all} has a gate that the chart does not manage."),
        )));
    }
    let message = "It is off, and no controller's pod was found.";
    Ok(named.is_empty().then(|| gate(Warn, message.to_owned())))
}

/// The values that give the gate to those of these pods that lack it.
/// `in_values` are the namespaces in `gate.controllers`, with commas between them.
fn turn_on(pods: &[Value], in_values: &str) -> Option<Fix> {
    let lacking = pods.iter().filter(|pod| gate_of(pod).is_none());
    let namespaces: BTreeSet<_> = lacking
        .map(|pod| text(&pod["metadata"]["namespace"]))
        .collect();
    let mut values = "gate.enabled=true".to_owned();
    // `--set` replaces a whole list, which would lose what the user has in it.
    if !in_values.is_empty() {
        let has_all = namespaces.is_subset(&in_values.split(',').collect());
        return has_all.then_some(Fix::Set(values));
    }
    if namespaces == BTreeSet::from([CAPZ]) {
        return Some(Fix::Set(values));
    }
    for (index, namespace) in namespaces.into_iter().enumerate() {
        values += &format!(",gate.controllers[{index}].namespace={namespace}");
    }
    Some(Fix::Set(values))
}
