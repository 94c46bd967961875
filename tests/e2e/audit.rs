//! `bootcheck audit` on a live cluster.

use bootcheck_testbed::process::{program, run};
use bootcheck_testbed::servers::Server;
use bootcheck_testbed::{Account, ControlPlane, Fixture, Namespace};
use serde_json::json;

use crate::{assert_says, audit, hand_made, pool, result_of, verdict_of, worker};

#[test]
fn it_finds_what_slipped_by_and_what_changed_unobserved_and_changes_nothing() {
    let namespace = Namespace::new("audit");
    let webhook = Server::webhook(&namespace, &[]);
    let changed = namespace.install(worker("changed"));
    let cut_later = namespace.install(worker("cut-later"));
    namespace.install(pool("sound"));
    webhook.wait_for_writes();
    drop(webhook);
    namespace
        .write("replace", &changed.with_token("second").secret)
        .passed();
    namespace.give_node(&cut_later);
    namespace
        .write("replace", &cut_later.cut_before("users:").secret)
        .passed();
    namespace.install(Fixture::load("broken/go-template").named("slipped"));
    let joined = namespace.install(worker("joined").cut_before("users:"));
    namespace.give_node(&joined);

    // Another test's gate may write the cluster's record, so only the machines' are compared.
    let state = || {
        let kinds = "machines.cluster.x-k8s.io,secrets,events,reports";
        let objects = namespace.kubectl(&["get", kinds, "-o", "json"], "").stdout;
        (objects, namespace.records())
    };
    let before = state();
    let output = audit(&namespace, &[]);
    assert_eq!(
        (output.status, output.stderr.as_str(), state()),
        (1, "", before)
    );
    assert_eq!(
        ["sound", "changed", "cut-later", "slipped", "joined"]
            .map(|name| verdict_of(&output, name)),
        [
            "pass:",
            "warn: changed-after-release",
            "fail: truncated changed-after-release",
            "fail: template-invalid",
            "warn: config-changed",
        ]
    );
    assert_eq!(
        result_of(&output, "slipped")["hops"]["admitted"],
        json!(null)
    );
    let table = namespace.bootcheck(&["audit"]).stdout;
    let row = table
        .lines()
        .find(|line| line.contains(" sound "))
        .unwrap()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert_eq!(
        row,
        "audit MachinePool sound 2,170 B b0b322c2 2,170 B b0b322c2 not observed proved pass"
    );
}

#[test]
fn it_walks_pages_namespaces_and_clusters() {
    let namespaces = ["audit-many", "audit-few"].map(Namespace::new);
    for (index, namespace) in (0..260).zip(
        [&namespaces[1]]
            .into_iter()
            .chain(std::iter::repeat(&namespaces[0])),
    ) {
        let mut fixture = namespace.plan(hand_made(&format!("node-{index:03}")));
        fixture.machine["spec"]["clusterName"] = json!("paged");
        // Some Secrets are found by the list, and the rest by name.
        if index % 2 == 0 {
            fixture.secret["metadata"]["labels"] =
                json!({"cluster.x-k8s.io/cluster-name": "paged"});
        }
        let fixture = if index >= 258 {
            fixture.cut_at(0)
        } else {
            fixture
        };
        [&fixture.secret, &fixture.machine]
            .into_iter()
            .for_each(|object| drop(namespace.plane.create(object)));
    }
    namespaces[1].install(hand_made("of-another-cluster"));
    let kubeconfig = namespaces[0].plane.kubeconfig(Account::Audit);
    let output = run(
        program("bootcheck").args([
            "audit",
            "-A",
            "--cluster",
            "paged",
            "--kubeconfig",
            &kubeconfig,
        ]),
        "",
    );
    assert_says(
        &output.stdout,
        "260 results: 258 pass, 0 warn, 2 fail, 0 unknown",
    );
    assert_says(
        namespaces[1].bootcheck(&["audit"]).succeeded(),
        "2 results: 2 pass",
    );
    assert_says(
        namespaces[1]
            .bootcheck(&["audit", "--cluster", "absent"])
            .stderr,
        "No Azure machines of cluster absent",
    );
}

#[test]
fn what_cannot_be_read_is_unknown_and_never_a_pass() {
    let namespace = Namespace::new("audit-denied");
    namespace.install(worker("node"));
    namespace.install(pool("pool"));
    for args in [
        "create serviceaccount reader",
        "create role reader --verb=list --resource=machines.cluster.x-k8s.io,machinepools.cluster.x-k8s.io",
        "create rolebinding reader --role=reader --serviceaccount=audit-denied:reader",
    ] {
        namespace
            .kubectl(&args.split(' ').collect::<Vec<_>>(), "")
            .succeeded();
    }
    let plane = namespace.plane;
    let output = audit(
        &namespace,
        &[
            "--kubeconfig",
            &plane.kubeconfig_with(&plane.token("audit-denied", "reader"), plane.port),
        ],
    );
    let result = result_of(&output, "node");
    assert_eq!((output.status, &result["verdict"]), (2, &json!("unknown")));
    assert_says(
        &result["findings"][0]["message"],
        "Secret audit-denied/node could not be read: the API server answered 403",
    );
    let templates = result_of(&output, "*");
    assert_eq!(templates["verdict"], "unknown");
    assert_says(
        &templates["findings"][0]["message"],
        "Templates could not be read: the API server answered 403",
    );
    assert_says(
        &result_of(&output, "pool")["findings"],
        "azuremachinepoolmachines",
    );

    let output = audit(
        &namespace,
        &[
            "--kubeconfig",
            &plane.kubeconfig_with("none", bootcheck_testbed::process::free_port()),
        ],
    );
    assert!(
        output.status == 2 && output.stderr.contains("the API server cannot be reached"),
        "{output:?}"
    );
}

#[test]
fn it_finds_stuck_and_failed_machines_only_after_the_set_time() {
    let namespace = Namespace::new("audit-stuck");
    let [_waiting, booting, failed, slow, running] =
        ["waiting", "booting", "failed", "slow", "running"]
            .map(|name| namespace.install(worker(name)));
    namespace.prepare(hand_made("no-secret"));
    let mut idle = pool("idle");
    idle.machine["spec"]["replicas"] = json!(0);
    namespace.install(idle);
    namespace.give_vm(&booting);
    namespace.give_node(&running);
    namespace.give_node(&slow);
    [&failed, &slow].into_iter().for_each(|fixture| {
        drop(
            namespace
                .plane
                .set_status(&fixture.infra, json!({"vmState": "Failed"})),
        )
    });

    let verdicts = |args: &[&str]| {
        let output = audit(&namespace, args);
        [
            "waiting",
            "booting",
            "failed",
            "slow",
            "running",
            "no-secret",
            "idle",
        ]
        .map(|name| verdict_of(&output, name))
    };
    let early = [
        "pass:",
        "pass:",
        "fail: provisioning-failed",
        "warn: provisioning-failed",
        "pass:",
        "warn: secret-missing",
        "pass:",
    ];
    assert_eq!(verdicts(&[]), early);
    assert_eq!(
        verdicts(&["--stuck-after=0s"]),
        [
            "fail: never-submitted",
            "fail: never-joined",
            early[2],
            early[3],
            "pass:",
            "fail: secret-missing",
            "pass:"
        ]
    );
    let late = audit(&namespace, &["--stuck-after=0s"]);
    assert_eq!(result_of(&late, "no-secret")["cause"]["code"], "no-secret");
    namespace
        .plane
        .patch(&namespace.cluster, json!({"spec": {"paused": true}}));
    assert_eq!(verdicts(&["--stuck-after=0s"]), early);
}

#[test]
fn publishing_keeps_one_report_a_namespace_and_needs_its_own_permission() {
    let plane = ControlPlane::start(|group| group != "machine.openshift.io");
    plane.install_permissions();
    let namespace = Namespace::on(&plane, "reports");
    let empty = namespace.install(Fixture::load("broken/empty"));
    let kubeconfig = plane.kubeconfig(Account::Audit);
    let publish = || {
        run(
            program("bootcheck").args(["audit", "-A", "--publish", "--kubeconfig", &kubeconfig]),
            "",
        )
    };
    assert_says(
        publish().stderr,
        "cannot publish the report: the API server answered 403",
    );

    let granted = crate::chart::render(&["--set=audit.publish=true"])
        .into_iter()
        .find(|it| it["kind"] == "ClusterRole" && it["metadata"]["name"] == "bootcheck-audit")
        .unwrap();
    plane.patch(&granted, json!({"rules": granted["rules"]}));
    bootcheck_testbed::eventually("the permission", || (publish().status == 1).then_some(()));
    let reports = || {
        plane.list(
            &json!({"apiVersion": "openreports.io/v1alpha1", "kind": "Report", "metadata": {}}),
        )
    };
    let report = reports().remove(0);
    assert_eq!(
        (
            &report["summary"]["fail"],
            &report["results"][0]["rule"],
            &report["results"][0]["resources"][0]["name"]
        ),
        (&json!(1), &json!("empty"), &json!("empty"))
    );
    plane.delete(&empty.machine);
    publish().succeeded();
    assert_eq!(
        reports()
            .iter()
            .map(|report| &report["summary"]["fail"])
            .collect::<Vec<_>>(),
        [&json!(0)]
    );
}

#[test]
fn the_one_namespace_that_is_asked_for_is_read_whatever_the_lists_say() {
    let namespace = Namespace::new("audit-excluded");
    namespace.install(worker("node"));
    assert_eq!(
        verdict_of(
            &audit(&namespace, &["--exclude-namespaces=audit-excluded"]),
            "node"
        ),
        "pass:"
    );
}
