//! `audit --tokens`. The API server doubles as the workload cluster.

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::process::{free_port, scratch};
use bootcheck_testbed::rollouts::offers;
use bootcheck_testbed::{Namespace, sha256, to_base64};
use serde_json::{Value, json};

use crate::azure::{audit_azure, list};
use crate::{assert_says, audit, gate_for, guarded, pool, result_of, verdict_of, worker};

fn admin_kubeconfig(namespace: &Namespace) -> Value {
    serde_json::from_slice(&std::fs::read(&namespace.plane.admin_kubeconfig).unwrap()).unwrap()
}

fn store_kubeconfig(namespace: &Namespace, kubeconfig: &Value) {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "demo-kubeconfig", "namespace": namespace.name}, "data": {"value": to_base64(kubeconfig.to_string())}});
    namespace.plane.delete(&secret);
    namespace.plane.create(&secret);
}

#[test]
fn expired_and_missing_tokens_are_found_also_in_what_a_scale_set_was_sent() {
    let namespace = Namespace::new("tokens");
    let azure = Azure::accepting();
    store_kubeconfig(&namespace, &admin_kubeconfig(&namespace));
    for (id, expiry) in [
        ("valid1", "2100-01-01T00:00:00Z"),
        ("lapsed", "2020-01-01T00:00:00Z"),
    ] {
        let metadata = json!({"name": format!("bootstrap-token-{id}"), "namespace": "kube-system"});
        namespace.plane.create(
            &json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"expiration": expiry}}),
        );
    }
    for (name, id) in [
        ("valid", "valid1"),
        ("expired", "lapsed"),
        ("gone", "absent"),
    ] {
        namespace.install(worker(name).with_token(id));
    }
    namespace.give_node(&namespace.install(worker("joined").with_token("lapsed")));
    let gate = gate_for(&namespace, &azure);
    let stale = namespace.install(pool("pool").with_token("lapsed"));
    assert_eq!(
        gate.put(&put_for(&namespace, &stale, "pool", stale.payload()))
            .status,
        200
    );
    gate.server.wait_for_writes();
    namespace
        .write("replace", &stale.with_token("valid1").secret)
        .passed();

    let output = audit(&namespace, &["--tokens"]);
    let expired = "fail: token-expired";
    assert_eq!(
        ["valid", "expired", "gone", "joined", "pool"].map(|name| verdict_of(&output, name)),
        ["pass:", expired, expired, "pass:", expired]
    );
    assert_says(
        result_of(&output, "expired"),
        "Join token lapsed in the payload of Machine tokens/expired expired at 2020-01-01T00:00:00Z.",
    );
    assert_says(result_of(&output, "pool"), "was last sent");
    assert!(!output.stdout.contains("qfhzamm6qsxqtvnk"));
    namespace.give_node(&stale);
    assert_eq!(
        verdict_of(&audit(&namespace, &["--tokens"]), "pool"),
        "warn: token-expired"
    );
}

#[test]
fn without_the_gate_a_scale_set_s_tag_says_which_token_it_was_sent() {
    let (namespace, webhook) = guarded("tokens-tag");
    store_kubeconfig(&namespace, &admin_kubeconfig(&namespace));
    let metadata = json!({"name": "bootstrap-token-newest", "namespace": "kube-system"});
    namespace
        .plane
        .create(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}));
    let first = namespace.install(pool("pool").with_token("erased"));
    webhook.wait_for_writes();
    let rotated = first.with_token("newest");
    namespace.write("replace", &rotated.secret).passed();
    namespace.record("pool", |status| status["tokens"][1]["id"] == "newest");

    for (sent, verdict) in [(&first, "fail: token-expired"), (&rotated, "pass:")] {
        let tags = json!({"capz-custom-data-hash": sha256(to_base64(sent.payload()))});
        let offers = offers(&Value::Null);
        let azure = Azure::start(move |seen| match &seen.path {
            path if !path.contains("/resourceGroups/") => offers(seen),
            path if path.contains("/virtualMachines?") => list(json!([])),
            _ => list(json!([{"name": "pool", "tags": tags, "properties": {}}])),
        });
        let output = audit_azure(&namespace, &azure, &["--tokens"]);
        assert_eq!(verdict_of(&output, "pool"), verdict);
    }
}

#[test]
fn a_kubeconfig_that_is_unsafe_or_leads_nowhere_makes_the_result_unknown() {
    let namespace = Namespace::new("tokens-unsafe");
    namespace.install(worker("node"));
    assert_says(
        result_of(&audit(&namespace, &["--tokens"]), "node"),
        "Secret demo-kubeconfig was not found",
    );
    let trace = scratch("ran");
    let file = bootcheck_testbed::process::scratch_file("file", "text");
    for (pointer, value, cause) in [
        (
            "/users/0/user",
            json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "touch", "args": [trace]}}),
            "it would run a command",
        ),
        (
            "/users/0/user",
            json!({"auth-provider": {"name": "gcp", "config": {"cmd-path": "touch", "cmd-args": trace}}}),
            "it would run a command",
        ),
        (
            "/users/0/user",
            json!({"tokenFile": file}),
            "it would read a local file",
        ),
        (
            "/users/0/user",
            json!({"client-certificate": file, "client-key": file}),
            "it would read a local file",
        ),
        (
            "/clusters/0/cluster",
            json!({"server": "https://127.0.0.1:1", "certificate-authority": file}),
            "it would read a local file",
        ),
        (
            "/clusters/0/cluster/server",
            json!(format!("https://127.0.0.1:{}", free_port())),
            "cannot be reached",
        ),
        ("/users", json!("s3cr3t"), "is not a usable kubeconfig."),
    ] {
        let mut kubeconfig = admin_kubeconfig(&namespace);
        *kubeconfig.pointer_mut(pointer).unwrap() = value;
        store_kubeconfig(&namespace, &kubeconfig);
        let output = audit(&namespace, &["--tokens"]);
        assert_eq!(
            (output.status, verdict_of(&output, "node").as_str()),
            (2, "unknown: not-checked")
        );
        assert_says(output.stdout, cause);
    }
    assert!(!trace.exists());
}
