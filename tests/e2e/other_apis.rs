//! Other bootstrap providers, OpenShift's Machine API and Azure Service Operator.

use bootcheck_testbed::servers::Server;
use bootcheck_testbed::{ControlPlane, Fixture, Namespace, to_base64};
use serde_json::json;

use crate::{audit, guarded, verdict_of, worker};

#[test]
fn other_providers_secrets_are_found_and_held_to_their_promises() {
    let (namespace, _webhook) = guarded("providers");
    let k3s = "## template: jinja\n#cloud-config\nruncmd:\n  - install\n  - echo success > /run/cluster-api/bootstrap-success.complete\n";
    let k3s = namespace.prepare(
        worker("k3s")
            .of_provider("KThreesConfig", json!({}))
            .with_payload(k3s),
    );
    namespace
        .write("create", &k3s.cut_before("  - echo").secret)
        .refused("truncated");
    let talos = namespace.prepare(
        worker("talos")
            .of_provider("TalosConfig", json!({}))
            .with_payload(Fixture::load("sound/headerless-talos").payload()),
    );
    namespace
        .write("create", &talos.cut_at(0).secret)
        .refused("empty");
    for fixture in [&k3s, &talos] {
        namespace.write("create", &fixture.secret).passed();
        namespace.release(fixture).passed();
        namespace.record(fixture.name(), |status| status["verdict"] == "pass");
        assert_eq!(verdict_of(&audit(&namespace, &[]), fixture.name()), "pass:");
    }
}

#[test]
fn openshift_machines_and_sets_are_judged_on_a_cluster_without_cluster_api() {
    let plane = ControlPlane::start(|group| group == "machine.openshift.io");
    plane.install_permissions();
    let namespace = Namespace::without_cluster(&plane, "openshift-machine-api");
    let slipped = namespace.install(Fixture::load("broken/openshift-empty"));
    let _webhook = Server::webhook(&namespace, &[]);
    let set_of = |fixture: &Fixture| {
        let mut set = fixture.machine.clone();
        set["kind"] = json!("MachineSet");
        set["spec"] = json!({"template": {"spec": fixture.machine["spec"]}});
        set["metadata"]["name"] = json!("workers");
        set
    };
    namespace
        .write("create", &set_of(&slipped))
        .refused("empty");
    let cut = namespace.plan(Fixture::load("broken/openshift-powershell-cut"));
    namespace.write("create", &cut.secret).passed();
    namespace.write("create", &cut.machine).refused("truncated");
    let mut on_aws = cut.machine.clone();
    on_aws["spec"]["providerSpec"]["value"]["kind"] = json!("AWSMachineProviderConfig");
    namespace.write("create", &on_aws).passed();

    let linux = namespace.plan(Fixture::load("sound/openshift-pointer"));
    for object in [&linux.secret, &linux.machine, &set_of(&linux)] {
        namespace.write("create", object).passed();
    }
    namespace.record(linux.name(), |status| status["verdict"] == "pass");
    namespace.give_node(&linux);
    // The set still makes machines from this Secret, although its one machine has joined.
    namespace
        .write("replace", &linux.cut_at(50).secret)
        .refused("truncated");
    let rotated = linux.with_payload(linux.text().replace("worker", "rotated"));
    namespace.write("replace", &rotated.secret).passed();
    namespace.record("workers", |status| status["admitted"]["bytes"] == 121);

    let output = audit(&namespace, &[]);
    assert_eq!(
        [slipped.name(), linux.name(), "workers"].map(|name| verdict_of(&output, name)),
        ["fail: empty", "pass:", "pass:"]
    );
}

#[test]
fn service_operator_vms_and_scale_sets_are_judged_by_their_spec() {
    let (namespace, _webhook) = guarded("operator");
    let object = |kind: &str, name: &str, spec| json!({"apiVersion": "compute.azure.com/v1api20220301", "kind": kind, "metadata": {"name": name, "namespace": "operator"}, "spec": spec});
    let profile = |payload: &str| json!({"osProfile": {"customData": to_base64(payload)}});
    namespace
        .write(
            "create",
            &object("VirtualMachine", "plain", json!({"osProfile": {}})),
        )
        .passed();
    namespace
        .write(
            "create",
            &object("VirtualMachine", "vm", profile("#cloud-config\n")),
        )
        .refused("empty");
    let scale_set = object(
        "VirtualMachineScaleSet",
        "set",
        json!({"virtualMachineProfile": profile("#cloud-config\nruncmd: [a]\n")}),
    );
    namespace.write("create", &scale_set).passed();
    namespace
        .patch(
            &scale_set,
            &json!({"spec": {"virtualMachineProfile": profile("#cloud-config\nruncmd: [a\n")}}),
        )
        .refused("syntax-invalid");
    namespace.record("set", |status| status["verdict"] == "pass");
    assert_eq!(verdict_of(&audit(&namespace, &[]), "set"), "pass:");
}
