//! Small cases, one to a row: a change to a sound cluster or to what Azure offers it,
//! and what is found.

use bootcheck_testbed::azure::Azure;
use bootcheck_testbed::process::{program, run};
use bootcheck_testbed::rollouts::{cluster_with, offers};
use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::rows;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    #[serde(default)]
    change: Value,
    /// More objects.
    #[serde(default)]
    add: Vec<Value>,
    /// With this, `check` reads Azure.
    azure: Option<Value>,
    #[serde(default)]
    args: Vec<String>,
    /// The severity and the code of each finding.
    finds: String,
    /// A part of the answer.
    #[serde(default)]
    says: String,
}

pub fn all() -> Vec<(String, Value)> {
    rows::under("rollouts/rules")
}

pub fn tests() -> Vec<Trial> {
    let test_of =
        |(name, row)| crate::test(name, move || check(serde_json::from_value(row).unwrap()));
    all().into_iter().map(test_of).collect()
}

fn check(row: Row) {
    let mut objects = cluster_with(&row.change);
    objects.extend(row.add);
    let mut command = program("bootcheck");
    command.args(["check", "-o", "json", "-"]).args(&row.args);
    if let Some(changes) = &row.azure {
        Azure::start(offers(changes)).sign_in(&mut command);
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    let output = run(&mut command, list.to_string());
    assert_eq!(
        crate::findings(&output).join(", "),
        row.finds,
        "{}",
        output.stdout
    );
    assert!(output.stdout.contains(&row.says), "{}", output.stdout);
}
