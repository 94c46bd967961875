//! Five ways in which a machine never joins, each from the first symptom to its cause.

use bootcheck_testbed::azure::{Answer, Azure, put_for};
use bootcheck_testbed::process::scratch_file;
use bootcheck_testbed::servers::Gate;
use bootcheck_testbed::{Account, Fixture, Namespace, repository};
use serde_json::{Value, json};

use crate::azure::{audit_azure, list, listed, vm};
use crate::{assert_says, audit, guarded, result_of, verdict_of, windows, worker};

fn evidence(name: &str) -> String {
    repository(&format!("tests/corpus/evidence/{name}"))
        .display()
        .to_string()
}

fn diagnose(namespace: &Namespace, machine: &str, args: &[&str]) -> Value {
    result_of(
        &namespace.bootcheck(&[&["diagnose", "-o", "json", machine], args].concat()),
        machine,
    )
}

#[test]
fn one_of_two_windows_nodes_gets_no_data_and_the_gate_settles_who_lost_it() {
    let (namespace, _webhook) = guarded("story-a");
    let azure = Azure::accepting();
    let gate = Gate::start(
        &namespace.plane.kubeconfig(Account::Gate),
        &azure,
        &["--mode=warn"],
    );
    let [healthy, by_capz, by_azure, unseen] = ["healthy", "by-capz", "by-azure", "unseen"]
        .map(|name| namespace.install(namespace.in_set(windows(name))));
    for (fixture, sent) in [
        (&healthy, healthy.payload()),
        (&by_capz, Vec::new()),
        (&by_azure, by_azure.payload()),
    ] {
        assert_eq!(
            gate.put(&put_for(&namespace, fixture, fixture.name(), sent))
                .status,
            200
        );
        namespace.give_vm(fixture);
    }
    namespace.give_vm(&unseen);
    namespace.give_node(&healthy);
    gate.server.wait_for_writes();

    let with_log = |name: &str| {
        diagnose(
            &namespace,
            name,
            &[
                "--stuck-after=0s",
                "--evidence",
                &evidence("cloudbase-nothing.log"),
            ],
        )
    };
    assert_eq!(with_log("by-capz")["diagnosis"]["firstFault"], "submission");
    assert_eq!(with_log("by-azure")["diagnosis"]["firstFault"], "delivery");
    assert_says(
        &with_log("by-azure")["notes"],
        "1 healthy sibling joined, such as healthy. This machine does not differ",
    );
    let unseen = with_log("unseen")["diagnosis"].take();
    assert_eq!(
        (&unseen["firstFault"], &unseen["suspects"]),
        (&Value::Null, &json!(["submission", "delivery"]))
    );
    assert_says(&unseen["nextSteps"], "--set gate.enabled=true");

    let without_log = diagnose(&namespace, "by-azure", &["--stuck-after=0s"])["diagnosis"].take();
    assert_eq!(without_log["suspects"], json!(["delivery", "guest"]));
    assert_says(
        &without_log["nextSteps"][0]["command"],
        "az vm run-command invoke -g story-a-rg -n by-azure",
    );
    assert_says(
        &diagnose(&namespace, "healthy", &[])["diagnosis"]["summary"],
        "a node has joined",
    );
}

#[test]
fn on_scale_out_the_same_names_time_out_again() {
    let namespace = Namespace::new("story-b");
    let report_timeout = |fixture: &Fixture, attempt: &str| {
        let metadata = &fixture.infra["metadata"];
        let about = json!({"kind": "AzureMachine", "name": metadata["name"], "namespace": "story-b", "uid": metadata["uid"]});
        let message = "failed to reconcile: ERROR CODE: OSProvisioningTimedOut";
        namespace.plane.create(&json!({"apiVersion": "v1", "kind": "Event", "metadata": {"name": attempt, "namespace": "story-b"}, "type": "Warning", "involvedObject": about, "message": message}));
    };
    let mut first = namespace.install(worker("pool-a-3"));
    report_timeout(&first, "first");
    assert_eq!(
        verdict_of(&audit(&namespace, &[]), "pool-a-3"),
        "fail: provisioning-failed"
    );
    first
        .objects()
        .for_each(|object| drop(namespace.plane.delete(object)));

    let second = namespace.install(worker("pool-a-3"));
    assert_eq!(verdict_of(&audit(&namespace, &[]), "pool-a-3"), "pass:");
    let old_vm = vm(
        "pool-a-3",
        "2020-01-01T00:00:00Z",
        Some("OSProvisioningTimedOut"),
    );
    let azure = Azure::start(move |seen| {
        if seen.path.contains("expand") {
            Answer::json(200, old_vm.clone())
        } else {
            list(json!([listed(old_vm.clone())]))
        }
    });
    assert_eq!(
        verdict_of(&audit_azure(&namespace, &azure, &[]), "pool-a-3"),
        "fail: vm-leftover name-failed-before"
    );
    report_timeout(&second, "second");
    assert_eq!(
        verdict_of(&audit(&namespace, &[]), "pool-a-3"),
        "fail: provisioning-failed name-failed-before"
    );
}

#[test]
fn an_installer_log_or_a_condition_hides_the_timeout_under_escaping() {
    let namespace = Namespace::new("story-c");
    let fixture = namespace.install(worker("demo-master-1"));
    let result = diagnose(
        &namespace,
        "demo-master-1",
        &["--evidence", &evidence("azure-error-installer.log")],
    );
    assert_eq!(
        result["findings"][0]["message"],
        "VM demo-master-1 failed: Azure reports OSProvisioningTimedOut."
    );
    assert_says(
        &result["findings"][0]["remedy"],
        "does not heal: delete the machine and create it again",
    );

    let log = std::fs::read_to_string(evidence("azure-error-installer.log")).unwrap();
    let condition = json!({"type": "VMRunning", "status": "False", "reason": "Failed", "message": log, "lastTransitionTime": "2026-03-04T09:40:00Z"});
    namespace
        .plane
        .set_status(&fixture.infra, json!({"conditions": [condition]}));
    assert_says(
        &result_of(&audit(&namespace, &[]), "demo-master-1")["findings"][0]["message"],
        "Azure reports OSProvisioningTimedOut",
    );
}

#[test]
fn a_controller_hangs_and_no_vm_is_ever_requested() {
    let (namespace, _webhook) = guarded("story-d");
    namespace.install(worker("node"));
    namespace.record("node", |status| status["verdict"] == "pass");
    let result = diagnose(&namespace, "node", &["--stuck-after=0s"]);
    assert_eq!(
        (
            &result["findings"][0]["code"],
            &result["diagnosis"]["firstFault"]
        ),
        (&json!("never-submitted"), &json!("submission"))
    );
    assert_says(
        &result["diagnosis"]["nextSteps"][0]["command"],
        "deployment/capz-controller-manager -c manager",
    );
}

#[test]
fn an_openshift_windows_machine_stays_provisioned_although_its_data_is_sound() {
    let namespace = Namespace::new("story-e");
    let [healthy, stuck] = [("healthy", "2022"), ("stuck", "2025")].map(|(name, image)| {
        let mut fixture = Fixture::load("sound/openshift-powershell").named(name);
        fixture.machine["metadata"]["labels"] =
            json!({"machine.openshift.io/cluster-api-machineset": "windows"});
        fixture.machine["spec"]["providerSpec"]["value"]["image"] = json!({"sku": image});
        namespace.install(fixture)
    });
    namespace.give_node(&healthy);
    namespace
        .plane
        .set_status(&stuck.machine, json!({"phase": "Provisioned"}));
    let output = audit(&namespace, &["--stuck-after=0s"]);
    assert_eq!(verdict_of(&output, "stuck"), "fail: never-joined");
    assert_says(
        &result_of(&output, "stuck")["notes"],
        "differs in its image",
    );

    let copy = scratch_file("CustomData.bin", stuck.payload());
    let diagnosis = diagnose(
        &namespace,
        "stuck",
        &["--stuck-after=0s", "--evidence", &copy],
    )["diagnosis"]
        .take();
    assert_eq!(diagnosis["firstFault"], "guest");
    assert_says(&diagnosis["summary"], "whole: length and hash match");
    assert_says(&diagnosis["summary"], "load balancer membership");
}
