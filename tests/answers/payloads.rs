//! Whole payloads, each with its machine: those that make no node,
//! those that may not, and their near misses.

use std::path::Path;

use bootcheck_testbed::process::{program, run};
use bootcheck_testbed::{Fixture, Output};
use serde_json::Value;

use crate::{assert_snapshot, expected_code};

pub fn check_doomed(case: &Path) {
    check(case, Some(format!("error {}", expected_code(case))));
}

pub fn check_doubtful(case: &Path) {
    check(case, Some(format!("warning {}", expected_code(case))));
}

pub fn check_sound(case: &Path) {
    check(case, None);
}

fn check(case: &Path, expected: Option<String>) {
    let mut fixture = Fixture::from_file(case.to_str().unwrap());
    let output = run_check(&fixture);
    assert_eq!(first_finding(&output), expected, "{}", output.stdout);
    assert_snapshot(case, &output);

    // The controller adds a control plane's certificates,
    // so the config cannot show that one is cut.
    let is_fault_in_config = expected.as_deref() != Some("error pem-cut");
    if !fixture.config.is_null() && is_fault_in_config {
        fixture.secret = Value::Null;
        fixture.machine["spec"]["bootstrap"]["dataSecretName"] = Value::Null;
        assert_eq!(
            first_finding(&run_check(&fixture)),
            expected,
            "from the config alone"
        );
    }
}

fn run_check(fixture: &Fixture) -> Output {
    run(
        program("bootcheck").args(["check", "-o", "json", "-"]),
        fixture.manifest(),
    )
}

/// Such as `error kubeadm-unreached`.
fn first_finding(output: &Output) -> Option<String> {
    let answer = output.json();
    let results = answer["results"].as_array().unwrap();
    assert_eq!(results.len(), 1, "{}", output.stdout);
    let finding = results[0]["findings"].as_array().unwrap().first()?;
    let severity = finding["severity"].as_str().unwrap();
    let code = finding["code"].as_str().unwrap();
    Some(format!("{severity} {code}"))
}
