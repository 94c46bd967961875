//! `manifests/gate`, for those who add the gate without the chart.
//! It is made from what the chart injects.

use bootcheck_testbed::process::{free_port, program, scratch};
use bootcheck_testbed::servers::{Server, review_of};
use bootcheck_testbed::{
    Account, ControlPlane, assert_generated, from_base64, repository, to_yaml,
};
use serde_json::{Value, json};

use crate::chart::{assert_restricted, render};

const GENERATED: &str = "# `make accept` writes this file from the chart.\n";
const PATCH_USAGE: &str = "\
# Adds the gate to CAPZ's pod. Apply rbac.yaml first, and name your own image below:
#   kubectl -n capz-system patch deployment capz-controller-manager --patch-file patch.yaml
# While the gate is down, CAPZ cannot reach Azure. unpatch.yaml takes it out again.
";
const UNPATCH_USAGE: &str = "\
# Takes the gate out of CAPZ's pod:
#   kubectl -n capz-system patch deployment capz-controller-manager --patch-file unpatch.yaml
";
const RBAC_USAGE: &str =
    "# The gate runs under CAPZ's ServiceAccount. This is all that it needs.\n";

#[test]
fn generated_files_are_what_the_chart_injects() {
    let chart =
        render(&["--set=gate.enabled=true,image.repository=registry.example.com/bootcheck"]);
    let pod = injected_pod(&chart);
    let patch = json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "capz-controller-manager", "namespace": "capz-system"},
        "spec": {"template": pod},
    });
    let unpatch = json!({"spec": {"template": undoing(&pod)}});
    assert_generated(
        "manifests/gate/patch.yaml",
        &[GENERATED, PATCH_USAGE, &to_yaml(&patch)].concat(),
    );
    assert_generated(
        "manifests/gate/unpatch.yaml",
        &[GENERATED, UNPATCH_USAGE, &to_yaml(&unpatch)].concat(),
    );
    assert_generated(
        "manifests/gate/rbac.yaml",
        &[GENERATED, RBAC_USAGE, &roles(&chart).join("---\n")].concat(),
    );
}

/// What the webhook makes of an empty pod of CAPZ's, which is therefore a patch for the real one.
fn injected_pod(chart: &[Value]) -> Value {
    let containers = chart
        .iter()
        .map(|object| &object["spec"]["template"]["spec"]["containers"][0]);
    let mut args = containers
        .filter_map(|container| container["args"].as_array())
        .flatten()
        .filter_map(Value::as_str);
    let settings = args.find(|arg| arg.starts_with("--inject-gate=")).unwrap();
    let webhook = Server::unregistered_webhook(
        &ControlPlane::shared().kubeconfig(Account::Webhook),
        &[settings],
    );

    let mut pod = json!({
        "kind": "Pod",
        "metadata": {"namespace": "capz-system", "labels": {"control-plane": "capz-controller-manager"}},
        "spec": {"containers": [{"name": "manager"}]},
    });
    let answer = webhook
        .post_to("/mutate", review_of(&pod, true).to_string().as_bytes())
        .json();
    let patch: json_patch::Patch =
        serde_json::from_slice(&from_base64(&answer["response"]["patch"])).unwrap();
    json_patch::patch(&mut pod, &patch).unwrap();

    let not_the_gate_s = json!({
        "kind": null,
        "metadata": {"namespace": null, "labels": {"control-plane": null}},
        "spec": {"imagePullSecrets": null},
    });
    json_patch::merge(&mut pod, &not_the_gate_s);
    pod
}

/// A strategic merge patch that removes all that `pod` adds.
fn undoing(pod: &Value) -> Value {
    let deleting = |list: &Value, key: &str| -> Value {
        let items = list.as_array().unwrap().iter();
        items
            .map(|item| json!({key: item[key], "$patch": "delete"}))
            .collect()
    };
    let clearing = |map: &Value| -> Value {
        map.as_object()
            .unwrap()
            .keys()
            .map(|key| (key.clone(), Value::Null))
            .collect()
    };
    let manager = &pod["spec"]["containers"][0];
    json!({
        "metadata": {
            "labels": clearing(&pod["metadata"]["labels"]),
            "annotations": clearing(&pod["metadata"]["annotations"]),
        },
        "spec": {
            "initContainers": deleting(&pod["spec"]["initContainers"], "name"),
            "containers": [{
                "name": manager["name"],
                "env": deleting(&manager["env"], "name"),
                "volumeMounts": deleting(&manager["volumeMounts"], "mountPath"),
            }],
            "volumes": deleting(&pod["spec"]["volumes"], "name"),
        },
    })
}

/// The gate's role and its binding, under a name that Helm will never ask for.
fn roles(chart: &[Value]) -> Vec<String> {
    let own = chart
        .iter()
        .filter(|object| object["metadata"]["name"] == "bootcheck-injected-gate");
    let renamed = |object: &Value| {
        let mut object = object.clone();
        object["metadata"] = json!({"name": "bootcheck-gate"});
        to_yaml(&object).replace("bootcheck-injected-gate", "bootcheck-gate")
    };
    own.map(renamed).collect()
}

#[test]
fn the_gate_s_patch_adds_a_sidecar_that_runs_and_can_be_taken_out() {
    let plane = ControlPlane::shared();
    let labels = json!({"app": "capz"});
    let security = json!({"runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}});
    let manager = json!({"name": "manager", "image": "capz", "env": [{"name": "KEPT", "value": "1"}], "securityContext": security});
    let capz = plane.create(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "capz-controller-manager", "namespace": "capz-system"},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"serviceAccountName": "capz-manager", "containers": [manager]}}},
    }));
    let patch = |file: &str| {
        let file = format!(
            "--patch-file={}",
            repository(&format!("manifests/gate/{file}")).display()
        );
        plane
            .kubectl(
                &[
                    "patch",
                    "deployment",
                    "capz-controller-manager",
                    "-n",
                    "capz-system",
                    &file,
                    "-o",
                    "json",
                ],
                "",
            )
            .json()["spec"]["template"]
            .take()
    };
    let pod = patch("patch.yaml");
    assert_restricted(plane, "capz-system", &pod);
    let sidecar = &pod["spec"]["initContainers"][0];
    let manager = &pod["spec"]["containers"][0];
    assert_eq!(sidecar["restartPolicy"], "Always");
    assert!(
        !manager.to_string().contains("bootcheck-state"),
        "CAPZ must not mount the CA's key"
    );

    let root = scratch("");
    let [port, metrics_port] = [free_port(), free_port()];
    let here = |text: &Value| {
        let text = text
            .as_str()
            .unwrap()
            .replace("0.0.0.0:9446", &format!("127.0.0.1:{metrics_port}"))
            .replace(":3129", &format!(":{port}"));
        text.replace("/etc/", &format!("{}etc/", root.display()))
            .replace("/var/", &format!("{}var/", root.display()))
    };
    let _gate = Server::run(
        program("bootcheck-webhook").args(sidecar["args"].as_array().unwrap().iter().map(here)),
        port,
        metrics_port,
    );
    let variable = |name: &str| {
        here(
            &manager["env"]
                .as_array()
                .unwrap()
                .iter()
                .find(|variable| variable["name"] == name)
                .unwrap()["value"],
        )
    };
    assert_eq!(variable("HTTPS_PROXY"), format!("http://127.0.0.1:{port}"));
    let folders = variable("SSL_CERT_DIR");
    let ca =
        std::fs::read_to_string(format!("{}/ca.crt", folders.split(':').next().unwrap())).unwrap();
    assert!(ca.starts_with("-----BEGIN CERTIFICATE-----"));
    assert_eq!(patch("unpatch.yaml"), capz["spec"]["template"]);
}
