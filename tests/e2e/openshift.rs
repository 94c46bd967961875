//! The gate on the requests of OpenShift's Machine API.

use bootcheck_testbed::azure::{Azure, STACK_HUB, captured};
use bootcheck_testbed::servers::Gate;
use bootcheck_testbed::{Account, Fixture, Namespace, to_base64};
use serde_json::{Value, json};

use crate::{assert_says, gate_for};

fn request(namespace: &Namespace, name: &str, custom_data: Option<&[u8]>) -> Value {
    let mut put = captured("put-vm-linux");
    put["path"] = json!(namespace.vm_path(name, false));
    put["body"]["tags"] = json!({"kubernetes.io_cluster.demo": "owned"});
    let profile = put["body"]["properties"]["osProfile"]
        .as_object_mut()
        .unwrap();
    profile.remove("customData");
    profile.extend(custom_data.map(|data| ("customData".to_owned(), json!(to_base64(data)))));
    put
}

fn machine(namespace: &Namespace, name: &str) -> Fixture {
    let mut fixture = Fixture::load("sound/openshift-pointer").named(name);
    fixture.machine["spec"]["providerSpec"]["value"]["resourceGroup"] =
        json!(format!("{}-RG", namespace.name));
    fixture
}

#[test]
fn bad_data_is_refused_in_a_way_that_the_controller_retries() {
    let namespace = Namespace::new("openshift-gate");
    let azure = Azure::accepting();
    let sound = machine(&namespace, "gated");
    let empty = namespace.install(sound.cut_at(0));
    let gate = gate_for(&namespace, &azure);
    let assert_refused = |data: Option<&[u8]>, code: &str| {
        let reply = gate.put(&request(&namespace, "gated", data));
        assert_eq!(reply.status, 501, "{reply:?}");
        assert_says(&reply.json()["error"]["message"], &format!("[{code}]"));
    };
    assert_refused(None, "empty");
    namespace.record("gated", |status| status["submitted"]["forwarded"] == false);

    namespace
        .plane
        .patch(&empty.secret, json!({"data": sound.secret["data"]}));
    assert_refused(None, "submitted-empty");
    assert_refused(Some(&sound.payload()[..60]), "submitted-truncated");
    assert!(azure.seen().is_empty());
    assert_eq!(
        gate.put(&request(&namespace, "gated", Some(&sound.payload())))
            .status,
        200
    );
    namespace.record("gated", |status| {
        status["submitted"]["comparison"] == "same" && status["verdict"] == "pass"
    });

    let mut without_data = namespace.plan(machine(&namespace, "without-data"));
    without_data.machine["spec"]["providerSpec"]["value"]["userDataSecret"].take();
    namespace.plane.create(&without_data.machine);
    assert_eq!(
        gate.put(&request(&namespace, "without-data", None)).status,
        200
    );
}

#[test]
fn a_further_host_is_decrypted_and_a_machine_outside_the_gate_s_namespaces_is_left_alone() {
    let namespace = Namespace::new("stack-hub");
    let azure = Azure::accepting();
    namespace.install(machine(&namespace, "on-hub"));
    let mut put = request(&namespace, "on-hub", None);
    put["host"] = json!(STACK_HUB);
    let status_with = |flag: &str| {
        let kubeconfig = namespace.plane.kubeconfig(Account::Gate);
        Gate::start(
            &kubeconfig,
            &azure,
            &["--resource-manager-host", STACK_HUB, flag],
        )
        .put(&put)
        .status
    };
    assert_eq!(
        [
            "--namespaces=stack-hub",
            "--namespaces=default",
            "--exclude-namespaces=stack-hub"
        ]
        .map(status_with),
        [501, 200, 200]
    );
}
