//! What the webhook must never stand in the way of.

use bootcheck_testbed::servers::Server;
use bootcheck_testbed::{Fixture, Namespace, to_base64};
use serde_json::json;

use crate::{guarded, hand_made, pool, worker};

#[test]
fn only_azure_vms_are_judged() {
    let (namespace, _webhook) = guarded("not-azure");
    let mut on_aws = worker("on-aws").cut_at(0);
    on_aws.machine_spec()["infrastructureRef"]["kind"] = json!("AWSMachine");
    let on_aws = namespace.prepare(on_aws);
    namespace.write("create", &on_aws.secret).passed();
    namespace.release(&on_aws).passed();

    let mut aks = namespace.plan(pool("aks"));
    aks.machine_spec()["bootstrap"] = json!({"dataSecretName": ""});
    aks.machine_spec()["infrastructureRef"]["kind"] = json!("AzureManagedMachinePool");
    namespace.write("create", &aks.machine).passed();
}

#[test]
fn secrets_that_only_look_like_bootstrap_data_pass() {
    let (namespace, _webhook) = guarded("lookalikes");
    let fixture = namespace.prepare(worker("node"));
    let lookalikes = [
        ("demo-kubeconfig", "", "value"),
        ("demo-ca", "KubeadmConfig", "tls.crt"),
        ("demo-token", "KThreesConfig", "value"),
        ("demo-token-2", "CK8sConfig", "value"),
        ("demo-frp-token", "K0sControllerConfig", "value"),
        ("demo-jointoken", "MicroK8sConfig", "value"),
        ("demo-talosconfig", "TalosConfig", "talosconfig"),
        ("user-data", "", "userData"),
    ];
    for (name, owner, key) in lookalikes {
        let mut secret = fixture.secret.clone();
        secret["metadata"]["name"] = json!(name);
        secret["data"] = json!({key: ""});
        secret["metadata"]["ownerReferences"][0]["kind"] = json!(owner);
        if owner.is_empty() {
            secret["metadata"]["ownerReferences"] = json!([]);
        }
        namespace.write("create", &secret).passed();
        namespace
            .patch(&secret, &json!({"data": {key: to_base64("{\"cut")}}))
            .passed();
    }
    assert!(namespace.records().is_empty());
}

#[test]
fn writes_outside_the_filter_never_reach_the_server() {
    let namespace = Namespace::new("filter");
    let fixture = namespace.install(worker("node").cut_at(0));
    let webhook = Server::webhook(&namespace, &[]);
    let before = webhook.metric("decisions_total", "");
    for object in [
        &fixture.secret,
        &fixture.machine,
        &fixture.config,
        &fixture.infra,
    ] {
        namespace
            .patch(
                object,
                &json!({"metadata": {"labels": {"a": "b"}, "finalizers": ["example.com/hold"]}}),
            )
            .passed();
    }
    namespace
        .plane
        .set_status(&fixture.machine, json!({"phase": "Provisioning"}));
    namespace
        .patch(
            &fixture.machine,
            &json!({"spec": {"providerID": "azure:///a"}}),
        )
        .passed();
    namespace
        .kubectl(
            &[
                "create",
                "secret",
                "generic",
                "other",
                "--from-literal=password=",
            ],
            "",
        )
        .passed();
    namespace.prepare(worker("not-named-yet"));
    for object in [&fixture.secret, &fixture.machine] {
        assert_eq!(namespace.plane.delete(object).status, 200);
    }
    namespace
        .patch(&fixture.secret, &json!({"data": {"value": to_base64(" ")}}))
        .passed();
    namespace
        .patch(
            &fixture.machine,
            &json!({"spec": {"bootstrap": {"dataSecretName": "other"}}}),
        )
        .passed();
    namespace
        .patch(&fixture.machine, &json!({"metadata": {"finalizers": null}}))
        .passed();
    assert_eq!(webhook.metric("decisions_total", ""), before);
    assert_eq!(namespace.plane.get(&fixture.machine), None);
}

#[test]
fn a_machine_that_has_its_vm_or_is_being_deleted_holds_nothing_back() {
    let (namespace, _webhook) = guarded("vm-exists");
    let running = namespace.install(worker("running"));
    namespace.give_vm(&running);
    namespace
        .write("replace", &running.cut_at(0).secret)
        .warned(&["[empty]", "Its VM already exists"]);

    let leaving = namespace.install(worker("leaving"));
    namespace.plane.patch(
        &leaving.machine,
        json!({"metadata": {"finalizers": ["example.com/hold"]}}),
    );
    namespace.plane.delete(&leaving.machine);
    namespace
        .write("replace", &leaving.cut_at(0).secret)
        .warned(&["[empty]", "being deleted"]);
}

#[test]
fn clusterctl_move_and_a_velero_restore_can_create_what_was_there_before() {
    let (namespace, _webhook) = guarded("move");
    let mut restored = namespace.plan(hand_made("restored").cut_at(0));
    restored.objects().for_each(|object| {
        object["metadata"]["labels"]["velero.io/restore-name"] = json!("nightly")
    });
    namespace.write("create", &restored.secret).passed();
    namespace
        .write("create", &restored.machine)
        .warned(&["[empty]", "being restored"]);

    namespace
        .plane
        .patch(&namespace.cluster, json!({"spec": {"paused": true}}));
    let moved = namespace.prepare(pool("moved").cut_at(900));
    namespace
        .write("create", &moved.secret)
        .warned(&["[truncated]", "clusterctl move"]);
    let shares_secret = namespace.plan(hand_made("restored"));
    let mut second = shares_secret.machine;
    second["metadata"]["name"] = json!("second");
    namespace
        .write("create", &second)
        .warned(&["[empty]", "clusterctl move"]);
    // Only creates are the move's.
    namespace.release(&moved).refused("truncated");
}

#[test]
fn the_ignore_annotation_on_any_of_the_three_objects_makes_its_codes_warnings() {
    let (namespace, _webhook) = guarded("ignore");
    let annotated = |name: &str, index: usize, codes: &str| {
        let mut fixture = Fixture::load("broken/go-template").named(name);
        fixture.objects().nth(index).unwrap()["metadata"]["annotations"] =
            json!({"bootcheck.dev/ignore": codes});
        namespace.write("create", &namespace.prepare(fixture).secret)
    };
    for (name, index, codes) in [
        ("machine", 0, "all"),
        ("config", 2, "empty, template-invalid"),
        ("secret", 3, "template-invalid"),
    ] {
        annotated(name, index, codes).warned(&["[template-invalid]", "bootcheck.dev/ignore"]);
    }
    annotated("other-code", 0, "truncated").refused("template-invalid");
}

#[test]
fn an_old_error_excuses_only_the_same_fault() {
    let namespace = Namespace::new("same-fault");
    let with_files = |first: &str, second: &str| {
        let file =
            |path, content| format!("- {{path: {path}, encoding: gz+b64, content: {content}}}\n");
        hand_made("node").with_payload(format!(
            "#cloud-config\nwrite_files:\n{}{}",
            file("/a", first),
            file("/b", second)
        ))
    };
    let sound = "H4sIAAAAAAAAA0sEAEO+t+gBAAAA";
    let corrupt = "H4sIAAAAAAAAA0sE";
    namespace.install(with_files(corrupt, sound));
    let _webhook = Server::webhook(&namespace, &[]);
    let replace = |fixture: Fixture| {
        namespace.write("replace --dry-run=server", &namespace.adopt(fixture.secret))
    };
    replace(with_files(&corrupt[..12], sound)).warned(&["[file-corrupt]"]);
    replace(with_files(sound, corrupt)).refused("file-corrupt");
}
