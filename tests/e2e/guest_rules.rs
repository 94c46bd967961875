//! The rules for what a guest does with a whole payload, at the servers and in the audit.

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::namespace::owner;
use bootcheck_testbed::servers::{Gate, Server};
use bootcheck_testbed::{Account, Fixture, Namespace, eventually};
use serde_json::{Value, json};

use crate::{assert_gate_refused, assert_says, audit, guarded, pool, verdict_of};

const WARN: &str = "--guest-rules=warn";

fn case(file: &str, name: &str) -> Fixture {
    Fixture::guest_case(file).named(name)
}

fn object(namespace: &Namespace, group: &str, kind: &str, name: &str, spec: Value) -> Value {
    let version = if group == "infrastructure." {
        "v1beta1"
    } else {
        "v1beta2"
    };
    let metadata = json!({"name": name, "namespace": namespace.name});
    json!({"apiVersion": format!("{group}cluster.x-k8s.io/{version}"), "kind": kind, "metadata": metadata, "spec": spec})
}

/// The deployment `md` on 1.29, whose template `t` has a flag that 1.30 lacks.
fn deployment(namespace: &Namespace) -> Value {
    let config = case("sound/kubelet-acr-flag-1-29", "t").config["spec"].take();
    let vm = json!({"vmSize": "Standard_D2s_v3", "osDisk": {"osType": "Linux"}});
    for (group, kind, spec) in [
        ("bootstrap.", "KubeadmConfigTemplate", config),
        ("infrastructure.", "AzureMachineTemplate", vm),
    ] {
        namespace.plane.create(&object(
            namespace,
            group,
            kind,
            "t",
            json!({"template": {"spec": spec}}),
        ));
    }
    let machine = json!({
        "clusterName": "demo", "version": "v1.29.4",
        "bootstrap": {"configRef": {"apiGroup": "bootstrap.cluster.x-k8s.io", "kind": "KubeadmConfigTemplate", "name": "t"}},
        "infrastructureRef": {"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AzureMachineTemplate", "name": "t"},
    });
    let spec = json!({"clusterName": "demo", "selector": {}, "template": {"spec": machine}});
    namespace
        .plane
        .create(&object(namespace, "", "MachineDeployment", "md", spec))
}

fn events_on(namespace: &Namespace, kind: &str) -> Vec<Value> {
    eventually("an event", || {
        let events: Vec<_> = namespace
            .events()
            .into_iter()
            .filter(|it| it["involvedObject"]["kind"] == kind)
            .collect();
        (!events.is_empty()).then_some(events)
    })
}

#[test]
fn set_to_warn_they_leave_an_event_a_record_and_would_refuse() {
    let namespace = Namespace::new("guest-warn");
    let azure = Azure::accepting();
    let webhook = Server::webhook(&namespace, &[WARN]);
    let fixture = namespace.prepare(case("doomed/kubeadm-unreached/shell-apostrophe", "node"));
    let says = [
        "[kubeadm-unreached]",
        "preKubeadmCommands[0]",
        "Enforcing the guest rules would refuse this.",
    ];
    namespace.write("create", &fixture.secret).warned(&says);
    namespace.release(&fixture).warned(&says);
    let gate = Gate::start(&namespace.plane.kubeconfig(Account::Gate), &azure, &[WARN]);
    assert_eq!(
        gate.put(&put_for(&namespace, &fixture, "node", fixture.payload()))
            .status,
        200
    );

    let status =
        namespace.record("node", |status| status["submitted"]["forwarded"] == true)["status"]
            .take();
    assert_eq!(
        (&status["verdict"], &status["findings"][0]["code"]),
        (&json!("fail"), &json!("kubeadm-unreached"))
    );
    let event = events_on(&namespace, "Machine").remove(0);
    assert_eq!(event["reason"], "BootstrapDataInvalid");
    assert_says(&event["message"], "then delete the Machine");
    assert_eq!(webhook.metric("decisions_total", "would-refuse"), 2.0);
    assert_eq!(gate.server.metric("decisions_total", "would-refuse"), 1.0);
    // The older rules refuse all the same.
    namespace
        .write(
            "create",
            &namespace
                .prepare(case("doomed/kubeadm-unreached/shell-apostrophe", "cut").cut_at(300))
                .secret,
        )
        .refused("truncated");
}

#[test]
fn by_default_they_refuse_by_the_machine_s_version_unless_their_code_is_lowered() {
    let namespace = Namespace::new("guest-enforce");
    let azure = Azure::accepting();
    let stored = |file, name| namespace.install(case(file, name));
    let removed = stored("doomed/flag-removed/kubelet-acr-flag-1-30", "a");
    let lowered = stored("doomed/file-unwritable/files-owner-integer", "b");
    let flags = ["--warn-only=file-unwritable"];
    let gate = Gate::start(&namespace.plane.kubeconfig(Account::Gate), &azure, &flags);
    let put = |fixture: &Fixture| {
        gate.put(&put_for(
            &namespace,
            fixture,
            fixture.name(),
            fixture.payload(),
        ))
    };
    assert_gate_refused(&put(&removed), "flag-removed");
    assert_eq!(put(&lowered).status, 200);

    let _webhook = Server::webhook(&namespace, &flags);
    let create =
        |file, name| namespace.write("create", &namespace.prepare(case(file, name)).secret);
    // The same bytes, so that a cache which ignored the version would answer wrongly.
    assert_eq!(
        case("sound/kubelet-acr-flag-1-29", "c").payload(),
        removed.payload()
    );
    create("sound/kubelet-acr-flag-1-29", "c").passed();
    assert_says(
        create("doomed/flag-removed/kubelet-acr-flag-1-30", "d").refused("flag-removed"),
        "--azure-container-registry-config",
    );
    create("doomed/file-unwritable/files-owner-integer", "e")
        .warned(&["[file-unwritable]", "--warn-only makes this a warning"]);
    assert_eq!(
        namespace.record("e", |status| status["admitted"].is_object())["status"]["verdict"],
        "warn"
    );
    assert_eq!(
        verdict_of(&audit(&namespace, &["--warn-only=file-unwritable"]), "e"),
        "warn: file-unwritable"
    );
}

#[test]
fn warn_mode_refuses_nothing_even_with_the_guest_rules_enforced() {
    let namespace = Namespace::new("guest-mode");
    let _webhook = Server::webhook(&namespace, &["--mode=warn"]);
    namespace
        .write(
            "create",
            &namespace
                .prepare(case("doomed/kubeadm-unreached/shell-exit-zero", "node"))
                .secret,
        )
        .warned(&["[kubeadm-unreached]"]);
}

#[test]
fn a_new_version_is_checked_against_the_template_at_once() {
    let namespace = Namespace::new("guest-upgrade");
    let deployment = deployment(&namespace);
    let mut fixture = pool("pool");
    let config = case("sound/kubelet-acr-flag-1-29", "t").config["spec"].take();
    fixture.config["spec"] = config.clone();
    fixture.machine_spec()["version"] = json!("v1.29.4");
    let pool = namespace.prepare(fixture).machine;
    let infra = json!({"spec": {"infrastructureRef": deployment["spec"]["template"]["spec"]["infrastructureRef"]}});
    let spec = json!({"version": "v1.29.4", "kubeadmConfigSpec": config, "machineTemplate": infra});
    let control_plane = namespace.plane.create(&object(
        &namespace,
        "controlplane.",
        "KubeadmControlPlane",
        "cp",
        spec,
    ));

    let _webhook = Server::webhook(&namespace, &[]);
    for (rollout, template) in [
        (&deployment, "KubeadmConfigTemplate guest-upgrade/t"),
        (&pool, "KubeadmConfig guest-upgrade/pool"),
        (&control_plane, "spec.kubeadmConfigSpec"),
    ] {
        let set_version = |version: &str| {
            let spec = json!({"spec": {"version": version}});
            namespace.patch(
                rollout,
                &if rollout == &control_plane {
                    spec
                } else {
                    json!({"spec": {"template": spec}})
                },
            )
        };
        set_version("v1.29.5").passed();
        let upgraded = set_version("v1.30.3");
        if rollout == &control_plane {
            assert_says(upgraded.refused("flag-removed"), template);
            continue;
        }
        upgraded.warned(&["[flag-removed]", template, "Kubernetes 1.30 no longer has"]);
        assert_says(
            &events_on(&namespace, rollout["kind"].as_str().unwrap())[0]["message"],
            "[flag-removed]",
        );
    }
}

#[test]
fn an_edit_of_only_these_sections_reaches_the_webhook() {
    let (namespace, _webhook) = guarded("guest-filter");
    let broken = "{{.Name}}";
    let additional = json!({"containerLinuxConfig": {"additionalConfig": "variant: flatcar"}});
    for (name, start, edit, says) in [
        (
            "a",
            json!({"verbosity": 1}),
            json!({"ntp": {"servers": [broken]}}),
            ".ntp)",
        ),
        (
            "b",
            json!({"verbosity": 1}),
            json!({"diskSetup": {"filesystems": [{"device": broken, "filesystem": "ext4"}]}}),
            ".diskSetup.",
        ),
        (
            "c",
            json!({"format": "ignition"}),
            json!({"ignition": additional}),
            "`variant` is Butane's",
        ),
        (
            "d",
            json!({"verbosity": 1}),
            json!({"joinConfiguration": {"nodeRegistration": {"name": broken}}}),
            ".nodeRegistration.name)",
        ),
    ] {
        let template = object(
            &namespace,
            "bootstrap.",
            "KubeadmConfigTemplate",
            name,
            json!({"template": {"spec": start}}),
        );
        namespace.write("create", &template).passed();
        namespace
            .patch(&template, &json!({"spec": {"template": {"spec": edit}}}))
            .warned(&[says]);
    }
}

#[test]
fn a_refusal_leaves_one_event_on_the_deployment_which_names_the_template() {
    let (namespace, webhook) = guarded("guest-rollout");
    let deployment = deployment(&namespace);
    let mut set = object(
        &namespace,
        "",
        "MachineSet",
        "workers",
        deployment["spec"].clone(),
    );
    set["metadata"]["ownerReferences"] = owner(&deployment);
    namespace.plane.create(&set);
    for name in ["a", "b", "c"] {
        let fixture =
            namespace.prepare(namespace.in_set(Fixture::load("broken/go-template").named(name)));
        namespace
            .write("create", &fixture.secret)
            .refused("template-invalid");
    }
    webhook.wait_for_writes();
    assert_eq!(events_on(&namespace, "MachineDeployment").len(), 1);
    let described = namespace
        .kubectl(&["describe", "machinedeployment", "md"], "")
        .stdout;
    assert_says(
        described,
        "is made from KubeadmConfigTemplate t. [template-invalid]",
    );
}

#[test]
fn the_audit_judges_the_templates_in_use_also_for_a_later_version() {
    let namespace = Namespace::new("guest-audit");
    deployment(&namespace);
    let unused = json!({"template": {"spec": {"preKubeadmCommands": ["{{.Name}}"]}}});
    namespace.plane.create(&object(
        &namespace,
        "bootstrap.",
        "KubeadmConfigTemplate",
        "unused",
        unused,
    ));
    let joined = namespace.install(case("sound/kubelet-acr-flag-1-29", "node"));
    namespace.give_node(&joined);

    let now = audit(&namespace, &[]);
    assert_eq!(
        (
            now.status,
            verdict_of(&now, "t"),
            now.json()["results"].as_array().unwrap().len()
        ),
        (0, "pass:".into(), 3)
    );
    let later = audit(&namespace, &["--kubernetes-version=1.30"]);
    assert_eq!(
        (
            later.status,
            verdict_of(&later, "t"),
            verdict_of(&later, "node")
        ),
        (1, "fail: flag-removed".into(), "pass:".into())
    );
    assert_eq!(
        audit(
            &namespace,
            &["--kubernetes-version=1.30", "--cluster=other"]
        )
        .status,
        0
    );
}

#[test]
fn a_cluster_class_draws_a_warning_for_its_patches() {
    let (namespace, _webhook) = crate::guarded("class");
    let class = |case: &str| {
        let class = bootcheck_testbed::manifest(&format!(
            "tests/cases/repos/{case}/repo/classes/class.yaml"
        ))
        .remove(0);
        namespace.write("create --dry-run=server", &namespace.adopt(class))
    };
    class("cluster-class").passed();
    class("cluster-class-go-template-in-value").warned(&[
        "[template-invalid]",
        "(Patch clusterName at spec.patches[1]",
    ]);
}
