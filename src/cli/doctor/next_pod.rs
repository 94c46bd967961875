//! A dry run of a controller's next Pod.
//! A gate that cannot start would stop the controller, so this comes before a restart.

use serde_json::{Value, json};

use super::check::Outcome;
use super::installation::{Installation, container_of, flag, is_rolling_out};
use super::parts::TO_REPORT;
use crate::cluster::api::ApiError;
use crate::cluster::pods::{NOT_ADDED, gate_of};
use crate::finding::Verdict::{self, Fail, Pass, Warn};
use crate::lenient::{items, text};
use crate::text::listed;

pub struct NextPod {
    /// Null if it was refused.
    pub pod: Value,
    pub verdict: Verdict,
    pub message: String,
    /// False if the new pod might not start.
    pub may_restart: bool,
}

pub fn name_of(object: &Value) -> String {
    format!(
        "{}/{}",
        text(&object["metadata"]["namespace"]),
        text(&object["metadata"]["name"])
    )
}

pub async fn next_pod(
    installation: &Installation<'_>,
    namespace: &str,
    deployment: &Value,
) -> Result<NextPod, ApiError> {
    let template = &deployment["spec"]["template"];
    let metadata = json!({
        "generateName": "bootcheck-doctor-",
        "labels": template["metadata"]["labels"],
        "annotations": template["metadata"]["annotations"],
    });
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]});
    let path = format!("/api/v1/namespaces/{namespace}/pods?dryRun=All");
    let opening = format!("A dry run of a pod of {}", name_of(deployment));

    let (pod, warnings) = match installation.api.request(&path, Some(&pod)).await {
        Ok(answer) => answer,
        // Our own lack of permission is no fault of the pod's.
        Err(ApiError::Refused { status, message })
            if status.is_client_error() && !message.contains("cannot create resource") =>
        {
            let mut message = format!("{opening} is refused: {message}.");
            if message.contains("restartPolicy") {
                message += " Workload identity's webhook must be 1.3.0 or later.";
            }
            return Ok(NextPod {
                pod: Value::Null,
                verdict: Fail,
                message,
                may_restart: false,
            });
        }
        Err(error) => return Err(error),
    };
    let obstacle = warnings
        .iter()
        .find_map(|warning| warning.split_once(NOT_ADDED));
    let (verdict, what) = if let Some((_, obstacle)) = obstacle {
        let obstacle = obstacle.trim_end_matches('"');
        (Fail, format!("comes back with no gate, because{obstacle}"))
    } else if let Some(gate) = gate_of(template) {
        let mode = flag(gate, "--mode").unwrap_or("enforce");
        let what = format!(
            "keeps the gate that was patched in by hand, in {mode} mode, whatever the chart says."
        );
        (Warn, what)
    } else {
        fault_of(installation, namespace, &pod).await?
    };
    let webhook = installation.webhook()?.unwrap_or_default();
    let may_not_pull = gate_of(template).is_none() && gate_lacks_pull_secret(&webhook, namespace);
    Ok(NextPod {
        pod,
        verdict,
        message: format!("{opening} {what}"),
        may_restart: verdict != Fail && !may_not_pull,
    })
}

fn uses_gate(container: &Value) -> bool {
    let proxy = items(&container["env"])
        .filter(|it| it["name"] == "HTTPS_PROXY")
        .last();
    proxy.is_some_and(|it| text(&it["value"]).starts_with("http://127.0.0.1:"))
}

async fn fault_of(installation: &Installation<'_>, namespace: &str, pod: &Value) -> Outcome {
    let fail = |what: &str| Ok((Fail, what.to_owned()));
    if gate_of(pod).is_none_or(|gate| gate["restartPolicy"] != "Always") {
        return fail(
            "comes back with no gate. Look at the webhook's pods, and at the container's name in gate.controllers.",
        );
    }
    let pull_secrets: Vec<_> = items(&pod["spec"]["imagePullSecrets"])
        .map(|it| text(&it["name"]))
        .collect();
    for name in &pull_secrets {
        let path = format!("/api/v1/namespaces/{namespace}/secrets/{name}");
        if installation.get(&path).await?.is_none() {
            return fail(&format!(
                "names the pull secret {name}, which {namespace} lacks. Create it there."
            ));
        }
    }
    if !items(&pod["spec"]["containers"]).any(uses_gate) {
        return fail(
            "has the gate, but another webhook has replaced the controller's HTTPS_PROXY.",
        );
    }
    let webhook = installation.webhook()?.unwrap_or_default();
    if is_rolling_out(&webhook) {
        return fail("may get earlier settings, because the webhook's rollout is unfinished.");
    }
    if gate_lacks_pull_secret(&webhook, namespace) {
        // The controller's own may serve.
        let verdict = if pull_secrets.is_empty() { Fail } else { Warn };
        let what = "has no pull secret for the gate, though the webhook's image needs one. \
            Set pullSecrets in gate.controllers.";
        return Ok((verdict, what.to_owned()));
    }
    let account = text(&pod["spec"]["serviceAccountName"]);
    let checked = &installation.checked_namespace;
    let lacking = installation
        .lacking((namespace, account), checked, &TO_REPORT)
        .await?;
    if !lacking.is_empty() {
        let lacking = listed(&lacking);
        let what = format!(
            "has the gate, but {account} may not {lacking}. Set serviceAccount in gate.controllers."
        );
        return Ok((Warn, what));
    }
    Ok((Pass, "comes back valid, with the gate.".to_owned()))
}

/// The gate has the webhook's image, so it needs a pull secret if the webhook has one.
fn gate_lacks_pull_secret(webhook: &Value, namespace: &str) -> bool {
    let needs_one = webhook["spec"]["template"]["spec"]["imagePullSecrets"]
        .get(0)
        .is_some();
    let settings = flag(container_of(webhook), "--inject-gate").unwrap_or_default();
    let settings: Value = serde_json::from_str(settings).unwrap_or_default();
    let brings_one =
        |it: &Value| it["namespace"] == namespace && it["pullSecrets"].get(0).is_some();
    needs_one && !items(&settings["controllers"]).any(brings_one)
}
