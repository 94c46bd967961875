//! Stored records open whole in every release.

use bootcheck::cluster::{Machine, Object};
use bootcheck::custody::Record;
use bootcheck_testbed::{Fixture, manifest};
use serde_json::{Value, json};

use crate::{check, summary};

fn object(value: &Value) -> Object {
    serde_json::from_value(value.clone()).unwrap()
}

#[test]
fn a_v1alpha1_record_is_read_and_written_back_without_loss() {
    let stored = manifest("tests/records/v1alpha1.yaml").remove(0);
    let record = Record::parse(&object(&stored)).unwrap();
    assert_eq!(json!(record.status), stored["status"]);
}

#[test]
fn a_record_counts_only_for_the_machine_that_it_was_written_for() {
    let (mut fixture, record) =
        (Fixture::load("sound/linux-worker"), manifest("tests/records/v1alpha1.yaml").remove(0));
    assert_eq!(check(format!("{}{record}", fixture.manifest()))["hops"]["submitted"], Value::Null);
    fixture.machine["metadata"]["uid"] = json!("the-machine");
    assert_eq!(
        summary(&check(format!("{}{record}", fixture.manifest()))),
        "error submitted-empty, warning changed-after-release"
    );
}

#[test]
fn a_record_s_name_is_valid_and_its_own() {
    let name = |file: &str, name: &str| {
        Record::name_for(&Machine::parse(&object(&Fixture::load(file).named(name).machine)).unwrap())
    };
    assert_eq!([name("sound/linux-worker", "a"), name("sound/linux-pool", "a")], ["a", "a.pool"]);
    let long = ["1", "2"].map(|last| name("sound/linux-pool", &("a".repeat(252) + last)));
    assert!(long[0].len() <= 253 && long[0] != long[1]);
}
