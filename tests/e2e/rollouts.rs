//! Rollouts at `kubectl apply`, in the audit and at the monitor.

use bootcheck_testbed::azure::{Answer, Azure};
use bootcheck_testbed::pki::CA;
use bootcheck_testbed::rollouts::{cluster_with, offers};
use bootcheck_testbed::servers::Server;
use bootcheck_testbed::{ControlPlane, Namespace, eventually};
use serde_json::{Value, json};

use crate::azure::audit_azure;
use crate::{assert_says, audit, result_of, verdict_of};

/// 1.30 removed it.
const OLD_FLAG: &str = "azure-container-registry-config";

fn cluster(name: &str, changes: &Value) -> Namespace<'static> {
    let namespace = Namespace::without_cluster(ControlPlane::shared(), name);
    namespace.create_cluster(changes);
    namespace
}

/// A config's patch that gives the kubelet one flag.
fn flag(name: &str, value: &str) -> Value {
    let flags = json!([{"name": name, "value": value}]);
    json!({"joinConfiguration": {"nodeRegistration": {"kubeletExtraArgs": flags}}})
}

/// Both rollouts on 1.29, with a flag that keeps them from 1.30.
fn on_1_29() -> Value {
    let config = flag(OLD_FLAG, "/etc/kubernetes/azure.json");
    json!({
        "controlPlane": {"version": "v1.29.4", "kubeadmConfigSpec": config},
        "machine": {"version": "v1.29.4"},
        "config": config,
    })
}

fn create_secret(namespace: &Namespace, name: &str, values: Value) {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values});
    namespace.plane.create(&namespace.adopt(secret));
}

#[test]
fn a_doomed_upgrade_of_a_control_plane_is_refused_until_it_is_mended_or_annotated() {
    let namespace = cluster("rollout-upgrade", &on_1_29());
    let _webhook = Server::webhook(&namespace, &[]);
    let control_plane = namespace.changed("control-plane", &on_1_29());
    let mut upgrade = json!({"spec": {"version": "v1.30.3"}});
    assert_says(
        namespace
            .patch(&control_plane, &upgrade)
            .refused("flag-removed"),
        "spec.kubeadmConfigSpec.joinConfiguration.nodeRegistration.kubeletExtraArgs",
    );
    let scale = json!({"spec": {"replicas": 3}});
    namespace.patch(&control_plane, &scale).passed();

    upgrade["metadata"] = json!({"annotations": {"bootcheck.dev/ignore": "flag-removed"}});
    namespace.patch(&control_plane, &upgrade).succeeded();
    let mended =
        json!({"metadata": {"annotations": null}, "spec": {"kubeadmConfigSpec": flag("v", "2")}});
    namespace.patch(&control_plane, &mended).passed();
}

#[test]
fn a_template_in_use_is_refused_only_for_a_new_error_that_it_has_in_every_version() {
    let old_fault = json!({"config": {"preKubeadmCommands": ["echo don't"]}});
    let namespace = cluster("rollout-template", &old_fault);
    let _webhook = Server::webhook(&namespace, &[]);
    let template = namespace.changed("worker-config", &old_fault);
    let edit =
        |spec: Value| namespace.patch(&template, &json!({"spec": {"template": {"spec": spec}}}));
    edit(flag("v", "2")).warned(&["[kubeadm-unreached]"]);
    edit(json!({"preKubeadmCommands": ["true"]})).passed();
    assert_says(
        edit(flag("max-pods", "many")).refused("setting-invalid"),
        "kubeletExtraArgs",
    );
    // The deployment's version may be set back next.
    edit(flag(OLD_FLAG, "/etc/kubernetes/azure.json")).warned(&["[flag-removed]"]);

    let mut unused = namespace.changed(
        "worker-config",
        &json!({"config": flag("max-pods", "many")}),
    );
    unused["metadata"]["name"] = json!("unused");
    namespace
        .write("create", &unused)
        .warned(&["[setting-invalid]"]);
}

#[test]
fn a_change_that_is_sound_as_a_whole_passes_in_any_order_and_in_a_dry_run() {
    let namespace = cluster("rollout-order", &on_1_29());
    let _webhook = Server::webhook(&namespace, &[]);
    // Each half of this upgrade is wrong without the other: 1.29 lacks the gate, and 1.34 the flag.
    // The sound cluster is on 1.34.
    let config = flag("feature-gates", "ImageVolume=true");
    let upgraded = json!({"controlPlane": {"kubeadmConfigSpec": config}, "config": config});
    let names = ["control-plane", "worker-config", "workers"];
    let apply = |index: usize, changes: &Value, dry_run: &str| {
        let object = namespace.changed(names[index], changes).to_string();
        let args = ["patch", "-f", "-", "--type=merge", "-p", &object, dry_run];
        namespace.kubectl(&args, &object).succeeded();
    };
    for order in [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ] {
        for changes in [&upgraded, &on_1_29()] {
            for index in order {
                apply(index, changes, "--dry-run=server");
                apply(index, changes, "--dry-run=none");
            }
        }
    }
}

#[test]
fn a_new_cluster_passes_in_either_order_and_draws_no_warning_for_what_is_not_there_yet() {
    let namespace = Namespace::without_cluster(ControlPlane::shared(), "rollout-new");
    let _webhook = Server::webhook(&namespace, &[]);
    let objects = cluster_with(&Value::Null)
        .into_iter()
        .map(|object| namespace.adopt(object));
    let objects: Vec<_> = objects.collect();
    for object in &objects {
        namespace.write("create --dry-run=server", object).passed();
    }
    for object in objects.iter().rev() {
        namespace.write("create", object).passed();
    }
}

#[test]
fn a_fault_between_objects_is_a_warning_at_apply_an_error_in_the_audit_and_an_event() {
    let changes = json!({"config": {
        "files": [{"path": "/etc/a", "contentFrom": {"secret": {"name": "extra", "key": "b"}}}],
        "joinConfiguration": {"discovery": {"bootstrapToken": {"caCertHashes": [format!("sha256:{}", "0".repeat(64))]}}},
    }});
    let namespace = cluster("rollout-between", &changes);
    create_secret(
        &namespace,
        "demo-ca",
        json!({"tls.crt": CA.pem(), "tls.key": "the-ca-s-key"}),
    );
    create_secret(&namespace, "extra", json!({"a": "a-private-value"}));
    let webhook = Server::webhook(&namespace, &[]);
    let deployment = namespace.changed("workers", &changes);
    let moved = namespace.patch(
        &deployment,
        &json!({"spec": {"template": {"spec": {"failureDomain": "1"}}}}),
    );
    moved.warned(&["[ca-mismatch]", "[source-missing]"]);

    let output = audit(&namespace, &[]);
    assert_eq!(
        verdict_of(&output, "workers"),
        "fail: ca-mismatch source-missing"
    );
    assert_eq!(verdict_of(&output, "control-plane"), "pass:");
    assert_eq!(
        result_of(&output, "workers")["notRead"],
        json!(["workload-cluster", "azure"])
    );

    let monitor = Server::monitor(&namespace, None, &[]);
    let is_it = |event: &Value| event["reason"] == "RolloutAtRisk";
    let event = eventually("the event", || namespace.events().into_iter().find(is_it));
    assert_eq!(event["involvedObject"]["name"], "workers");
    assert_says(&event["message"], "[ca-mismatch]");
    for text in [
        moved.stderr,
        output.stdout,
        event.to_string(),
        webhook.process.log(),
        monitor.process.log(),
    ] {
        assert!(!text.contains("the-ca-s-key") && !text.contains("a-private-value"));
    }
}

#[test]
fn the_audit_asks_azure_each_thing_once_and_counts_only_machines_that_are_still_to_come() {
    let namespace = cluster("rollout-azure", &Value::Null);
    let azure = Azure::start(offers(&json!({"family": {"currentValue": 95}})));
    let output = audit_azure(&namespace, &azure, &[]);
    assert_eq!(verdict_of(&output, "workers"), "fail: quota-short");
    assert_eq!(verdict_of(&output, "control-plane"), "pass:");
    let reads = |part: &str| {
        azure
            .seen()
            .iter()
            .filter(|seen| seen.path.contains(part))
            .count()
    };
    assert_eq!([reads("/skus?"), reads("/usages?")], [2, 1]);

    let deployment = namespace.changed("workers", &Value::Null);
    namespace
        .plane
        .set_status(&deployment, json!({"replicas": 3}));
    assert_eq!(
        verdict_of(&audit_azure(&namespace, &azure, &[]), "workers"),
        "pass:"
    );

    let denying =
        Azure::start(|_| Answer::json(403, json!({"error": {"code": "AuthorizationFailed"}})));
    let output = audit_azure(&namespace, &denying, &[]);
    assert!(
        verdict_of(&output, "workers").starts_with("unknown: not-checked"),
        "{output:?}"
    );
    assert_says(result_of(&output, "workers"), "403 AuthorizationFailed");
}

#[test]
fn the_audit_reads_what_a_join_needs_in_the_workload_cluster() {
    let namespace = cluster("rollout-workload", &Value::Null);
    let kubeconfig = std::fs::read_to_string(&namespace.plane.admin_kubeconfig).unwrap();
    create_secret(&namespace, "demo-kubeconfig", json!({"value": kubeconfig}));
    let control_plane = namespace.changed("control-plane", &Value::Null);
    namespace.plane.set_status(
        &control_plane,
        json!({"initialization": {"controlPlaneInitialized": true}}),
    );
    assert_eq!(verdict_of(&audit(&namespace, &[]), "workers"), "pass:");
    let output = audit(&namespace, &["--tokens"]);
    assert_eq!(verdict_of(&output, "workers"), "warn: cluster-unjoinable");
    assert_says(result_of(&output, "workers"), "kube-public/cluster-info");

    namespace.plane.create(&json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "kubeadm-config", "namespace": "kube-system"},
        "data": {"ClusterConfiguration": "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n"},
    }));
    let deployment = namespace.changed("workers", &Value::Null);
    namespace.plane.patch(
        &deployment,
        json!({"spec": {"template": {"spec": {"version": "v1.30.3"}}}}),
    );
    let output = audit(&namespace, &["--tokens"]);
    assert!(
        verdict_of(&output, "workers").starts_with("fail: cluster-unjoinable"),
        "{output:?}"
    );
    assert_says(result_of(&output, "workers"), "kubeadm 1.30 cannot read");
}
