//! An upgrade from release 0.1.0's own manifests.

use std::path::PathBuf;
use std::process::Command;

use bootcheck_testbed::process::{run, scratch};
use bootcheck_testbed::servers::wait_for_rules;
use bootcheck_testbed::{ControlPlane, Namespace, eventually, manifest, repository, yaml_documents};
use serde_json::{Value, json};

use crate::chart::Release;
use crate::{assert_says, worker};

fn released() -> PathBuf {
    let folder = scratch("");
    run(
        Command::new("tar").arg("-xzf").arg(repository("tests/releases/0.1.0-manifests.tar.gz")).current_dir(&folder),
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
    eventually("the CRD", || Some(namespace.plane.try_create(&record, "")).filter(|reply| reply.status == 201)).json()
}

#[test]
fn the_install_file_is_applied_over_the_old_one_and_records_are_kept() {
    let plane = ControlPlane::start(|_| true);
    let namespace = Namespace::on(&plane, "workloads");
    let apply = |file: PathBuf| {
        let mut objects = yaml_documents(&std::fs::read_to_string(file).unwrap());
        objects.retain(|object| object["apiVersion"] != "cert-manager.io/v1");
        objects.sort_by_key(|object| object["kind"] != "Namespace");
        plane.kubectl(&["apply", "-f", "-"], &objects.iter().map(Value::to_string).collect::<String>()).succeeded();
    };
    apply(released().join("install.yaml"));
    let record = store_record(&namespace);
    apply(repository("manifests/install.yaml"));
    eventually("the new column", || {
        namespace.kubectl(&["get", "bootstraprecords"], "").stdout.contains("CAUSE").then_some(())
    });
    assert_eq!(namespace.records(), [record]);
}

#[test]
fn the_chart_upgrades_with_its_old_values_beside_the_hand_applied_role() {
    let (plane, old) = (ControlPlane::start(|_| true), released());
    let namespace = Namespace::on(&plane, "workloads");
    Namespace::without_cluster(&plane, "capz-system");
    let release = Release::install(&plane, old.join("chart").to_str().unwrap(), json!({"replicas": 3}));
    plane.kubectl(&["apply", "-f", old.join("gate/rbac.yaml").to_str().unwrap()], "").succeeded();
    let record = store_record(&namespace);

    let upgrade = |args: &[&str]| release.helm(&[&["upgrade", "bootcheck", "chart", "--reuse-values"], args].concat());
    assert_says(upgrade(&[]).succeeded(), "The gate is off");
    let port = format!("--set=monitor.port={}", bootcheck_testbed::process::free_port());
    assert_says(
        upgrade(&["--set=gate.enabled=true", &port]).succeeded(),
        "kubectl rollout restart deployment -n capz-system -l control-plane=",
    );
    assert_eq!(release.get("apps/v1", "Deployment", "bootcheck")["spec"]["replicas"], 3);
    assert_says(release.pod_of("bootcheck"), "--guest-rules=warn");
    plane.kubectl(&["get", "clusterrolebinding", "bootcheck-gate", "bootcheck-injected-gate"], "").succeeded();

    let (_webhook, _monitor) = (release.run_webhook(), release.run_monitor());
    wait_for_rules(&namespace);
    namespace.fail_vm(&namespace.install(worker("later")));
    namespace.record("later", |status| status["admitted"].is_object() && status["diagnosis"].is_object());
    assert_eq!(plane.get(&record), Some(record));
}
