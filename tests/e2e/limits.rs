//! Past each limit the answer is still whole, or says that it is not.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use bootcheck_testbed::azure::Azure;
use bootcheck_testbed::process::{program, run};
use bootcheck_testbed::servers::{Server, review_of};
use bootcheck_testbed::{Account, ApiProxy, ControlPlane, Namespace, eventually};
use serde_json::json;

use crate::{assert_says, gate_for, hand_made, worker};

#[test]
fn every_machine_of_a_shared_secret_gets_a_record_and_an_expired_list_starts_again() {
    // Its own, so that other tests' watches need not carry these.
    let plane = ControlPlane::start(|_| true);
    plane.install_permissions();
    let namespace = Namespace::on(&plane, "shared");
    let shared = hand_made("shared");
    for index in 0..520 {
        let mut machine = namespace.adopt(shared.machine.clone());
        machine["metadata"]["name"] = json!(format!("node-{index}"));
        plane.create(&machine);
    }
    let webhook = Server::webhook(&namespace, &[]);
    namespace
        .write("create", &namespace.adopt(shared.secret))
        .passed();
    webhook.wait_for_writes();
    assert_eq!(namespace.records().len(), 520);

    let proxy = ApiProxy::to(plane.port);
    proxy.expire_pages(1);
    let kubeconfig = plane.kubeconfig_through(Account::Audit, proxy.port);
    let output = run(
        program("bootcheck").args(["audit", "-n", "shared", "--kubeconfig", &kubeconfig]),
        "",
    );
    assert_says(output.succeeded(), "520 results: 520 pass");
    assert_eq!(proxy.pages_left_to_expire(), 0);
}

#[test]
fn warnings_stay_short_enough_for_the_api_server_to_pass_them_on_whole() {
    let namespace = Namespace::new("many-warnings");
    let webhook = Server::unregistered_webhook(&namespace.plane.kubeconfig(Account::Webhook), &[]);
    let mut config = namespace.adopt(worker("node").config);
    let file = |index| json!({"path": format!("/{index}"), "content": "${#list}"});
    config["spec"]["files"] = (0..40).map(file).collect();
    // This kind's fields have the longest names.
    config["apiVersion"] = json!("controlplane.cluster.x-k8s.io/v1beta2");
    config["kind"] = json!("KubeadmControlPlaneTemplate");
    config["spec"] = json!({"template": {"spec": {"kubeadmConfigSpec": config["spec"]}}});
    let warnings: Vec<String> =
        serde_json::from_value(webhook.review(&review_of(&config, true))["warnings"].take())
            .unwrap();
    assert!(warnings.concat().len() < 4_096, "{warnings:?}");
    assert_says(&warnings[0], "{{ '{{.Name}}' }}");
    assert_says(warnings.last().unwrap(), "more");
}

#[test]
fn tunnels_count_against_the_gate_s_connections() {
    let namespace = Namespace::new("tunnels");
    let azure = Azure::accepting();
    let gate = gate_for(&namespace, &azure);
    let open = || {
        let mut tunnel = TcpStream::connect(("127.0.0.1", gate.server.port)).unwrap();
        tunnel
            .write_all(b"CONNECT login.microsoftonline.com:443 HTTP/1.1\r\n\r\n")
            .unwrap();
        tunnel
    };
    let is_answered = |tunnel: &mut TcpStream, seconds| {
        let mut start = [0; 12];
        tunnel
            .set_read_timeout(Some(Duration::from_secs(seconds)))
            .unwrap();
        tunnel.read_exact(&mut start).is_ok() && &start == b"HTTP/1.1 200"
    };
    let mut tunnels = Vec::new();
    for _ in 0..512 {
        tunnels.push(open());
        assert!(is_answered(tunnels.last_mut().unwrap(), 90));
    }
    let mut one_more = open();
    assert!(!is_answered(&mut one_more, 1));
    tunnels.clear();
    assert!(is_answered(&mut one_more, 90));
}

#[test]
fn a_gate_whose_ca_has_expired_is_not_ready() {
    let namespace = Namespace::new("expired-ca");
    let azure = Azure::accepting();
    let mut gate = gate_for(&namespace, &azure);
    let expired = bootcheck_testbed::pki::CA.issue_until(&[], 2020);
    gate.restart_with_ca(&(expired.key + &expired.certificate));
    assert_eq!(
        eventually("an answer", || gate.server.status_of("/readyz")),
        503
    );
    eventually("the remedy", || {
        gate.server
            .process
            .log()
            .contains("CA has expired; delete the pod")
            .then_some(())
    });
}
