//! The webhook, the gate, the API server and Azure each failing.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bootcheck_testbed::azure::{Answer, Azure, put_for};
use bootcheck_testbed::client::Client;
use bootcheck_testbed::pki::{Authority, CA};
use bootcheck_testbed::servers::{Server, register};
use bootcheck_testbed::{Account, Fixture, Namespace, Relay, eventually, sha256};
use serde_json::json;

use crate::{
    assert_gate_refused, assert_says, audit, gate_for, pool, result_of, verdict_of, worker,
};

#[test]
fn with_the_webhook_slow_or_down_machines_are_created_and_the_audit_flags_the_bad_ones() {
    let namespace = Namespace::new("webhook-out");
    let webhook = Server::unregistered_webhook(&namespace.plane.kubeconfig(Account::Webhook), &[]);
    register(&namespace, webhook.port, |rule| {
        rule["timeoutSeconds"] = json!(1)
    });
    webhook.process.signal("STOP");
    namespace.install(worker("while-slow").cut_at(900));
    drop(webhook);
    namespace.install(worker("while-down").cut_at(0));
    namespace.install(worker("sound"));
    let output = audit(&namespace, &[]);
    assert_eq!(
        ["while-slow", "while-down", "sound"].map(|name| verdict_of(&output, name)),
        ["fail: truncated", "fail: empty", "pass:"]
    );
}

#[test]
fn two_replicas_fail_no_request_through_a_certificate_change_and_a_rolling_restart() {
    let namespace = Namespace::new("rolling");
    let plane = namespace.plane;
    let files = CA.issue(&[]).files();
    let kubeconfig = plane.kubeconfig(Account::Webhook);
    let start = || Server::webhook_with_files(&kubeconfig, &files, &["--shutdown-delay=2s"]);
    let mut replicas = [start(), start()];
    let service = Relay::to(&[replicas[0].port, replicas[1].port]);
    register(&namespace, service.port, |rule| {
        (rule["failurePolicy"], rule["timeoutSeconds"]) = (json!("Fail"), json!(30))
    });
    let is_done = AtomicBool::new(false);
    let rounds = AtomicUsize::new(0);
    let load = |lane: usize| {
        let mut last = Vec::new();
        for round in (0..400).take_while(|_| !is_done.load(Ordering::Relaxed)) {
            let fixture = namespace
                .install(pool(&format!("pool-{lane}-{round}")))
                .with_token("second");
            plane.patch(&fixture.secret, json!({"data": fixture.secret["data"]}));
            assert_says(
                plane
                    .try_patch(
                        &fixture.secret,
                        "?dryRun=All",
                        &json!({"data": {"value": ""}}),
                    )
                    .body,
                "[empty]",
            );
            last.push(fixture);
            rounds.fetch_add(1, Ordering::Relaxed);
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        last
    };
    let after_more_load = || {
        let wanted = rounds.load(Ordering::Relaxed) + 4;
        eventually("more load", || {
            (rounds.load(Ordering::Relaxed) >= wanted).then_some(())
        });
    };
    let written: Vec<Fixture> = std::thread::scope(|scope| {
        let lanes = [0, 1, 2].map(|lane| scope.spawn(move || load(lane)));
        after_more_load();
        // The certificate lands before its key, so for a while the two do not fit.
        let renewed = CA.issue_until(&[], 2200);
        std::fs::write(&files.0, &renewed.certificate).unwrap();
        eventually("a failed reload", || {
            (replicas[0].metric("certificate_reload_failures_total", "") > 0.0).then_some(())
        });
        assert_eq!(
            Client::default()
                .send(
                    "GET",
                    &format!("https://localhost:{}/", replicas[0].port),
                    &[],
                    b""
                )
                .status,
            404
        );
        std::fs::write(&files.1, &renewed.key).unwrap();
        eventually("a reload", || {
            replicas
                .iter()
                .all(|it| it.metric("certificate_expiry_timestamp_seconds", "") == 7_258_118_400.0)
                .then_some(())
        });
        for index in [0, 1] {
            let mut old = std::mem::replace(&mut replicas[index], start());
            old.process.signal("TERM");
            eventually("an unready replica", || {
                (old.status_of("/readyz") != Some(200)).then_some(())
            });
            service.route(&[replicas[0].port, replicas[1].port]);
            assert!(old.process.wait().success());
            after_more_load();
        }
        is_done.store(true, Ordering::Relaxed);
        lanes
            .into_iter()
            .flat_map(|lane| lane.join().unwrap())
            .collect()
    });
    replicas.iter().for_each(Server::wait_for_writes);
    let hashes: Vec<_> = namespace
        .records()
        .iter()
        .map(|record| record["status"]["admitted"]["sha256"].clone())
        .collect();
    assert_eq!(
        hashes,
        vec![json!(sha256(written[0].payload())); written.len()]
    );
}

#[test]
fn a_record_lost_to_a_kill_reads_as_not_observed() {
    let namespace = Namespace::new("killed");
    let network = Relay::to(&[bootcheck_testbed::ControlPlane::shared().port]);
    let webhook = Server::unregistered_webhook(
        &namespace
            .plane
            .kubeconfig_through(Account::Webhook, network.port),
        &[],
    );
    register(&namespace, webhook.port, |_| ());
    let fixture = namespace.prepare(worker("node"));
    // With the lookups cached, the review passes while the record cannot be written.
    namespace
        .write("create --dry-run=server", &fixture.secret)
        .passed();
    network.stall();
    namespace.write("create", &fixture.secret).passed();
    assert_eq!(webhook.metric("pending_writes", ""), 1.0);
    drop(webhook);
    let output = audit(&namespace, &[]);
    assert_eq!(
        (
            verdict_of(&output, "node").as_str(),
            &result_of(&output, "node")["hops"]["admitted"]
        ),
        ("pass:", &json!(null))
    );
}

#[test]
fn the_gate_passes_azure_s_answers_unchanged_and_works_on_after_a_restart() {
    let answers = [
        (
            409,
            "x-ms-error-code",
            "OperationNotAllowed",
            r#"{ "error": {"code":"OperationNotAllowed"} }"#,
        ),
        (429, "retry-after", "17", "{}"),
        (503, "x-ms-request-id", "1", "<html>"),
        (
            201,
            "azure-asyncoperation",
            "https://management.azure.com/operations/1?api-version=2024-03-01",
            r#"{"properties": {}}"#,
        ),
        (
            202,
            "location",
            "https://management.azure.com/operations/1?monitor=true",
            "",
        ),
    ];
    let namespace = Namespace::new("gate-faults");
    let turn = AtomicUsize::new(0);
    let azure = Azure::start(move |_| {
        let (status, name, value, body) =
            answers[turn.fetch_add(1, Ordering::Relaxed) / 2 % answers.len()];
        Answer::Reply {
            status,
            headers: vec![(name, value.into())],
            body: body.into(),
        }
    });
    let mut gate = gate_for(&namespace, &azure);
    let fixture = namespace.install(worker("node"));
    let request = put_for(&namespace, &fixture, "node", fixture.payload());
    let ca = gate.ca();
    for (status, name, value, body) in answers {
        for reply in [
            gate.put(&request),
            gate.capz.send("GET", answers[3].2, &[], b""),
        ] {
            assert_eq!(
                (
                    reply.status,
                    reply.headers[name].to_str().unwrap(),
                    reply.body.as_str()
                ),
                (status, value, body)
            );
        }
    }
    gate.restart();
    assert_eq!((gate.ca(), gate.put(&request).status), (ca, 409));
    assert_gate_refused(
        &gate.put(&put_for(&namespace, &fixture, "node", b"")),
        "submitted-empty",
    );
}

#[test]
fn with_a_client_ca_only_the_named_client_is_answered() {
    let kubeconfig = bootcheck_testbed::ControlPlane::shared().kubeconfig(Account::Webhook);
    let clients = Authority::default();
    let ca = bootcheck_testbed::process::scratch_file("ca.crt", clients.pem());
    let webhook = Server::unregistered_webhook(
        &kubeconfig,
        &[
            "--client-ca",
            &ca,
            "--client-name=kube-apiserver",
            "--log-level=debug",
        ],
    );
    let identities = [
        Some(clients.issue(&["kube-apiserver"])),
        Some(clients.issue(&["someone"])),
        Some(CA.issue(&["kube-apiserver"])),
        None,
    ];
    let url = format!("https://localhost:{}/validate", webhook.port);
    let answered = identities.map(|identity| {
        Client::new(&CA.pem(), None, identity.as_ref())
            .try_send("GET", &url, &[], b"")
            .is_ok()
    });
    assert_eq!(answered, [true, false, false, false]);
    for reason in [
        "another common name",
        "invalid peer certificate",
        "no certificates",
    ] {
        eventually(reason, || {
            webhook.process.log().contains(reason).then_some(())
        });
    }
}
