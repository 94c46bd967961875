//! `audit --azure` against a stand-in that pages, throttles, denies and hangs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bootcheck_testbed::azure::{ACCESS_TOKEN, Answer, Azure, Seen};
use bootcheck_testbed::process::{run, scratch_file};
use bootcheck_testbed::rollouts::offers;
use bootcheck_testbed::{Fixture, Namespace, Output, sha256, to_base64};
use serde_json::{Value, json};

use crate::{assert_says, pool, result_of, verdict_of, worker};

const CLIENT: [(&str, &str); 2] = [("AZURE_TENANT_ID", "tenant"), ("AZURE_CLIENT_ID", "client")];

pub fn audit_azure(namespace: &Namespace, azure: &Azure, args: &[&str]) -> Output {
    let mut command = namespace.command(
        &[
            &[
                "audit",
                "-o",
                "json",
                "--azure",
                "--azure-auth=client-secret",
            ],
            args,
        ]
        .concat(),
    );
    run(
        azure
            .intercept(&mut command)
            .envs(CLIENT)
            .env("AZURE_CLIENT_SECRET", "hunter2"),
        "",
    )
}

pub fn list(items: Value) -> Answer {
    Answer::json(200, json!({"value": items}))
}

pub fn vm(name: &str, created: &str, failure: Option<&str>) -> Value {
    let status = failure.map_or("ProvisioningState/succeeded".to_owned(), |code| {
        format!("ProvisioningState/failed/{code}")
    });
    let state = if failure.is_some() {
        "Failed"
    } else {
        "Succeeded"
    };
    json!({"name": name, "properties": {"timeCreated": created, "provisioningState": state, "instanceView": {"statuses": [{"code": status}]}}})
}

/// A list shows that a VM failed, but not why.
pub fn listed(mut vm: Value) -> Value {
    vm["properties"]["instanceView"].take();
    vm
}

const LATER: &str = "2100-01-01T00:00:00Z";

#[test]
fn it_follows_pages_waits_when_throttled_and_only_reads() {
    let namespace = Namespace::new("azure-pages");
    for name in ["fine", "failed", "leftover"] {
        namespace.install(worker(name));
    }
    let failed = vm("failed", LATER, Some("OSProvisioningTimedOut"));
    let throttled = AtomicBool::new(false);
    let azure = Azure::start(move |seen| match &seen.path {
        path if path.contains("/failed?$expand=instanceView") => Answer::json(200, failed.clone()),
        path if !path.contains("page=2") => Answer::json(
            200,
            json!({"value": [vm("fine", LATER, None)], "nextLink": format!("https://management.azure.com:443{path}&page=2")}),
        ),
        _ if !throttled.swap(true, Ordering::Relaxed) => Answer::Reply {
            status: 429,
            headers: vec![("retry-after", "2".into())],
            body: String::new(),
        },
        _ => list(json!([
            listed(failed.clone()),
            vm("leftover", "2020-01-01T00:00:00Z", None)
        ])),
    });
    let output = audit_azure(&namespace, &azure, &[]);
    assert_eq!(
        ["fine", "failed", "leftover"].map(|name| verdict_of(&output, name)),
        ["pass:", "fail: provisioning-failed", "fail: vm-leftover"]
    );
    assert_says(result_of(&output, "failed"), "OSProvisioningTimedOut");
    assert_eq!(
        result_of(&output, "leftover")["cause"]["code"],
        "leftover-vm"
    );

    let reads: Vec<_> = azure
        .seen()
        .into_iter()
        .filter(|seen| seen.host.starts_with("management"))
        .collect();
    assert!(reads.iter().all(|seen| seen.method == "GET"
        && seen.headers["authorization"] == format!("Bearer {ACCESS_TOKEN}")));
    assert_eq!(reads.len(), 4);
    assert!(
        reads[2].at - reads[1].at >= Duration::from_secs(2),
        "Retry-After was not honoured"
    );
}

#[test]
fn a_subscription_that_denies_hangs_or_misleads_is_unknown_and_the_rest_completes() {
    let namespace = Namespace::new("azure-faults");
    namespace.install(worker("sound"));
    namespace.install(Fixture::load("broken/empty"));
    let elsewhere = |_: &Seen| {
        Answer::json(
            200,
            json!({"value": [], "nextLink": "https://management.chinacloudapi.cn/steal"}),
        )
    };
    type Script = fn(&Seen) -> Answer;
    let scripts: [(Script, &str); 6] = [
        (
            |_| Answer::json(403, json!({"error": {"code": "AuthorizationFailed"}})),
            "403 AuthorizationFailed",
        ),
        (
            |_| Answer::json(404, json!({"error": {"code": "SubscriptionNotFound"}})),
            "404 SubscriptionNotFound",
        ),
        (
            |_| Answer::Reply {
                status: 429,
                headers: vec![("retry-after", "3600".into())],
                body: String::new(),
            },
            "Azure answered 429",
        ),
        (
            |_| Answer::Reply {
                status: 200,
                headers: Vec::new(),
                body: "<html>".into(),
            },
            "is not JSON",
        ),
        (|_| Answer::Hang, "did not answer in time"),
        (elsewhere, "links to another host"),
    ];
    for (script, cause) in scripts {
        let azure = Azure::start(script);
        let output = audit_azure(&namespace, &azure, &["--request-timeout=5s"]);
        assert_eq!(
            [verdict_of(&output, "sound"), verdict_of(&output, "empty")],
            ["unknown: not-checked", "fail: empty not-checked"]
        );
        assert_says(result_of(&output, "sound"), cause);
        assert!(
            azure.seen().iter().all(|seen| !seen.host.contains("china"))
                && !output.stdout.contains("hunter2")
        );
    }
}

#[test]
fn a_scale_set_s_tag_is_its_submitted_hop_and_may_lag() {
    let namespace = Namespace::new("azure-tags");
    let [current, lagging, _] =
        ["current", "lagging", "emptied"].map(|name| namespace.install(pool(name)));
    let set = |name: &str, sent: &[u8]| json!({"name": name, "tags": {"capz-custom-data-hash": sha256(to_base64(sent))}, "properties": {}});
    let sets = json!([
        set("current", &current.payload()),
        set("lagging", &lagging.with_token("oldest").payload()),
        set("emptied", b"")
    ]);
    let offers = offers(&Value::Null);
    let azure = Azure::start(move |seen| match &seen.path {
        path if !path.contains("/resourceGroups/") => offers(seen),
        path if path.contains("/emptied/virtualMachines") => list(json!([vm(
            "emptied_0",
            LATER,
            Some("OSProvisioningClientError")
        )])),
        path if path.contains("/virtualMachines?") => list(json!([])),
        _ => list(sets.clone()),
    });
    let output = audit_azure(&namespace, &azure, &[]);
    assert_eq!(
        ["current", "lagging", "emptied"].map(|name| verdict_of(&output, name)),
        [
            "pass:",
            "pass:",
            "fail: submitted-empty provisioning-failed"
        ]
    );
    assert_eq!(
        result_of(&output, "current")["hops"]["submitted"]["sha256"],
        sha256(current.payload())
    );
    let lagging = result_of(&output, "lagging");
    assert_eq!(lagging["hops"]["submitted"]["sha256"], Value::Null);
    assert_says(&lagging["notes"], "rotat");
}

#[test]
fn each_credential_is_chosen_explicitly_and_works_in_a_sovereign_cloud() {
    let namespace = Namespace::new("azure-auth");
    namespace.install(worker("node"));
    let azure_cluster = json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureCluster", "metadata": {"name": "demo", "namespace": "azure-auth"}});
    namespace.plane.patch(
        &azure_cluster,
        json!({"spec": {"azureEnvironment": "AzureUSGovernmentCloud"}}),
    );
    let answer =
        json!({"accessToken": ACCESS_TOKEN, "expires_on": 4102444800u64, "tokenType": "Bearer"});
    let az = std::path::PathBuf::from(scratch_file("az", format!("#!/bin/sh\necho '{answer}'\n")));
    std::fs::set_permissions(&az, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();

    for (method, signs_in_at) in [
        ("client-secret", "login.microsoftonline.us"),
        ("workload-identity", "login.microsoftonline.us"),
        ("managed-identity", "127.0.0.1"),
        ("cli", "management.usgov"),
    ] {
        let azure = Azure::start(|_| list(json!([])));
        let mut command = namespace.command(&[
            "audit",
            "-o",
            "json",
            "--azure",
            "--azure-cloud=usgovernment",
            "--azure-auth",
            method,
        ]);
        azure
            .intercept(&mut command)
            .envs(CLIENT)
            .env("AZURE_CLIENT_SECRET", "hunter2")
            .env(
                "AZURE_FEDERATED_TOKEN_FILE",
                scratch_file("token", "federated"),
            );
        // With these two, a managed identity asks the stand-in and not the metadata address.
        command
            .env(
                "IDENTITY_ENDPOINT",
                format!("http://127.0.0.1:{}/identity", azure.port),
            )
            .env("IDENTITY_HEADER", "header");
        let output = run(
            command.env(
                "PATH",
                format!("{}:/usr/bin:/bin", az.parent().unwrap().display()),
            ),
            "",
        );
        assert_eq!(verdict_of(&output, "node"), "pass:", "{method}: {output:?}");
        let seen = azure.seen();
        assert!(seen[0].host.starts_with(signs_in_at), "{method}: {seen:?}");
        assert_eq!(
            (
                seen.last().unwrap().host.as_str(),
                seen.last().unwrap().headers["authorization"]
                    .to_str()
                    .unwrap()
            ),
            (
                "management.usgovcloudapi.net",
                &*format!("Bearer {ACCESS_TOKEN}")
            )
        );
    }
    let azure = Azure::accepting();
    assert_says(
        result_of(&audit_azure(&namespace, &azure, &[]), "node"),
        "set --azure-cloud",
    );
    assert!(azure.seen().is_empty());
}

#[test]
fn a_sign_in_that_meets_a_network_error_is_tried_again() {
    let namespace = Namespace::new("azure-flaky");
    let azure = Azure::start(|_| list(json!([])));
    namespace.install(worker("node"));
    azure.drop_connections(2);
    assert_eq!(
        verdict_of(&audit_azure(&namespace, &azure, &[]), "node"),
        "pass:"
    );
    azure.drop_connections(usize::MAX);
    assert_says(
        result_of(&audit_azure(&namespace, &azure, &[]), "node"),
        "signing in to Azure failed",
    );
}
