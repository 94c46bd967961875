//! A refusal holds when the API server cannot be read, and every excuse gets through once it can.

use std::time::Duration;

use bootcheck_testbed::azure::{Answer, Azure, put_for};
use bootcheck_testbed::servers::{Gate, Server, register};
use bootcheck_testbed::{Account, ApiProxy, Fixture, Namespace, Relay, eventually};
use serde_json::json;

use crate::{
    assert_gate_refused, assert_says, audit, gate_for, hand_made, pool, result_of, verdict_of,
    worker,
};

const MAY_PASS: &str = "a retry may pass";

/// Both servers behind a network that can fail, once they know every machine that exists.
fn servers(namespace: &Namespace, azure: &Azure) -> (Relay, Server, Gate) {
    let plane = namespace.plane;
    let network = Relay::to(&[namespace.plane.port]);
    let scope = ["--namespaces", &namespace.name];
    let webhook = Server::unregistered_webhook(
        &plane.kubeconfig_through(Account::Webhook, network.port),
        &scope,
    );
    // Failing closed, an answer after the deadline would fail the write.
    register(namespace, webhook.port, |rule| {
        rule["failurePolicy"] = json!("Fail")
    });
    let gate = Gate::start(
        &plane.kubeconfig_through(Account::Gate, network.port),
        azure,
        &scope,
    );
    [&webhook, &gate.server]
        .iter()
        .for_each(|server| server.wait_for_watches(7));
    (network, webhook, gate)
}

#[test]
fn broken_bytes_of_a_known_machine_are_refused_and_sound_ones_pass() {
    let namespace = Namespace::new("api-out");
    let azure = Azure::accepting();
    let node = namespace.prepare(worker("node"));
    let sent = namespace.install(worker("sent"));
    let (network, webhook, gate) = servers(&namespace, &azure);
    let create = |fixture: &Fixture| namespace.write("create --dry-run=server", &fixture.secret);
    let put = |bytes: &[u8]| gate.put(&put_for(&namespace, &sent, "sent", bytes));

    for (fail, cause) in [
        (Relay::stall as fn(&Relay), "did not answer in time"),
        (Relay::cut, "cannot be reached"),
    ] {
        fail(&network);
        let refusal = create(&node.cut_at(0));
        assert_says(refusal.refused("empty"), cause);
        assert_says(&refusal.stderr, MAY_PASS);
        create(&node.cut_at(900)).refused("truncated");
        create(&node).warned(&["[not-checked]", cause]);

        assert_eq!(put(&sent.payload()).status, 200);
        assert_gate_refused(&put(b""), "submitted-empty");
        let reply = put(&sent.payload()[..900]);
        assert_gate_refused(&reply, "truncated");
        assert_says(reply.body, MAY_PASS);
        assert_eq!(webhook.status_of("/readyz"), Some(200));
    }
    assert_eq!(azure.seen().len(), 2);
    namespace
        .write("create", &node.cut_at(0).secret)
        .refused("empty");
    network.route(&[namespace.plane.port]);
    namespace.record("node", |status| status["findings"][0]["code"] == "empty");
    namespace.record("sent", |status| status["submitted"]["forwarded"] == false);
}

#[test]
fn a_fault_that_only_a_read_could_show_is_refused_again_on_the_retry() {
    let namespace = Namespace::new("retry");
    let azure = Azure::accepting();
    let short = namespace.prepare(worker("short")).cut_before("users:");
    let stored = namespace.prepare(worker("stored").cut_at(900));
    namespace.plane.create(&stored.secret);
    let script =
        namespace.install(hand_made("script").with_payload("#!/bin/sh\necho one\necho two\n"));
    let (network, _webhook, gate) = servers(&namespace, &azure);
    let try_all = || {
        namespace
            .write("create", &short.secret)
            .refused("truncated");
        namespace.release(&stored).refused("truncated");
        let cut = put_for(&namespace, &script, "script", "#!/bin/sh\necho one\n");
        assert_gate_refused(&gate.put(&cut), "submitted-truncated");
    };
    try_all();
    network.cut();
    try_all();
}

#[test]
fn a_config_that_came_in_time_counts_and_a_cached_one_does_not() {
    let namespace = Namespace::new("one-round");
    let short = namespace.prepare(worker("short")).cut_before("users:");
    let sound = namespace.prepare(worker("sound"));
    let edited = namespace.prepare(worker("edited"));
    let proxy = ApiProxy::to(namespace.plane.port);
    let webhook = Server::unregistered_webhook(
        &namespace
            .plane
            .kubeconfig_through(Account::Webhook, proxy.port),
        &["--namespaces", &namespace.name],
    );
    register(&namespace, webhook.port, |_| ());
    webhook.wait_for_watches(7);
    let create = |fixture: &Fixture| namespace.write("create --dry-run=server", &fixture.secret);
    create(&edited).passed();
    namespace
        .plane
        .patch(&edited.config, json!({"spec": {"users": null}}));

    // The deadline leaves time for one round of reads, and a refusal takes two.
    proxy.delay(Duration::from_millis(1_600));
    assert_says(create(&short).refused("truncated"), MAY_PASS);
    create(&sound).passed();
    proxy.delay(Duration::from_secs(4));
    create(&edited.cut_before("users:")).warned(&["[not-checked]"]);
}

#[test]
fn an_excuse_that_the_watches_showed_holds_and_a_later_one_gets_through_on_the_retry() {
    let namespace = Namespace::new("excuses");
    let azure = Azure::accepting();
    let [ignored, running, later, moved, mut restored] =
        ["ignored", "running", "later", "moved", "restored"]
            .map(|name| namespace.prepare(worker(name).cut_at(0)));
    let rotating = namespace.install(pool("pool").cut_at(900));
    let ignore = json!({"metadata": {"annotations": {"bootcheck.dev/ignore": "all"}}});
    namespace.plane.patch(&ignored.machine, ignore.clone());
    namespace.give_vm(&running);
    let (network, _webhook, _gate) = servers(&namespace, &azure);
    let create = |fixture: &Fixture| namespace.write("create", &fixture.secret);

    network.cut();
    create(&ignored).warned(&["[empty]", "bootcheck.dev/ignore"]);
    create(&running).warned(&["[empty]", "Its VM already exists"]);
    restored.secret["metadata"]["labels"]["velero.io/restore-name"] = json!("nightly");
    create(&restored).warned(&["[empty]", "being restored"]);
    assert_says(create(&rotating).stderr, "AlreadyExists");
    let rewrite = |fixture: Fixture| {
        namespace.patch(&rotating.secret, &json!({"data": fixture.secret["data"]}))
    };
    rewrite(rotating.with_payload(rotating.text().replace("0644", "0600")))
        .warned(&["had this fault before"]);
    rewrite(rotating.cut_at(0)).refused("empty");

    namespace.plane.patch(&later.machine, ignore);
    namespace
        .plane
        .patch(&namespace.cluster, json!({"spec": {"paused": true}}));
    [&later, &moved]
        .iter()
        .for_each(|fixture| assert_says(create(fixture).refused("empty"), MAY_PASS));
    network.route(&[namespace.plane.port]);
    create(&later).warned(&["bootcheck.dev/ignore"]);
    create(&moved).warned(&["paused"]);
}

#[test]
fn bytes_of_no_known_machine_pass_and_every_one_is_checked_afterwards() {
    const MORE: usize = 300;
    let namespace = Namespace::new("afterwards");
    let azure = Azure::accepting();
    let broken = namespace.prepare(worker("broken").cut_at(900));
    let sent = namespace.install(worker("sent"));
    let mut keyless = namespace.prepare(worker("keyless"));
    let fixed = namespace.install(worker("fixed").cut_at(900));
    keyless.secret["data"] = json!({"other": ""});
    let plane = namespace.plane;
    let network = Relay::to(&[namespace.plane.port]);
    network.cut();
    let scope = ["--namespaces", &namespace.name];
    let webhook = Server::unregistered_webhook(
        &plane.kubeconfig_through(Account::Webhook, network.port),
        &scope,
    );
    register(&namespace, webhook.port, |_| ());
    let gate = Gate::start(
        &plane.kubeconfig_through(Account::Gate, network.port),
        &azure,
        &scope,
    );

    let unknown = put_for(&namespace, &sent, "unknown", sent.payload());
    (0..MORE).for_each(|_| assert_eq!(gate.put(&unknown).status, 200));
    namespace
        .write("create", &broken.secret)
        .warned(&["[not-checked]", "[truncated]"]);
    assert_eq!(
        gate.put(&put_for(&namespace, &sent, "sent", &sent.payload()[..900]))
            .status,
        200
    );
    namespace.give_vm(&sent);
    namespace
        .write("create", &keyless.secret)
        .warned(&["[not-checked]", "[key-missing]"]);
    assert_eq!(
        gate.put(&put_for(&namespace, &fixed, "fixed", fixed.payload()))
            .status,
        200
    );
    // The API server's times are in whole seconds.
    std::thread::sleep(Duration::from_secs(2));
    plane.patch(
        &fixed.secret,
        json!({"data": worker("fixed").secret["data"]}),
    );

    network.route(&[plane.port]);
    for (name, code) in [
        ("broken", "truncated"),
        ("sent", "submitted-truncated"),
        ("keyless", "key-missing"),
        ("fixed", "truncated"),
    ] {
        namespace.record(name, |status| {
            status["verdict"] == "fail" && status["findings"][0]["code"] == code
        });
        let event = eventually("an event", || {
            namespace
                .events()
                .into_iter()
                .find(|it| it["involvedObject"]["name"] == name)
        });
        assert_says(&event["message"], &format!("[{code}]"));
        assert_says(&event["message"], "could not be checked in time");
        assert!(
            !event["message"].to_string().contains("tries again"),
            "{event}"
        );
    }
    assert_eq!(gate.server.metric("dropped_writes_total", ""), 0.0);
}

#[test]
fn sound_bytes_that_were_replaced_unseen_are_sent_back_and_nobody_is_blamed() {
    let namespace = Namespace::new("outdated");
    let azure = Azure::accepting();
    let first = namespace.install(pool("pool"));
    let gate = gate_for(&namespace, &azure);
    std::thread::sleep(Duration::from_millis(1_100));
    let second = first.with_token("second");
    namespace
        .plane
        .patch(&first.secret, json!({"data": second.secret["data"]}));

    let reply = gate.put(&put_for(&namespace, &first, "pool", first.payload()));
    assert_gate_refused(&reply, "submitted-differs");
    assert_says(reply.body, "Nothing needs to change");
    namespace.record("pool", |status| {
        status["submitted"]["comparison"] == "outdated" && status["verdict"] == "warn"
    });
    assert_eq!(verdict_of(&audit(&namespace, &[]), "pool"), "pass:");

    assert_eq!(
        gate.put(&put_for(&namespace, &second, "pool", second.payload()))
            .status,
        200
    );
    namespace.record("pool", |status| {
        status["submitted"]["comparison"] == "same" && status["verdict"] == "pass"
    });
    assert!(namespace.events().is_empty());
}

#[test]
fn a_request_that_azure_declines_is_no_vm() {
    let namespace = Namespace::new("declined");
    for status in [429, 503] {
        let name = format!("node-{status}");
        let azure = Azure::start(move |_| Answer::json(status, json!({})));
        let gate = gate_for(&namespace, &azure);
        let fixture = namespace.install(worker(&name));
        assert_eq!(
            gate.put(&put_for(&namespace, &fixture, &name, fixture.payload()))
                .status,
            status
        );
        namespace.record(&name, |it| {
            it["declined"]["azureStatus"] == status && it["submitted"].is_null()
        });

        let output = namespace.bootcheck(&["diagnose", &name, "--stuck-after=0", "-o", "json"]);
        let result = result_of(&output, &name);
        assert_eq!(verdict_of(&output, &name), "fail: never-submitted");
        assert_eq!(
            (&result["cause"]["code"], &result["diagnosis"]["suspects"]),
            (&json!("no-vm"), &json!(["submission"]))
        );
        assert_says(
            &result["notes"],
            &format!("Azure declined with HTTP {status}"),
        );

        let accepting = gate_for(&namespace, &Azure::accepting());
        assert_eq!(
            accepting
                .put(&put_for(&namespace, &fixture, &name, fixture.payload()))
                .status,
            200
        );
        namespace.record(&name, |it| {
            it["declined"].is_null() && it["submitted"]["forwarded"] == true
        });
    }
}
