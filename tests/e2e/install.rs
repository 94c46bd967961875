//! The chart and the install file.

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::servers::{Gate, wait_for_rules};
use bootcheck_testbed::{ControlPlane, Namespace, eventually, manifest};
use serde_json::{Value, json};

use crate::chart::{HOME, Release, render, template};
use crate::{assert_gate_refused, assert_says, worker};

#[track_caller]
fn find(objects: &[Value], kind: &str) -> Value {
    objects
        .iter()
        .find(|object| object["kind"] == kind)
        .cloned()
        .unwrap_or_else(|| panic!("no {kind}"))
}

#[test]
fn the_install_file_is_what_the_chart_renders() {
    let sorted = |mut objects: Vec<Value>| {
        objects.sort_by_key(|object| format!("{}{}", object["kind"], object["metadata"]["name"]));
        objects
    };
    assert!(
        sorted(render(&["--set=createNamespace=true"]))
            == sorted(manifest("manifests/install.yaml")),
        "run `make manifests`"
    );
}

#[test]
fn values_reach_the_objects_and_bad_ones_are_refused() {
    let objects = render(&[
        "--set=failurePolicy=Fail,namespaces.include={a},namespaces.exclude={b},certificate.source=openshift",
    ]);
    let rules = find(&objects, "ValidatingWebhookConfiguration");
    for webhook in rules["webhooks"].as_array().unwrap() {
        let only_warns = ["kubeadm", "-version.", "clusterclasses"]
            .iter()
            .any(|part| webhook["name"].as_str().unwrap().contains(part));
        assert_eq!(
            webhook["failurePolicy"],
            if only_warns { "Ignore" } else { "Fail" }
        );
        let selected = &webhook["namespaceSelector"]["matchExpressions"];
        assert_eq!(
            (&selected[0]["values"], &selected[1]["values"]),
            (
                &json!(["kube-system", "bootcheck-system", "b"]),
                &json!(["a"])
            )
        );
    }
    assert_eq!(
        rules["metadata"]["annotations"]["service.beta.openshift.io/inject-cabundle"],
        "true"
    );
    assert_says(
        find(&objects, "Service"),
        "\"service.beta.openshift.io/serving-cert-secret-name\":\"bootcheck-tls\"",
    );
    assert!(objects.iter().all(|object| object["kind"] != "Certificate"));

    let objects = render(&[
        "--set=monitoring.alerts=true,monitoring.dashboard=true,monitoring.podMonitor=true,clientAuth.caConfigMap=ca",
    ]);
    assert_eq!(
        find(&objects, "PrometheusRule")["spec"],
        manifest("manifests/chart/files/alerts.yaml")[0]
    );
    assert_says(
        find(&objects, "Deployment"),
        "--client-ca=/etc/bootcheck/client/ca.crt",
    );
    for (value, cause) in [
        ("mode=audit", "mode"),
        ("replica=3", "replica"),
        ("certificate.source=secret", "secretName"),
    ] {
        let output = template(&["--set", value]);
        assert!(
            output.status != 0 && output.stderr.contains(cause),
            "{output:?}"
        );
    }
}

#[test]
fn only_the_monitor_gets_an_azure_identity_and_only_when_one_is_named() {
    let with_identity = |objects: Vec<Value>| -> Vec<Value> {
        let has_it = |object: &&Value| object.to_string().contains("AZURE_CLIENT_ID");
        objects
            .iter()
            .filter(has_it)
            .map(|object| object["metadata"]["name"].clone())
            .collect()
    };
    assert!(with_identity(render(&[])).is_empty());
    assert_eq!(
        with_identity(render(&[
            "--set=monitor.azure.clientID=a,monitor.azure.tenantID=b"
        ])),
        ["bootcheck-monitor"]
    );
    assert_says(
        template(&["--set=monitor.azure.clientID=a"]).stderr,
        "needs monitor.azure.tenantID",
    );
    assert!(
        !template(&["--set=monitor.enabled=false"])
            .succeeded()
            .contains("bootcheck-monitor")
    );
    // As after `helm upgrade --reuse-values` from 0.1.0.
    assert_eq!(render(&["--set=monitor=null"]), render(&[]));
}

#[test]
fn the_chart_installs_runs_with_its_own_settings_and_uninstalls_cleanly() {
    let plane = ControlPlane::start(|_| true);
    let release = Release::install(
        &plane,
        "chart",
        json!({"failurePolicy": "Fail", "networkPolicy": {"enabled": true}}),
    );
    let server = release.run_webhook();
    let _monitor = release.run_monitor();
    for probe in ["readinessProbe", "livenessProbe"] {
        let path =
            release.pod_of("bootcheck")["spec"]["containers"][0][probe]["httpGet"]["path"].take();
        assert_eq!(server.status_of(path.as_str().unwrap()), Some(200));
    }

    let namespace = Namespace::on(&plane, "workloads");
    wait_for_rules(&namespace);
    let broken = namespace.prepare(worker("node").cut_at(0));
    namespace.write("create", &broken.secret).refused("empty");
    namespace.record("node", |status| status["verdict"] == "fail");
    let audit = release.get("batch/v1", "CronJob", "bootcheck-audit")["spec"].take();
    assert_eq!(
        (
            &audit["suspend"],
            &audit["jobTemplate"]["spec"]["backoffLimit"]
        ),
        (&json!(true), &json!(0))
    );
    assert_says(
        release.run_audit().stdout,
        "[empty] The payload is empty (Secret workloads/node).",
    );
    namespace.fail_vm(&broken);
    namespace.record("node", |status| {
        status["diagnosis"]["cause"] == "provisioning-timed-out"
    });
    let viewers = release.plane.kubectl(
        &[
            "get",
            "clusterroles",
            "-l",
            "rbac.authorization.k8s.io/aggregate-to-view",
            "-o",
            "json",
        ],
        "",
    );
    assert_says(viewers.succeeded(), "bootstraprecords");

    drop(server);
    assert_says(
        namespace.write("create", &broken.secret).stderr,
        "failed calling webhook",
    );
    for name in ["kube-system", HOME] {
        plane
            .kubectl(
                &[
                    "create",
                    "secret",
                    "generic",
                    "exempt",
                    "--from-literal=value=",
                    "-n",
                    name,
                ],
                "",
            )
            .passed();
    }
    assert_says(
        &release.doctor(&[]).1[0],
        "fail webhook A dry run of an empty bootstrap Secret in default failed",
    );
    release.helm(&["uninstall", "bootcheck"]).succeeded();
    eventually("writes to pass", || {
        (plane.try_create(&broken.secret, "").status == 201).then_some(())
    });
    let left = plane.kubectl(
        &[
            "get",
            "validatingadmissionpolicies,validatingwebhookconfigurations,clusterroles,clusterrolebindings,deployments,cronjobs",
            "-A",
            "-o",
            "name",
        ],
        "",
    );
    assert!(!left.succeeded().contains("bootcheck"), "{left:?}");
    assert_eq!(namespace.records().len(), 1);
}

#[test]
fn with_namespaced_roles_nothing_is_read_elsewhere_and_every_part_still_works() {
    let plane = ControlPlane::start(|_| true);
    let [east, west, other] = ["east", "west", "other"].map(|name| Namespace::on(&plane, name));
    Namespace::without_cluster(&plane, "capz-system");
    let values = json!({"rbac": {"namespaced": true}, "namespaces": {"include": ["east", "west"]}, "gate": {"enabled": true}});
    let release = Release::install(&plane, "chart", values);
    for account in [
        "bootcheck-system:bootcheck",
        "bootcheck-system:bootcheck-audit",
        "bootcheck-system:bootcheck-monitor",
        "capz-system:capz-manager",
    ] {
        let may_read = |namespace: &str| {
            plane
                .kubectl(
                    &[
                        "auth",
                        "can-i",
                        "get",
                        "secrets",
                        "-n",
                        namespace,
                        &format!("--as=system:serviceaccount:{account}"),
                    ],
                    "",
                )
                .status
                == 0
        };
        assert_eq!(
            ["east", "west", "other", HOME].map(may_read),
            [true, true, false, false],
            "{account}"
        );
    }
    [&east, &west, &other]
        .into_iter()
        .for_each(|namespace| namespace.fail_vm(&namespace.install(worker("failed"))));
    let webhook = release.run_webhook();
    let monitor = release.run_monitor();
    webhook.wait_for_watches(7);
    for namespace in [&east, &west] {
        wait_for_rules(namespace);
        namespace
            .write(
                "create",
                &namespace.prepare(worker("node").cut_at(0)).secret,
            )
            .refused("empty");
        namespace.record("node", |status| status["verdict"] == "fail");
        namespace.record("failed", |status| {
            status["diagnosis"]["cause"] == "provisioning-timed-out"
        });
    }
    let audit = release.run_audit();
    assert!(
        audit
            .stdout
            .contains("4 results: 0 pass, 0 warn, 4 fail, 0 unknown")
            && other.records().is_empty(),
        "{audit:?}"
    );
    assert!(
        ![&webhook, &monitor]
            .iter()
            .any(|server| server.process.log().contains("WARN")),
        "{}",
        monitor.process.log()
    );
    assert_says(
        template(&["--set=rbac.namespaced=true"]).stderr,
        "needs namespaces.include",
    );
}

#[test]
fn a_namespace_that_is_missing_hides_no_other_and_is_noticed_when_it_comes() {
    let plane = ControlPlane::start(|_| true);
    let azure = Azure::accepting();
    let [late, east] = ["a-late", "east"].map(|name| Namespace::on(&plane, name));
    let capz = Namespace::without_cluster(&plane, "capz-system");
    capz.kubectl(&["create", "serviceaccount", "capz-manager"], "")
        .succeeded();
    let values = json!({"rbac": {"namespaced": true}, "namespaces": {"include": ["a-late", "east"]}, "gate": {"enabled": true}});
    let release = Release::install(&plane, "chart", values);
    // Without its roles it answers as a namespace that does not exist.
    let roles = late
        .kubectl(&["get", "rolebindings", "-o", "json"], "")
        .json();
    late.kubectl(&["delete", "rolebindings", "--all"], "")
        .succeeded();
    let [_, broken] = [&late, &east].map(|namespace| namespace.install(worker("node").cut_at(900)));
    late.fail_vm(&late.install(worker("failed")));
    east.fail_vm(&east.install(worker("failed")));

    let audit = release.run_audit();
    assert_says(&audit.stdout, "[truncated] The payload ends at byte 900");
    assert_says(
        &audit.stdout,
        "The machines of Namespace a-late could not be read",
    );
    assert_says(
        &audit.stdout,
        "3 results: 0 pass, 0 warn, 2 fail, 1 unknown",
    );

    // With no tag and no index to go by, the gate must search.
    let mut put = put_for(&east, &broken, "node", broken.payload());
    put["body"]["tags"] = json!({});
    east.kubectl(&["delete", "azureclusters", "--all"], "")
        .succeeded();
    let kubeconfig = plane.kubeconfig_with(&plane.token("capz-system", "capz-manager"), plane.port);
    let reply = Gate::start(&kubeconfig, &azure, &["--namespaces=a-late,east"]).put(&put);
    assert_gate_refused(&reply, "truncated");
    assert!(!reply.body.contains("retry may pass"), "{reply:?}");

    let _monitor = release.run_monitor();
    east.record("failed", |status| {
        status["diagnosis"]["cause"] == "provisioning-timed-out"
    });
    roles["items"]
        .as_array()
        .unwrap()
        .iter()
        .for_each(|binding| drop(plane.create(&late.adopt(binding.clone()))));
    late.record("failed", |status| {
        status["diagnosis"]["cause"] == "provisioning-timed-out"
    });
}
