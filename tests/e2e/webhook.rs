//! What the webhook refuses, and how it judges updates.

use bootcheck_testbed::servers::{Server, review_of};
use bootcheck_testbed::{Fixture, Namespace, sha256};
use serde_json::json;

use crate::{assert_says, audit, guarded, hand_made, pool, verdict_of, windows, worker};

#[test]
fn sound_machines_and_pools_of_every_guest_are_admitted_and_recorded() {
    let (namespace, _webhook) = guarded("sound");
    for fixture in [
        worker("linux"),
        windows("windows"),
        pool("pool"),
        Fixture::load("sound/flatcar-worker"),
        Fixture::load("sound/linux-init"),
    ] {
        let fixture = namespace.prepare(fixture);
        namespace.write("create", &fixture.secret).passed();
        namespace.release(&fixture).passed();
        let record = namespace.record(fixture.name(), |status| status["verdict"] == "pass");
        let admitted = &record["status"]["admitted"];
        let secret = namespace.plane.get(&fixture.secret).unwrap();
        assert_eq!(
            (&admitted["sha256"], &admitted["whole"]),
            (&json!(sha256(fixture.payload())), &json!(true))
        );
        assert_eq!(
            (&admitted["secretUID"], &admitted["secretResourceVersion"]),
            (
                &secret["metadata"]["uid"],
                &secret["metadata"]["resourceVersion"]
            )
        );
        assert_eq!(
            record["metadata"]["ownerReferences"][0]["uid"],
            fixture.machine["metadata"]["uid"]
        );
    }
    assert!(namespace.events().is_empty());
}

#[test]
fn a_broken_rendered_secret_is_refused_until_its_config_is_mended() {
    let (namespace, _webhook) = guarded("rendered");
    for (file, code) in [
        ("bash-length", "template-invalid"),
        ("leading-indent", "syntax-invalid"),
        ("encoded-file", "file-corrupt"),
        ("oversized", "too-large"),
    ] {
        namespace
            .write(
                "create",
                &namespace
                    .prepare(Fixture::load(&format!("broken/{file}")))
                    .secret,
            )
            .refused(code);
    }
    let sound = namespace.prepare(worker("cut"));
    namespace
        .write("create", &sound.cut_at(0).secret)
        .refused("empty");
    assert_says(
        namespace
            .write("create", &sound.cut_before("users:").secret)
            .refused("truncated"),
        "1 declared user",
    );

    let broken = namespace.prepare(Fixture::load("broken/go-template"));
    assert_says(
        namespace
            .write("create", &broken.secret)
            .refused("template-invalid"),
        "Do so in KubeadmConfig bad-go-template. The controller tries again",
    );
    namespace.record(broken.name(), |status| {
        status["verdict"] == "fail" && status["refused"]["bytes"] == 1211
    });
    let fix = |text: &str| text.replace("{{.Name}}", "{{ '{{.Name}}' }}");
    let command = fix(broken.config["spec"]["preKubeadmCommands"][0]
        .as_str()
        .unwrap());
    namespace.plane.patch(
        &broken.config,
        json!({"spec": {"preKubeadmCommands": [command]}}),
    );
    // The cached config is now stale, and a refusal may not rest on it.
    namespace
        .write("create", &broken.with_payload(fix(&broken.text())).secret)
        .passed();
    namespace.record(broken.name(), |status| {
        status["verdict"] == "pass" && status["refused"].is_null()
    });
}

#[test]
fn a_hand_made_secret_is_judged_in_whichever_order_it_and_its_machine_come() {
    let (namespace, _webhook) = guarded("hand-made");
    for (file, code) in [
        ("empty", "empty"),
        ("wrong-key", "key-missing"),
        ("header-only", "empty"),
        ("one-byte-over", "too-large"),
    ] {
        let early = namespace.plan(Fixture::load(&format!("broken/{file}")));
        namespace.write("create", &early.secret).passed();
        namespace.write("create", &early.machine).refused(code);

        let late = namespace.plan(early.named(&format!("{file}-late")));
        namespace
            .write("create", &late.machine)
            .warned(&["[secret-missing]"]);
        assert!(
            !namespace
                .write("create", &late.secret)
                .refused(code)
                .contains("template")
        );
    }
    let sound = namespace.prepare(hand_made("sound"));
    namespace.write("create", &sound.secret).passed();
    namespace.record("sound", |status| status["verdict"] == "pass");
    namespace
        .patch(
            &sound.machine,
            &json!({"spec": {"bootstrap": {"dataSecretName": "empty"}}}),
        )
        .refused("empty");
    namespace
        .patch(&sound.secret, &json!({"data": null}))
        .refused("key-missing");
}

#[test]
fn the_machine_s_own_guest_decides_and_an_unknown_one_gets_the_benefit_of_the_doubt() {
    let (namespace, _webhook) = guarded("guests");
    let on_windows = namespace.prepare(Fixture::load("broken/gzip-on-windows"));
    namespace
        .write("create", &on_windows.secret)
        .refused("encoding-invalid");
    namespace.plane.delete(&on_windows.infra);
    namespace
        .write("create", &on_windows.secret)
        .warned(&["That is so only on Windows"]);
    namespace
        .write(
            "create",
            &namespace
                .prepare(Fixture::load("sound/gzip-on-linux"))
                .secret,
        )
        .passed();
    let unknown_format =
        namespace.prepare(hand_made("own-agent").with_payload("not for cloud-init\n"));
    namespace.write("create", &unknown_format.secret).passed();
}

#[test]
fn a_stored_secret_that_slipped_by_holds_its_machine_or_pool_back() {
    let namespace = Namespace::new("stored");
    let stored = |fixture: Fixture| {
        let fixture = namespace.prepare(fixture);
        namespace.plane.create(&fixture.secret);
        fixture
    };
    let broken = stored(Fixture::load("broken/go-template"));
    let cut_pool = stored(pool("pool").cut_at(900));
    let at_line_end = stored(worker("line-end").cut_before("users:"));
    let mid_line = stored(worker("mid-line").cut_before("ssh-ed25519"));
    let mid_word = stored(worker("mid-word").cut_before("ed25519"));
    let _webhook = Server::webhook(&namespace, &[]);
    assert_says(
        namespace.release(&broken).refused("template-invalid"),
        "Do so in the template of KubeadmConfig bad-go-template, then delete the Machine.",
    );
    for fixture in [&cut_pool, &mid_line, &mid_word] {
        namespace.release(fixture).refused("truncated");
    }
    // These bytes could be older than their config, and nothing proves otherwise.
    namespace
        .release(&at_line_end)
        .warned(&["[truncated]", "not held back"]);
    assert_eq!(
        verdict_of(&audit(&namespace, &[]), "line-end"),
        "fail: truncated"
    );
}

#[test]
fn a_config_that_changes_after_admission_is_only_a_warning() {
    let (namespace, _webhook) = guarded("config-changed");
    let fixture = namespace.prepare(worker("node"));
    namespace.write("create", &fixture.secret).passed();
    namespace.record("node", |status| status["admitted"]["whole"] == true);
    namespace.plane.patch(
        &fixture.config,
        json!({"spec": {"postKubeadmCommands": ["echo new"]}}),
    );
    let fresh_replica = Server::unregistered_webhook(
        &namespace
            .plane
            .kubeconfig(bootcheck_testbed::Account::Webhook),
        &[],
    );
    let mut released = fixture.clone();
    released.machine_spec()["bootstrap"]["dataSecretName"] = json!("node");
    let response = fresh_replica.review(&review_of(&released.machine, true));
    assert_eq!(response["allowed"], true);
    assert_says(&response["warnings"][0], "[config-changed]");
    assert_eq!(
        verdict_of(&audit(&namespace, &[]), "node"),
        "warn: config-changed"
    );
}

#[test]
fn a_pool_s_token_rotates_even_when_its_payload_has_an_old_fault() {
    let namespace = Namespace::new("rotation");
    let mut faulty = pool("faulty");
    faulty = faulty.with_payload(faulty.text() + "  - \"{{.Name}}\"\n");
    let sound = namespace.install(pool("sound"));
    let faulty = namespace.install(faulty);
    let _webhook = Server::webhook(&namespace, &[]);
    for fixture in [&sound, &faulty] {
        namespace.give_node(fixture);
        let output = namespace.write("create", &fixture.with_token("second").secret);
        assert_says(&output.stderr, "AlreadyExists");
    }
    namespace
        .write("replace", &sound.with_token("second").secret)
        .passed();
    namespace.record("sound", |status| {
        status["admitted"]["sha256"] == sha256(sound.with_token("second").payload())
    });
    namespace
        .write("replace", &faulty.with_token("second").secret)
        .warned(&["[template-invalid]", "had this fault before"]);
    namespace
        .write("replace", &faulty.cut_at(900).secret)
        .refused("truncated");
    namespace
        .write("replace", &sound.cut_at(0).secret)
        .refused("empty");
    assert_eq!(verdict_of(&audit(&namespace, &[]), "sound"), "pass:");
}

#[test]
fn a_rewrite_of_a_single_machine_s_secret_warns_if_sound_and_is_refused_if_not() {
    let (namespace, webhook) = guarded("rewrite");
    let fixture = namespace.install(worker("node"));
    namespace
        .write("replace", &fixture.with_token("second").secret)
        .warned(&["[changed-after-release]"]);
    namespace
        .write("replace", &fixture.cut_at(900).secret)
        .refused("truncated");
    webhook.wait_for_writes();
    let status = &namespace.records()[0]["status"];
    assert_eq!(
        (&status["verdict"], &status["admitted"]["sha256"]),
        (
            &json!("pass"),
            &json!(sha256(fixture.with_token("second").payload()))
        )
    );
}

#[test]
fn machines_of_v1beta1_are_judged_too() {
    let (namespace, _webhook) = guarded("v1beta1");
    let mut fixture = namespace.plan(Fixture::load("broken/empty"));
    fixture.machine["apiVersion"] = json!("cluster.x-k8s.io/v1beta1");
    fixture.machine["spec"]["infrastructureRef"] = json!({"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureMachine", "name": "empty"});
    namespace.write("create", &fixture.secret).passed();
    namespace.write("create", &fixture.machine).refused("empty");
    let mut pool = fixture.machine.clone();
    fixture.machine["spec"]["infrastructureRef"]["kind"] = json!("AzureMachinePool");
    pool["kind"] = json!("MachinePool");
    pool["spec"] = json!({"clusterName": "demo", "template": {"spec": fixture.machine["spec"]}});
    namespace.write("create", &pool).refused("empty");
}

#[test]
fn warn_mode_lets_errors_through_and_still_reports_them() {
    let namespace = Namespace::new("warn-mode");
    let webhook = Server::webhook(&namespace, &["--mode=warn"]);
    let fixture = namespace.prepare(worker("node").cut_at(900));
    namespace
        .write("create", &fixture.secret)
        .warned(&["[truncated]", "Enforce mode would refuse this"]);
    namespace.record("node", |status| {
        status["verdict"] == "fail" && status["admitted"]["whole"] == false
    });
    webhook.wait_for_writes();
    assert_eq!(namespace.events()[0]["reason"], "BootstrapDataInvalid");
    assert_eq!(
        webhook.metric(
            "decisions_total",
            "decision=\"would-refuse\",code=\"truncated\""
        ),
        1.0
    );
}

#[test]
fn one_payload_s_cached_verdict_does_not_serve_another_config() {
    let (namespace, _webhook) = guarded("cache-key");
    let mut demanding = worker("demanding");
    demanding.config["spec"]["bootCommands"] = json!(["echo more"]);
    namespace
        .write("create", &namespace.prepare(worker("modest")).secret)
        .passed();
    namespace
        .write("create", &namespace.prepare(demanding).secret)
        .refused("truncated");
}

#[test]
fn applying_a_template_that_will_break_names_the_field() {
    let (namespace, _webhook) = guarded("templates");
    let config = namespace.adopt(Fixture::load("broken/go-template").config);
    let mut template = config.clone();
    let mut control_plane = config.clone();
    template["kind"] = json!("KubeadmConfigTemplate");
    template["spec"] = json!({"template": {"spec": config["spec"]}});
    control_plane["apiVersion"] = json!("controlplane.cluster.x-k8s.io/v1beta2");
    control_plane["kind"] = json!("KubeadmControlPlane");
    let infra = json!({"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AzureMachineTemplate", "name": "a"});
    control_plane["spec"] = json!({"version": "v1.34.3", "kubeadmConfigSpec": config["spec"], "machineTemplate": {"spec": {"infrastructureRef": infra}}});
    assert_says(
        namespace
            .write("apply", &control_plane)
            .refused("template-invalid"),
        "(spec.kubeadmConfigSpec.preKubeadmCommands[0])",
    );
    for (object, path) in [(&config, "spec"), (&template, "spec.template.spec")] {
        namespace.write("apply", object).warned(&[
            "[template-invalid]",
            &format!("({path}.preKubeadmCommands[0])"),
            "{{ '{{.Name}}' }}",
        ]);
    }
    namespace
        .patch(
            &config,
            &json!({"spec": {"preKubeadmCommands": ["echo fine"]}}),
        )
        .passed();
    namespace
        .patch(
            &config,
            &json!({"spec": {"files": [{"path": "/a", "content": "${#a}"}]}}),
        )
        .warned(&["spec.files[0].content, line 1"]);
}
