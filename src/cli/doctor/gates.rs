//! The checks of the gate: which controllers lack it, and whether a restart would give them one that starts.

use serde_json::{Value, json};

use super::check::{Check, Outcome};
use super::installation::{Installation, container_of, flag, is_rolling_out};
use super::parts::TO_REPORT;
use crate::cluster::api::ApiError;
use crate::cluster::pods::{self, GATE, NOT_ADDED, gate_of};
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

fn name_of(object: &Value) -> String {
    format!(
        "{}/{}",
        text(&object["metadata"]["namespace"]),
        text(&object["metadata"]["name"])
    )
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
    let (outcome, next) = next_pod(installation, namespace, deployment).await?;
    let running = pods::list(installation.api, Some(namespace), &selector).await?;
    let names = |is_wanted: &dyn Fn(Option<&Value>) -> bool| -> Vec<_> {
        running
            .iter()
            .filter(|pod| is_wanted(gate_of(pod)))
            .map(name_of)
            .collect()
    };
    let is_outdated = |gate: Option<&Value>| {
        gate.zip(gate_of(&next))
            .is_some_and(|(gate, next)| ["image", "args"].iter().any(|key| gate[key] != next[key]))
    };
    let place = shell_word(namespace);
    let name = shell_word(text(&deployment["metadata"]["name"]));
    let remedy = match outcome.0 {
        Fail => "Do not restart it before the dry run passes.".to_owned(),
        // Its operator undoes a rollout restart.
        _ if namespace == "openshift-machine-api" => {
            format!(
                "Restart it: kubectl delete pods -n {place} -l {}",
                shell_word(&selector)
            )
        }
        // The old pod stays until the new one is ready.
        _ => format!("Restart it: kubectl rollout restart deployment -n {place} {name}"),
    };
    let down = running
        .iter()
        .find_map(|pod| Some((name_of(pod), why_gate_is_down(pod)?)));
    let of_running = match (names(&|gate| gate.is_none()), names(&is_outdated)) {
        _ if let Some((pod, why)) = down => (
            Fail,
            format!(
                "The gate of {pod} does not run ({why}), so that pod cannot reach Azure. Describe the pod."
            ),
        ),
        (lacking, _) if !lacking.is_empty() => {
            (Fail, format!("{} has no gate. {remedy}", listed(&lacking)))
        }
        (_, outdated) if !outdated.is_empty() => (
            Warn,
            format!(
                "{} has a gate with earlier settings. {remedy}",
                listed(&outdated)
            ),
        ),
        _ if running.is_empty() => (
            Warn,
            format!("Deployment {} has no pod.", name_of(deployment)),
        ),
        _ => (
            Pass,
            format!("Each pod of {} has the gate.", name_of(deployment)),
        ),
    };
    Ok(vec![
        Check::new("injection", Ok(outcome)),
        Check::new("gate", Ok(of_running)),
    ])
}

fn why_gate_is_down(pod: &Value) -> Option<&str> {
    let state =
        &items(&pod["status"]["initContainerStatuses"]).find(|it| it["name"] == GATE)?["state"];
    Some(text(
        &state.get("waiting").or(state.get("terminated"))?["reason"],
    ))
}

/// What the Deployment's next Pod would be. A gate that cannot start stops the controller, so this is found out first.
async fn next_pod(
    installation: &Installation<'_>,
    namespace: &str,
    deployment: &Value,
) -> Result<((Verdict, String), Value), ApiError> {
    let template = &deployment["spec"]["template"];
    let metadata = json!({"generateName": "bootcheck-doctor-", "labels": template["metadata"]["labels"], "annotations": template["metadata"]["annotations"]});
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});
    let said = |verdict, what: &str| {
        (
            verdict,
            format!("A dry run of a pod of {} {what}", name_of(deployment)),
        )
    };
    let (pod, warnings) = match installation
        .api
        .request(
            &format!("/api/v1/namespaces/{namespace}/pods?dryRun=All"),
            Some(&pod),
        )
        .await
    {
        Ok(answer) => answer,
        // Our own lack of permission is no fault of the pod's.
        Err(ApiError::Refused { status, message })
            if status.is_client_error() && !message.contains("cannot create resource") =>
        {
            let hint = if message.contains("restartPolicy") {
                " Workload identity's webhook must be 1.3.0 or later."
            } else {
                ""
            };
            return Ok((
                said(Fail, &format!("is refused: {message}.{hint}")),
                Value::Null,
            ));
        }
        Err(error) => return Err(error),
    };
    let obstacle = warnings
        .iter()
        .find_map(|warning| Some(warning.split_once(NOT_ADDED)?.1.trim_end_matches('"')));
    let (verdict, what) = match (obstacle, gate_of(template)) {
        (Some(obstacle), _) => (Fail, format!("comes back with no gate, because{obstacle}")),
        (_, Some(gate)) => {
            let mode = flag(gate, "--mode").unwrap_or("enforce");
            (
                Warn,
                format!(
                    "keeps the gate that was patched in by hand, in {mode} mode, whatever the chart says."
                ),
            )
        }
        _ => fault_of(installation, namespace, &pod).await?,
    };
    Ok((said(verdict, &what), pod))
}

fn uses_gate(container: &Value) -> bool {
    let proxy = items(&container["env"])
        .filter(|it| it["name"] == "HTTPS_PROXY")
        .last();
    proxy.is_some_and(|it| text(&it["value"]).starts_with("http://127.0.0.1:"))
}

async fn fault_of(installation: &Installation<'_>, namespace: &str, pod: &Value) -> Outcome {
    if gate_of(pod).is_none_or(|gate| gate["restartPolicy"] != "Always") {
        return Ok((
            Fail,
            "comes back with no gate. Look at the webhook's pods, and at the container's name in gate.controllers."
                .to_owned(),
        ));
    }
    let pull_secrets = items(&pod["spec"]["imagePullSecrets"]).map(|it| text(&it["name"]));
    for name in pull_secrets.clone() {
        if installation
            .get(&format!("/api/v1/namespaces/{namespace}/secrets/{name}"))
            .await?
            .is_none()
        {
            return Ok((
                Fail,
                format!("names the pull secret {name}, which {namespace} lacks. Create it there."),
            ));
        }
    }
    if !items(&pod["spec"]["containers"]).any(uses_gate) {
        return Ok((
            Fail,
            "has the gate, but another webhook has replaced the controller's HTTPS_PROXY."
                .to_owned(),
        ));
    }
    let webhook = installation.webhook()?.unwrap_or_default();
    if is_rolling_out(&webhook) {
        return Ok((
            Fail,
            "may get earlier settings, because the webhook's rollout is unfinished.".to_owned(),
        ));
    }
    let settings: Value =
        serde_json::from_str(flag(container_of(&webhook), "--inject-gate").unwrap_or_default())
            .unwrap_or_default();
    let brings_pull_secret =
        |it: &Value| it["namespace"] == namespace && it["pullSecrets"].get(0).is_some();
    let needs_pull_secret = webhook["spec"]["template"]["spec"]["imagePullSecrets"]
        .get(0)
        .is_some();
    if needs_pull_secret && !items(&settings["controllers"]).any(brings_pull_secret) {
        // The controller's own may serve.
        return Ok((
            if pull_secrets.count() == 0 { Fail } else { Warn },
            "has no pull secret for the gate, though the webhook's image needs one. Set pullSecrets in gate.controllers.".to_owned(),
        ));
    }
    let account = (namespace, text(&pod["spec"]["serviceAccountName"]));
    let lacking = installation
        .lacking(account, &installation.checked_namespace, &TO_REPORT)
        .await?;
    Ok(if lacking.is_empty() {
        (Pass, "comes back valid, with the gate.".to_owned())
    } else {
        (
            Warn,
            format!(
                "has the gate, but {} may not {}. Set serviceAccount in gate.controllers.",
                account.1,
                listed(&lacking)
            ),
        )
    })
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
    let lacking: Vec<_> = others
        .iter()
        .filter(|pod| gate_of(pod).is_none())
        .map(name_of)
        .collect();
    Ok(if !lacking.is_empty() {
        let remedy = "Set gate.enabled, and name its namespace in gate.controllers.";
        Some((
            Warn,
            format!(
                "{} has no gate, so what it submits is not seen. {remedy}",
                listed(&lacking)
            ),
        ))
    } else if others.is_empty() {
        named.is_empty().then(|| {
            (
                Warn,
                "It is off, and no controller's pod was found.".to_owned(),
            )
        })
    } else {
        Some((
            Pass,
            format!(
                "{} has a gate that the chart does not manage.",
                listed(&others.iter().map(name_of).collect::<Vec<_>>())
            ),
        ))
    })
}
