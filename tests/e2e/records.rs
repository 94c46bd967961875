//! BootstrapRecords that other releases and other machines have written, or that cannot be written.

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::{ControlPlane, Namespace, manifest};
use serde_json::json;

use crate::{assert_says, audit, gate_for, guarded, pool, result_of, verdict_of, worker};

#[test]
fn the_first_release_s_record_is_read_and_written_with_a_later_one_s_keys_kept() {
    let namespace = Namespace::new("old-record");
    let azure = Azure::accepting();
    let fixture = namespace.install(worker("linux-worker"));
    let mut old = namespace.adopt(manifest("tests/records/v1alpha1.yaml").remove(0));
    let owner = &mut old["spec"]["machineRef"];
    owner["uid"] = fixture.machine["metadata"]["uid"].clone();
    owner["apiVersion"] = json!("cluster.x-k8s.io/v1beta1");
    old["metadata"]["ownerReferences"] = json!([old["spec"]["machineRef"]]);
    let places = [
        "/spec",
        "/spec/machineRef",
        "/status",
        "/status/admitted",
        "/status/replaced",
        "/status/refused",
        "/status/submitted",
        "/status/findings/1",
    ];
    places
        .iter()
        .for_each(|place| old.pointer_mut(place).unwrap()["later"] = json!({"from": place}));
    namespace.plane.create(&old);
    let hops = result_of(&audit(&namespace, &[]), "linux-worker")["hops"].take();
    assert_eq!(
        [&hops["admitted"]["bytes"], &hops["submitted"]["bytes"]],
        [2170, 0]
    );

    // The old record's times may be ahead of the clock.
    namespace.plane.patch(
        &old,
        json!({"status": {"submitted": {"time": "2020-01-01T00:00:00Z"}}}),
    );
    let gate = gate_for(&namespace, &azure);
    assert_eq!(
        gate.put(&put_for(
            &namespace,
            &fixture,
            "linux-worker",
            fixture.payload()
        ))
        .status,
        200
    );
    let new = namespace.record("linux-worker", |status| {
        status["submitted"]["bytes"] == fixture.payload().len()
    });
    for key in ["admitted", "replaced", "refused"] {
        assert_eq!(new["status"][key], old["status"][key]);
    }
    assert_eq!(
        new["status"]["findings"],
        json!([old["status"]["findings"][1]])
    );
    places[..7]
        .iter()
        .for_each(|place| assert_eq!(new.pointer(place).unwrap()["later"]["from"], *place));
    let owners = [
        &new["spec"]["machineRef"],
        &new["metadata"]["ownerReferences"][0],
    ];
    assert_eq!(
        owners.map(|owner| &owner["apiVersion"]),
        ["cluster.x-k8s.io/v1beta2"; 2]
    );
}

#[test]
fn a_pool_and_a_machine_that_want_one_name_each_keep_a_record() {
    let (namespace, webhook) = guarded("one-name");
    for fixture in [pool("x"), worker("x.pool"), worker("y.pool"), pool("y")] {
        let fixture = namespace.install(fixture);
        webhook.wait_for_writes();
        let record = namespace.record(fixture.name(), |status| status["verdict"] == "pass");
        assert_eq!(
            record["metadata"]["name"]
                .as_str()
                .unwrap()
                .ends_with(".pool"),
            ["x", "y.pool"].contains(&fixture.name())
        );
    }
    let output = audit(&namespace, &[]);
    for name in ["x", "x.pool", "y", "y.pool"] {
        let hops = result_of(&output, name)["hops"].take();
        assert_eq!(hops["admitted"], hops["stored"], "{name}");
    }
}

#[test]
fn the_audit_says_when_there_can_be_no_records() {
    let plane = ControlPlane::start(|_| true);
    let namespace = Namespace::on(&plane, "no-crd");
    namespace.install(worker("node"));
    let mut command = bootcheck_testbed::process::program("bootcheck");
    command.args([
        "audit",
        "-A",
        "-o",
        "json",
        "--kubeconfig",
        &plane.admin_kubeconfig,
    ]);
    let output = bootcheck_testbed::process::run(&mut command, "");
    assert_eq!(verdict_of(&output, "node"), "pass:");
    assert_says(&result_of(&output, "node")["notes"], "BootstrapRecord CRD");
}

#[test]
fn a_refusal_is_not_shown_beside_the_missing_secret_that_it_causes() {
    let (namespace, _webhook) = guarded("refused-only");
    namespace
        .write(
            "create",
            &namespace.prepare(worker("node")).cut_at(0).secret,
        )
        .refused("empty");
    namespace.record("node", |status| status["verdict"] == "fail");
    assert_eq!(
        verdict_of(&audit(&namespace, &["--stuck-after=0"]), "node"),
        "fail: empty"
    );
}
