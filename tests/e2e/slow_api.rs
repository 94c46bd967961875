//! A slow API server and a lagging watch.
//! These count answers and round trips; `make bench` times them.

use std::time::Duration;

use bootcheck_testbed::azure::{Answer, Azure, put_for};
use bootcheck_testbed::servers::{self, Gate, Server, review_of};
use bootcheck_testbed::{
    Account, ApiProxy, ControlPlane, Fixture, Namespace, bombs, eventually, sha256,
};
use serde_json::{Value, json};

use crate::{assert_gate_refused, assert_says, audit, hand_made, pool, result_of, windows, worker};

const LATE: Duration = Duration::from_millis(700);
/// A busy test machine must not decide an answer.
const NO_HURRY: &str = "--deadline=60s";

/// Both servers behind the proxy, once they know every machine that exists.
fn servers(namespace: &Namespace, azure: &Azure) -> (ApiProxy, Server, Gate) {
    let plane = namespace.plane;
    let proxy = ApiProxy::to(namespace.plane.port);
    // Noting the nodes of other tests would count as round trips.
    let args = [NO_HURRY, "--namespaces", &namespace.name];
    let webhook = Server::unregistered_webhook(
        &plane.kubeconfig_through(Account::Webhook, proxy.port),
        &args,
    );
    let gate = Gate::start(
        &plane.kubeconfig_through(Account::Gate, proxy.port),
        azure,
        &args,
    );
    webhook.wait_for_watches(7);
    gate.server.wait_for_watches(7);
    proxy.delay(LATE);
    (proxy, webhook, gate)
}

fn update_of(old: &Value, new: &Value) -> Value {
    servers::update_of(old, new, true)
}

#[track_caller]
fn assert_refused(response: &Value, code: &str) {
    assert_eq!(response["allowed"], false, "{response}");
    assert_says(&response["status"]["message"], &format!("[{code}]"));
}

#[track_caller]
fn assert_waived(response: &Value, why: &str) {
    assert_eq!(response["allowed"], true, "{response}");
    assert_says(&response["warnings"], why);
}

#[test]
fn a_refusal_takes_at_most_two_round_trips() {
    let namespace = Namespace::new("two-rounds");
    let azure = Azure::accepting();
    let [empty, short, sound] =
        ["empty", "short", "sound"].map(|name| namespace.prepare(worker(name)));
    let rotating = namespace.install(pool("pool"));
    let by_hand = namespace.install(hand_made("by-hand"));
    let mut stored = namespace.prepare(worker("stored").cut_at(900));
    namespace.plane.create(&stored.secret);
    let long_name = namespace.install(windows("demo-md-win-aaaaa-q9z4k"));
    let (proxy, webhook, gate) = servers(&namespace, &azure);

    let unnamed = stored.machine.clone();
    stored.machine_spec()["bootstrap"]["dataSecretName"] = json!("stored");
    for (review, code, rounds) in [
        (review_of(&empty.cut_at(0).secret, true), "empty", 1),
        // Only its config shows this cut.
        (
            review_of(&short.cut_before("users:").secret, true),
            "truncated",
            2,
        ),
        (
            update_of(&rotating.secret, &rotating.cut_at(900).secret),
            "truncated",
            1,
        ),
        (
            update_of(&by_hand.secret, &by_hand.cut_at(0).secret),
            "empty",
            1,
        ),
        (update_of(&unnamed, &stored.machine), "truncated", 2),
    ] {
        assert_eq!(
            proxy.rounds_of(|| assert_refused(&webhook.review(&review), code)),
            rounds,
            "{review}"
        );
    }
    let admit = || {
        assert_eq!(
            webhook.review(&review_of(&sound.secret, true))["warnings"],
            Value::Null
        )
    };
    assert_eq!(proxy.rounds_of(admit), 1);

    for (fixture, name) in [(&rotating, "pool"), (&long_name, "demo-md-w-q9z4k")] {
        let cut = put_for(&namespace, fixture, name, &fixture.payload()[..900]);
        assert_eq!(
            proxy.rounds_of(|| assert_gate_refused(&gate.put(&cut), "submitted-truncated")),
            2,
            "{name}"
        );
        gate.server.wait_for_writes();
    }
    let whole = put_for(
        &namespace,
        &long_name,
        "demo-md-w-q9z4k",
        long_name.payload(),
    );
    assert_eq!(
        proxy.rounds_of(|| assert_eq!(gate.put(&whole).status, 200)),
        1
    );
}

#[test]
fn waivers_that_the_watch_has_not_seen_still_hold() {
    let namespace = Namespace::new("lagging");
    let azure = Azure::accepting();
    let [ignored, moved, running] =
        ["ignored", "moved", "running"].map(|name| namespace.prepare(worker(name).cut_at(0)));
    let rotating = namespace.prepare(pool("pool"));
    let sent = namespace.install(worker("sent"));
    let (proxy, webhook, gate) = servers(&namespace, &azure);
    let create = |fixture: &Fixture| webhook.review(&review_of(&fixture.secret, true));
    let empty_request = put_for(&namespace, &sent, "sent", b"");
    [&ignored, &moved, &running, &rotating.cut_at(0)]
        .iter()
        .for_each(|it| assert_refused(&create(it), "empty"));
    assert_gate_refused(&gate.put(&empty_request), "submitted-empty");

    proxy.hold_watches();
    let ignore = json!({"metadata": {"annotations": {"bootcheck.dev/ignore": "all"}}});
    namespace.plane.patch(&ignored.machine, ignore.clone());
    assert_waived(&create(&ignored), "bootcheck.dev/ignore");
    namespace.plane.patch(&sent.machine, ignore);
    assert_eq!(gate.put(&empty_request).status, 200);
    namespace.give_vm(&running);
    assert_waived(&create(&running), "VM");

    // A rotation begins with a CREATE, which must fail as a duplicate and not as a refusal.
    namespace.plane.create(&rotating.secret);
    assert_eq!(create(&rotating.cut_at(0))["allowed"], true);
    let rotated = webhook.review(&update_of(
        &rotating.secret,
        &rotating.with_token("second").secret,
    ));
    assert_eq!(
        (&rotated["allowed"], &rotated["warnings"]),
        (&json!(true), &Value::Null)
    );

    assert_refused(
        &create(&namespace.prepare(worker("unseen").cut_at(0))),
        "empty",
    );
    namespace
        .plane
        .patch(&namespace.cluster, json!({"spec": {"paused": true}}));
    assert_waived(&create(&moved), "paused");
}

#[test]
fn a_burst_gets_every_answer_right() {
    let namespace = Namespace::new("burst");
    let azure = Azure::accepting();
    let fixture = |index: usize| {
        let sound = namespace.prepare(worker(&format!("node-{index}")));
        [
            sound.clone(),
            sound.cut_at(0),
            sound.clone(),
            sound.cut_before("users:"),
        ][index % 4]
            .clone()
    };
    let fixtures: Vec<_> = (0..120).map(fixture).collect();
    let (_proxy, webhook, _gate) = servers(&namespace, &azure);
    let answers: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = fixtures
            .iter()
            .map(|it| scope.spawn(|| webhook.review(&review_of(&it.secret, true))))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap())
            .collect()
    });
    for four in answers.chunks(4) {
        assert!(
            [&four[0], &four[2]]
                .iter()
                .all(|sound| sound["allowed"] == true && sound["warnings"].is_null())
        );
        assert_refused(&four[1], "empty");
        assert_refused(&four[3], "truncated");
    }
    assert_eq!(
        webhook.metric("decisions_total", "source=\"dry-run\""),
        120.0
    );
}

#[test]
fn a_sound_review_is_answered_while_costly_ones_wait() {
    let namespace = Namespace::new("costly");
    let target = namespace.prepare(hand_made("target"));
    let sound = namespace.prepare(worker("sound"));
    let webhook =
        Server::unregistered_webhook(&namespace.plane.kubeconfig(Account::Webhook), &[NO_HURRY]);
    webhook.wait_for_watches(7);
    let sound = review_of(&sound.secret, true);
    let misses = || webhook.metric("cache_requests_total", "cache=\"verdict\",result=\"miss\"");
    webhook.review(&sound);
    let before = misses();
    let reviews = (0..8).map(|salt| bombs::rewrite(&target, &bombs::costliest(salt)));
    let reviews: Vec<_> = reviews.collect();
    std::thread::scope(|scope| {
        let costly: Vec<_> = reviews
            .iter()
            .map(|body| scope.spawn(|| webhook.post(body)))
            .collect();
        eventually("the costly reviews to begin", || {
            (misses() >= before + 8.0).then_some(())
        });
        assert_eq!(webhook.review(&sound)["allowed"], true);
        assert!(
            costly.iter().filter(|thread| !thread.is_finished()).count() >= 4,
            "it waited for them"
        );
        costly
            .into_iter()
            .for_each(|thread| assert_says(thread.join().unwrap().body, "\"allowed\":true"));
    });
}

#[test]
fn a_request_that_azure_never_answers_is_recorded_as_that() {
    let namespace = Namespace::new("unanswered");
    let azure = Azure::start(|_| Answer::Hang);
    let gate = crate::gate_for(&namespace, &azure);
    let fixture = namespace.install(worker("node"));
    assert_gate_refused(
        &gate.put(&put_for(&namespace, &fixture, "node", b"")),
        "submitted-empty",
    );
    namespace.record("node", |status| status["verdict"] == "fail");
    gate.put_and_hang_up(
        &put_for(&namespace, &fixture, "node", fixture.payload()),
        || !azure.seen().is_empty(),
    );
    let status = namespace.record("node", |status| {
        status["unanswered"].is_object() && status["verdict"] == "pass"
    })["status"]
        .take();
    assert_eq!(
        (&status["unanswered"]["sha256"], &status["submitted"]),
        (&json!(sha256(fixture.payload())), &Value::Null)
    );
    let result = result_of(&audit(&namespace, &["--stuck-after=0"]), "node");
    assert_says(&result["notes"], "never learned Azure's answer");
    assert!(!result.to_string().contains("never-joined"), "{result}");
}

#[test]
fn kinds_that_come_later_are_watched_and_a_role_without_watch_still_refuses() {
    let plane = ControlPlane::start(|group| group != "machine.openshift.io");
    plane.install_permissions();
    let namespace = Namespace::on(&plane, "later");
    let azure = Azure::accepting();
    let webhook = Server::unregistered_webhook(&plane.kubeconfig(Account::Webhook), &[]);
    webhook.wait_for_watches(5);
    plane.install_group("machine.openshift.io");
    webhook.wait_for_watches(7);

    for name in ["bootcheck", "bootcheck-gate"] {
        let mut role = plane
            .kubectl(&["get", "clusterrole", name, "-o", "json"], "")
            .json();
        for rule in role["rules"].as_array_mut().unwrap() {
            rule["verbs"]
                .as_array_mut()
                .unwrap()
                .retain(|verb| verb != "watch");
        }
        plane
            .kubectl(&["replace", "-f", "-"], &role.to_string())
            .succeeded();
    }
    let is_forbidden = || {
        plane
            .kubectl(
                &[
                    "auth",
                    "can-i",
                    "watch",
                    "clusters",
                    "--as=system:serviceaccount:capz-system:capz-manager",
                ],
                "",
            )
            .status
            == 1
    };
    eventually("the roles without watch", || is_forbidden().then_some(()));
    let webhook = Server::webhook(&namespace, &[]);
    let gate = crate::gate_for(&namespace, &azure);
    namespace
        .write(
            "create",
            &namespace.prepare(worker("cut")).cut_before("users:").secret,
        )
        .refused("truncated");
    let sound = namespace.install(windows("demo-md-win-aaaaa-x7k2p"));
    assert_gate_refused(
        &gate.put(&put_for(
            &namespace,
            &sound,
            "demo-md-w-x7k2p",
            &sound.payload()[..900],
        )),
        "submitted-truncated",
    );
    assert_eq!(
        gate.put(&put_for(
            &namespace,
            &sound,
            "demo-md-w-x7k2p",
            sound.payload()
        ))
        .status,
        200
    );
    namespace.record(sound.name(), |status| {
        status["admitted"]["sha256"] == status["submitted"]["sha256"] && status["verdict"] == "pass"
    });
    assert_eq!(
        [&webhook, &gate.server].map(|server| server.metric("watch_up", "")),
        [0.0; 2]
    );
    assert_says(webhook.process.log(), "cannot watch; reading instead");
}
