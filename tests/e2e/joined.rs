//! What has made a node is not refused for how it is written.

use bootcheck_testbed::azure::{Azure, put_for};
use bootcheck_testbed::servers::{Gate, Server, update_of};
use bootcheck_testbed::{Account, ApiProxy, Fixture, Namespace, eventually};
use serde_json::{Value, json};

use crate::{assert_gate_refused, assert_says, audit, gate_for, hand_made, pool, verdict_of};

const CODE: &str = "kubeadm-unreached";
const PROOF: &str = "A machine with the same payload, version and image has joined";

/// It stands for a payload about which a guest rule is wrong.
fn suspect(name: &str) -> Fixture {
    Fixture::guest_case("doomed/kubeadm-unreached/shell-apostrophe").named(name)
}

fn replica(namespace: &Namespace) -> Server {
    Server::unregistered_webhook(
        &namespace.plane.kubeconfig(Account::Webhook),
        &["--namespaces", &namespace.name],
    )
}

fn wait_for_proof(namespace: &Namespace, machine: &str) {
    let has_it = |record: &Value| {
        record["status"]["joined"]
            .to_string()
            .contains(&format!("\"{machine}\""))
    };
    eventually("the proof", || {
        namespace.cluster_records().iter().any(has_it).then_some(())
    });
}

#[test]
fn a_fleet_from_before_the_install_scales_on_and_nothing_else_is_excused() {
    let namespace = Namespace::new("joined-before");
    let azure = Azure::accepting();
    namespace.give_node(&namespace.install(namespace.in_set(suspect("old"))));
    let stored = namespace.install(suspect("stored").with_token("third0"));
    assert_eq!(
        verdict_of(&audit(&namespace, &[]), "stored"),
        format!("warn: {CODE}")
    );
    let _webhook = Server::webhook(&namespace, &[]);
    let gate = gate_for(&namespace, &azure);

    let new = namespace.prepare(namespace.in_set(suspect("new").with_token("second")));
    namespace
        .write("create", &new.secret)
        .warned(&[CODE, PROOF]);
    namespace.release(&new).warned(&[CODE, PROOF]);
    assert_eq!(
        gate.put(&put_for(&namespace, &new, "new", new.payload()))
            .status,
        200
    );
    namespace.record("new", |status| {
        status["submitted"]["forwarded"] == true && status["verdict"] == "warn"
    });
    assert_gate_refused(
        &gate.put(&put_for(
            &namespace,
            &stored,
            "stored",
            &stored.payload()[..900],
        )),
        "submitted-truncated",
    );

    let create = |fixture: Fixture| namespace.write("create", &namespace.prepare(fixture).secret);
    let mut newer = suspect("newer");
    let mut other_image = suspect("other-image");
    newer.machine_spec()["version"] = json!("v1.34.99");
    other_image.infra["spec"]["image"] = json!({"id": "/images/other"});
    let edited = suspect("edited");
    for fixture in [
        newer,
        other_image,
        edited.with_payload(edited.text() + "hostname: other\n"),
    ] {
        create(fixture).refused(CODE);
    }
    create(suspect("cut").cut_at(900)).refused("truncated");
}

#[test]
fn the_proof_outlives_its_machines_and_every_process() {
    let namespace = Namespace::new("joined-zero");
    let azure = Azure::accepting();
    let with_name = |name: &str| {
        let fixture = namespace.in_set(suspect(name));
        fixture.with_payload(fixture.text() + &format!("hostname: {name}\n"))
    };
    let mut old = namespace.install(with_name("md-old"));
    namespace.give_node(&old);
    let first = replica(&namespace);
    wait_for_proof(&namespace, "md-old");
    drop(first);
    old.objects()
        .for_each(|object| assert_eq!(namespace.plane.delete(object).status, 200));

    let new = namespace.install(with_name("md-new").with_token("second"));
    let response = replica(&namespace).review(&update_of(&new.cut_at(0).secret, &new.secret, true));
    assert_eq!(response["allowed"], true, "{response}");
    assert_says(&response["warnings"], PROOF);
    // No read comes within this one's deadline, so the first answer cannot know.
    let proxy = ApiProxy::to(namespace.plane.port);
    let kubeconfig = namespace
        .plane
        .kubeconfig_through(Account::Webhook, proxy.port);
    let slow = Server::unregistered_webhook(
        &kubeconfig,
        &["--deadline=1s", "--namespaces", &namespace.name],
    );
    slow.wait_for_watches(7);
    proxy.delay(std::time::Duration::from_secs(2));
    let retry = || slow.review(&update_of(&new.cut_at(0).secret, &new.secret, true));
    assert_says(&retry()["status"]["message"], "a retry may pass");
    eventually("the retry to pass", || {
        (retry()["allowed"] == true).then_some(())
    });

    let gate = Gate::start(&namespace.plane.kubeconfig(Account::Gate), &azure, &[]);
    assert_eq!(
        gate.put(&put_for(&namespace, &new, "md-new", new.payload()))
            .status,
        200
    );
    assert_eq!(
        verdict_of(&audit(&namespace, &[]), "md-new"),
        format!("warn: {CODE}")
    );
    assert_eq!(
        namespace.cluster_records()[0]["metadata"]["ownerReferences"][0]["kind"],
        "Cluster"
    );
}

#[test]
fn a_pool_s_nodes_prove_only_the_version_image_and_config_that_they_were_made_with() {
    let namespace = Namespace::new("joined-pools");
    let azure = Azure::accepting();
    let rows = [
        ("upgraded", "v1.33.1", true),
        ("reimaged", "v1.34.3", false),
        ("edited", "v1.34.3", true),
        ("current", "v1.34.3", true),
    ];
    let pools = rows.map(|(name, version, has_image)| {
        let mut fixture = pool(name);
        // Each has a payload of its own.
        let command = format!("echo it's {}", name.to_uppercase());
        fixture.config["spec"]["preKubeadmCommands"] = json!([command]);
        let text = fixture
            .text()
            .replace("runcmd:\n", &format!("runcmd:\n  - \"{command}\"\n"));
        let fixture = namespace.install(fixture.with_payload(text));
        let status =
            json!({"nodeRef": {"name": "a"}, "version": version, "latestModelApplied": has_image});
        let path = format!("{}/virtualMachines/0", namespace.vm_path(name, true));
        namespace.add_instance(&fixture, &format!("{name}-0"), &path, status);
        fixture
    });
    // The API server's times are in whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(2));
    namespace
        .patch(&pools[2].config, &json!({"spec": {"verbosity": 2}}))
        .succeeded();
    // The bootstrap controller's own edit changes only the token.
    let discovery = json!({"discovery": {"bootstrapToken": {"token": "second.0123456789abcdef"}}});
    namespace
        .patch(
            &pools[3].config,
            &json!({"spec": {"joinConfiguration": discovery}}),
        )
        .succeeded();
    pools.iter().for_each(|pool| namespace.give_node(pool));
    let gate = gate_for(&namespace, &azure);
    let [upgraded, reimaged, edited, current] =
        pools.map(|it| gate.put(&put_for(&namespace, &it, it.name(), it.payload())));
    assert_gate_refused(&upgraded, CODE);
    assert_gate_refused(&reimaged, CODE);
    assert_gate_refused(&edited, CODE);
    assert_eq!(current.status, 200, "{current:?}");
}

#[test]
fn a_shared_secret_that_was_rewritten_since_the_join_proves_nothing() {
    let namespace = Namespace::new("joined-rewritten");
    let old = namespace.install(hand_made("shared"));
    namespace.give_node(&old);
    // The API server's times are in whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(2));
    namespace.plane.patch(
        &old.secret,
        json!({"data": old.with_payload(suspect("a").payload()).secret["data"]}),
    );

    let _webhook = Server::webhook(&namespace, &[]);
    let mut new = namespace.adopt(old.machine.clone());
    new["metadata"]["name"] = json!("new");
    let mut infra = namespace.adopt(old.infra.clone());
    infra["metadata"]["name"] = json!("new");
    new["spec"]["infrastructureRef"]["name"] = json!("new");
    namespace.plane.create(&infra);
    namespace.write("create", &new).refused(CODE);
}
