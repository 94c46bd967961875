//! End to end: real kubectl and a real API server,
//! with each program holding only its shipped permissions.

mod alerts;
mod audit;
mod azure;
mod chart;
mod consoles;
mod exemptions;
mod faults;
mod forgery;
mod gate;
mod gate_by_hand;
mod guest_rules;
mod hostile_input;
mod incidents;
mod injection;
mod install;
mod joined;
mod last_seen;
mod leaks;
mod limits;
mod manual;
mod monitor;
mod openshift;
mod other_apis;
mod protection;
mod published;
mod publishing;
mod records;
mod replay;
mod rollouts;
mod slow_api;
mod stories;
mod tokens;
mod upgrade;
mod webhook;

use bootcheck_testbed::azure::Azure;
use bootcheck_testbed::client::Reply;
use bootcheck_testbed::servers::{Gate, Server};
use bootcheck_testbed::{Account, Fixture, Namespace, Output};
use serde_json::Value;

/// A namespace with the webhook in force.
fn guarded(name: &str) -> (Namespace<'static>, Server) {
    let namespace = Namespace::new(name);
    let webhook = Server::webhook(&namespace, &[]);
    (namespace, webhook)
}

fn gate_for(namespace: &Namespace, azure: &Azure) -> Gate {
    Gate::start(&namespace.plane.kubeconfig(Account::Gate), azure, &[])
}

fn worker(name: &str) -> Fixture {
    Fixture::load("sound/linux-every-field").named(name)
}

fn windows(name: &str) -> Fixture {
    Fixture::load("sound/windows-worker").named(name)
}

fn pool(name: &str) -> Fixture {
    Fixture::load("sound/linux-pool").named(name)
}

fn hand_made(name: &str) -> Fixture {
    Fixture::load("sound/multipart")
        .named(name)
        .with_payload("#cloud-config\nruncmd: [/opt/join.sh]\n")
}

#[track_caller]
fn result_of(output: &Output, name: &str) -> Value {
    let results = output.json()["results"].take();
    let result = results
        .as_array()
        .unwrap()
        .iter()
        .find(|result| result["subject"]["name"] == name)
        .cloned();
    result.unwrap_or_else(|| panic!("no result for {name}: {output:?}"))
}

/// Such as `fail: never-joined name-failed-before`.
#[track_caller]
fn verdict_of(output: &Output, name: &str) -> String {
    let result = result_of(output, name);
    let codes: String = result["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| format!(" {}", finding["code"].as_str().unwrap()))
        .collect();
    format!("{}:{codes}", result["verdict"].as_str().unwrap())
}

fn audit(namespace: &Namespace, args: &[&str]) -> Output {
    namespace.bootcheck(&[&["audit", "-o", "json"], args].concat())
}

/// The gate refused in Azure's shape, for this code.
#[track_caller]
fn assert_gate_refused(reply: &Reply, code: &str) {
    let error = &reply.json()["error"];
    assert_eq!(
        (reply.status, error["code"].as_str()),
        (400, Some("BootstrapDataRejected")),
        "{reply:?}"
    );
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .starts_with(&format!("[{code}]")),
        "{reply:?}"
    );
}

#[track_caller]
fn assert_says(text: impl ToString, expected: &str) {
    let text = text.to_string();
    assert!(text.contains(expected), "{expected:?} is not in {text}");
}
