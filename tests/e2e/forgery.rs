//! Reviews that the API server never sent.

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::namespace::owner;
use bootcheck_testbed::servers::{Server, review_of, update_of, wait_for_rules};
use bootcheck_testbed::{Account, ControlPlane, Fixture, Namespace, eventually};
use serde_json::{Value, json};

use crate::chart::{HOME, Release};
use crate::{assert_gate_refused, assert_says, gate_for, hand_made, pool, worker};

fn by_hand(namespace: &Namespace, args: &[&str]) -> Server {
    Server::unregistered_webhook(&namespace.plane.kubeconfig(Account::Webhook), args)
}

#[test]
fn nothing_is_read_outside_the_server_s_namespaces() {
    let [own, other] = ["own-secrets", "other-secrets"].map(Namespace::new);
    let system = Namespace {
        name: "kube-system".to_owned(),
        ..other.clone()
    };
    let answer = |webhook: &Server, namespace: &Namespace| {
        let fixture = namespace.plan(hand_made("probe").with_payload(" ".repeat(77)));
        namespace.plane.try_create(&fixture.secret, "");
        webhook
            .review(&review_of(&fixture.machine, true))
            .to_string()
    };
    let scoped = by_hand(&own, &["--namespaces", &own.name]);
    let unscoped = by_hand(&own, &[]);
    assert_says(answer(&scoped, &own), "77 bytes");
    for answer in [answer(&scoped, &other), answer(&unscoped, &system)] {
        assert!(
            answer.contains("\"allowed\":true") && !answer.contains("warnings"),
            "{answer}"
        );
    }
}

#[test]
fn no_event_or_record_comes_of_what_the_api_server_does_not_bear_out() {
    let namespace = Namespace::new("forged");
    let failed = namespace.install(worker("failed"));
    let waiting = namespace.prepare(worker("waiting"));
    namespace.fail_vm(&failed);
    let sound_pool = namespace.install(pool("pool"));
    let empty = namespace.plan(Fixture::load("broken/empty"));
    namespace.plane.create(&empty.secret);
    let victim = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "victim", "uid": "1"}});

    let mut unborn = empty.machine.clone();
    unborn["metadata"]["ownerReferences"] = owner(&victim);
    let mut of_real_set = namespace.in_set(namespace.plan(worker("other"))).machine;
    of_real_set["spec"]["bootstrap"] = empty.machine["spec"]["bootstrap"].clone();
    let renamed = |fixture: &Fixture| {
        let mut machine = fixture.machine.clone();
        machine["spec"]["bootstrap"] = empty.machine["spec"]["bootstrap"].clone();
        machine["spec"]["infrastructureRef"]["name"] = json!("none");
        machine["metadata"]["ownerReferences"] = owner(&victim);
        update_of(&fixture.machine, &machine, false)
    };
    let mut of_guessed_config = waiting.cut_at(0).secret;
    of_guessed_config["metadata"]["ownerReferences"][0]["uid"] = json!("guessed");
    let forged = [
        review_of(&unborn, false),
        review_of(&of_real_set, false),
        renamed(&failed),
        renamed(&waiting),
        review_of(&of_guessed_config, false),
        update_of(
            &sound_pool.with_token("guess0").secret,
            &sound_pool.cut_at(0).secret,
            false,
        ),
    ];
    let events_before = namespace.events();
    for mode in ["--mode=enforce", "--mode=warn"] {
        let webhook = by_hand(&namespace, &[mode, "--namespaces", &namespace.name]);
        forged
            .iter()
            .for_each(|review| assert_says(webhook.review(review), "[empty]"));
        webhook.review(&update_of(
            &failed.cut_at(0).secret,
            &failed.with_token("guess0").secret,
            false,
        ));
        webhook.wait_for_writes();
    }
    assert_eq!(
        (namespace.events(), namespace.records()),
        (events_before, Vec::new())
    );
}

#[test]
fn a_forged_old_value_gets_no_grace_at_the_gate() {
    let namespace = Namespace::new("forged-old");
    let azure = Azure::accepting();
    let stored = namespace.install(pool("pool"));
    let webhook = by_hand(&namespace, &[]);
    let other = stored.with_token("forged");
    assert_eq!(
        webhook.review(&update_of(&other.secret, &stored.secret, false))["allowed"],
        true
    );
    webhook.wait_for_writes();
    namespace.record("pool", |status| {
        status["admitted"].is_object() && status["replaced"].is_null()
    });
    let reply =
        gate_for(&namespace, &azure).put(&put_for(&namespace, &stored, "pool", other.payload()));
    assert_gate_refused(&reply, "submitted-differs");
}

fn rules(plane: &ControlPlane) -> Value {
    let kind = "ValidatingWebhookConfiguration";
    plane
        .get(&json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "bootcheck"}}))
        .unwrap()
}

pub fn path_in_rules(plane: &ControlPlane) -> String {
    rules(plane)["webhooks"][0]["clientConfig"]["service"]["path"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

pub fn remove_path(plane: &ControlPlane) {
    let mut rules = rules(plane);
    for webhook in rules["webhooks"].as_array_mut().unwrap() {
        webhook["clientConfig"]["service"]["path"].take();
    }
    rules["metadata"]["resourceVersion"].take();
    plane
        .kubectl(&["replace", "-f", "-"], &rules.to_string())
        .succeeded();
}

#[test]
fn the_chart_s_install_answers_only_the_api_server_and_says_when_it_cannot() {
    let plane = ControlPlane::start(|_| true);
    let namespace = Namespace::on(&plane, "workloads");
    let release = Release::install(&plane, "chart", json!({}));
    let path_check = || {
        release
            .doctor(&[])
            .1
            .into_iter()
            .find(|check| check.contains(" path "))
            .unwrap()
    };
    assert_says(path_check(), "fail path The rules have no secret path");
    let webhook = release.run_webhook();
    wait_for_rules(&namespace);
    let path = path_in_rules(&plane);
    let broken = namespace.prepare(hand_made("node").cut_at(0));
    let review = review_of(&broken.secret, false).to_string();
    for guess in [
        "/validate",
        "/mutate",
        "/",
        &format!("/validate/{}", "0".repeat(32)),
    ] {
        assert_eq!(
            webhook.post_to(guess, review.as_bytes()).status,
            403,
            "{guess}"
        );
    }
    namespace.write("create", &broken.secret).refused("empty");
    namespace.record("node", |status| status["findings"][0]["code"] == "empty");
    assert_says(path_check(), "pass path");
    let secret = path.strip_prefix("/validate/").unwrap();
    assert!(
        secret.len() == 32
            && !webhook.process.log().contains(secret)
            && !webhook.metrics().contains(secret)
    );

    // An upgrade keeps it. A restart brings another, as does a tool that replaces the rules whole.
    release
        .helm(&["upgrade", "bootcheck", "chart", "--reuse-values"])
        .succeeded();
    assert!(
        !release
            .helm(&["get", "manifest", "bootcheck"])
            .succeeded()
            .contains(secret)
    );
    assert_eq!(path_in_rules(&plane), path);
    drop(webhook);
    let webhook = release.run_webhook();
    let wait_for_other = |old: &str| {
        eventually("a new path", || {
            Some(path_in_rules(&plane)).filter(|new| new.len() == old.len() && new != old)
        })
    };
    let path = wait_for_other(&path);
    remove_path(&plane);
    wait_for_other(&path);
    wait_for_rules(&namespace);

    let account = format!("--as=system:serviceaccount:{HOME}:bootcheck");
    for (pointer, value) in [
        ("/webhooks/0/rules/0/resources", json!(["*"])),
        ("/webhooks/0/clientConfig/service/name", json!("elsewhere")),
        ("/webhooks/0/matchConditions", Value::Null),
        (
            "/metadata/annotations",
            json!({"cert-manager.io/inject-ca-from": "other/ca"}),
        ),
    ] {
        let mut changed = rules(&plane);
        *changed.pointer_mut(pointer).unwrap() = value;
        let output = plane.kubectl(
            &["replace", &account, "--validate=false", "-f", "-"],
            &changed.to_string(),
        );
        assert_says(output.stderr, "may change only the path");
    }

    assert_eq!(webhook.metric("webhook_path", "unknown"), 0.0);
    // As a site's own policy might.
    let deny_all = json!({"spec": {"validations": [{"expression": "false"}]}}).to_string();
    let patch = [
        "patch",
        "validatingadmissionpolicy",
        "bootcheck-secret-path",
        "--type=merge",
        "-p",
        &deny_all,
    ];
    plane.kubectl(&patch, "").succeeded();
    eventually("the metric", || {
        remove_path(&plane);
        std::thread::sleep(std::time::Duration::from_secs(1));
        (path_in_rules(&plane).is_empty() && webhook.metric("webhook_path", "unknown") == 1.0)
            .then_some(())
    });
    assert_says(path_check(), "fail path The rules have no secret path");
    plane
        .kubectl(
            &["delete", "clusterrolebinding", "bootcheck-secret-path"],
            "",
        )
        .succeeded();
    assert_says(
        path_check(),
        "fail path The webhook may not get validatingwebhookconfigurations",
    );
}
