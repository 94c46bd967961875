//! Upgrades from each release's own manifests.

use std::path::PathBuf;
use std::process::Command;

use bootcheck_testbed::process::{run, scratch};
use bootcheck_testbed::servers::wait_for_rules;
use bootcheck_testbed::{
    ControlPlane, Namespace, eventually, manifest, repository, yaml_documents,
};
use serde_json::{Value, json};

use crate::chart::{HOME, Release};
use crate::forgery::{path_in_rules, remove_path};
use crate::{assert_says, worker};

fn released(version: &str) -> PathBuf {
    let folder = scratch("");
    run(
        Command::new("tar")
            .arg("-xzf")
            .arg(repository(&format!(
                "tests/releases/{version}-manifests.tar.gz"
            )))
            .current_dir(&folder),
        "",
    )
    .succeeded();
    folder
}

/// Its machine, and a record with every field that 0.1.0 wrote.
fn store_record(namespace: &Namespace) -> Value {
    let machine = namespace.install(worker("linux-worker")).machine;
    let mut record = namespace.adopt(manifest("tests/records/v1alpha1.yaml").remove(0));
    record["spec"]["machineRef"]["uid"] = machine["metadata"]["uid"].clone();
    eventually("the CRD", || {
        Some(namespace.plane.try_create(&record, "")).filter(|reply| reply.status == 201)
    })
    .json()
}

#[test]
fn the_install_file_is_applied_over_the_old_one_and_records_are_kept() {
    let plane = ControlPlane::start(|_| true);
    let namespace = Namespace::on(&plane, "workloads");
    let apply = |file: PathBuf| {
        let mut objects = yaml_documents(&std::fs::read_to_string(file).unwrap());
        objects.retain(|object| object["apiVersion"] != "cert-manager.io/v1");
        objects.sort_by_key(|object| object["kind"] != "Namespace");
        plane
            .kubectl(
                &["apply", "-f", "-"],
                &objects.iter().map(Value::to_string).collect::<String>(),
            )
            .succeeded();
    };
    apply(released("0.1.0").join("install.yaml"));
    let record = store_record(&namespace);
    apply(released("0.2.0").join("install.yaml"));
    apply(repository("manifests/install.yaml"));
    assert_eq!(
        path_in_rules(&plane),
        "",
        "a tool that compares the rules with the file would undo the secret path"
    );
    eventually("the new column", || {
        namespace
            .kubectl(&["get", "bootstraprecords"], "")
            .stdout
            .contains("CAUSE")
            .then_some(())
    });
    assert_eq!(namespace.records(), [record]);
}

#[test]
fn the_chart_upgrades_with_its_old_values_beside_the_hand_applied_role() {
    let plane = ControlPlane::start(|_| true);
    let old = released("0.1.0");
    let namespace = Namespace::on(&plane, "workloads");
    Namespace::without_cluster(&plane, "capz-system");
    let release = Release::install(
        &plane,
        old.join("chart").to_str().unwrap(),
        json!({"replicas": 3}),
    );
    plane
        .kubectl(
            &["apply", "-f", old.join("gate/rbac.yaml").to_str().unwrap()],
            "",
        )
        .succeeded();
    let record = store_record(&namespace);

    let upgrade = |args: &[&str]| {
        release.helm(&[&["upgrade", "bootcheck", "chart", "--reuse-values"], args].concat())
    };
    assert_says(upgrade(&[]).succeeded(), "The gate is off");
    let port = format!(
        "--set=monitor.port={}",
        bootcheck_testbed::process::free_port()
    );
    assert_says(
        upgrade(&["--set=gate.enabled=true", &port]).succeeded(),
        "kubectl rollout restart deployment -n capz-system -l control-plane=",
    );
    assert_eq!(
        release.get("apps/v1", "Deployment", "bootcheck")["spec"]["replicas"],
        3
    );
    assert_says(release.pod_of("bootcheck"), "--guest-rules=enforce");
    plane
        .kubectl(
            &[
                "get",
                "clusterrolebinding",
                "bootcheck-gate",
                "bootcheck-injected-gate",
            ],
            "",
        )
        .succeeded();

    let _webhook = release.run_webhook();
    let _monitor = release.run_monitor();
    wait_for_rules(&namespace);
    namespace.fail_vm(&namespace.install(worker("later")));
    namespace.record("later", |status| {
        status["admitted"].is_object() && status["diagnosis"].is_object()
    });
    assert_eq!(plane.get(&record), Some(record));
}

#[test]
fn the_path_stays_plain_until_the_last_replica_of_0_2_0_is_gone() {
    let plane = ControlPlane::start(|_| true);
    let namespace = Namespace::on(&plane, "workloads");
    let release = Release::install(
        &plane,
        released("0.2.0").join("chart").to_str().unwrap(),
        json!({}),
    );
    let step = [
        "upgrade",
        "bootcheck",
        "chart",
        "--reuse-values",
        "--set=guestRules=enforce",
    ];
    release.helm(&step).succeeded();
    assert_says(release.pod_of("bootcheck"), "--guest-rules=enforce");
    let set_updated_replicas = |count: usize| {
        let patch = format!(
            "--patch={}",
            json!({"status": {"replicas": 2, "updatedReplicas": count}})
        );
        plane
            .kubectl(
                &[
                    "patch",
                    "deployment/bootcheck",
                    "-n",
                    HOME,
                    "--subresource=status",
                    &patch,
                ],
                "",
            )
            .succeeded();
    };
    set_updated_replicas(1);

    let webhook = release.run_webhook();
    wait_for_rules(&namespace);
    assert_eq!(
        (
            path_in_rules(&plane).as_str(),
            webhook.metric("webhook_path", "plain")
        ),
        ("/validate", 1.0)
    );
    assert_says(
        release.doctor(&[]).1.join("\n"),
        "warn path The webhook answers anyone until",
    );

    // As `kubectl apply` does.
    remove_path(&plane);
    eventually("the plain path again", || {
        (path_in_rules(&plane) == "/validate").then_some(())
    });
    wait_for_rules(&namespace);

    set_updated_replicas(2);
    let broken = namespace.prepare(worker("node").cut_at(0));
    eventually("the plain path to close", || {
        namespace.write("create", &broken.secret).refused("empty");
        (webhook.post(b"{}").status == 403).then_some(())
    });
    release.helm(&step).succeeded();
    eventually("the secret path", || {
        path_in_rules(&plane)
            .starts_with("/validate/")
            .then_some(())
    });
}
