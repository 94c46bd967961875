//! Stored records open whole in every release.

use bootcheck::cluster::{Object, records};
use bootcheck::model::{MachineKind, Record};
use bootcheck_testbed::{Fixture, manifest};
use serde_json::{Value, json};

use crate::{check, summary};

fn object(value: &Value) -> Object {
    serde_json::from_value(value.clone()).unwrap()
}

#[test]
fn a_v1alpha1_record_is_read_and_written_back_without_loss() {
    let stored = manifest("tests/records/v1alpha1.yaml").remove(0);
    let record = records::record(&object(&stored)).unwrap();
    assert_eq!(json!(record.status), stored["status"]);
}

#[test]
fn a_record_counts_only_for_the_machine_that_it_was_written_for() {
    let mut fixture = Fixture::load("sound/linux-worker");
    let record = manifest("tests/records/v1alpha1.yaml").remove(0);
    assert_eq!(
        check(format!("{}{record}", fixture.manifest()))["hops"]["submitted"],
        Value::Null
    );
    fixture.machine["metadata"]["uid"] = json!("the-machine");
    assert_eq!(
        summary(&check(format!("{}{record}", fixture.manifest()))),
        "error submitted-empty, warning changed-after-release"
    );
}

#[test]
fn a_record_s_name_is_valid_and_its_own() {
    let names = |kind, name: &str| Record::names_for(kind, name);
    assert_eq!(names(MachineKind::Machine, "a"), ["a"]);
    let of_pool = names(MachineKind::MachinePool, "a");
    let of_machine = names(MachineKind::Machine, "a.pool");
    assert_eq!([&of_pool[0], &of_machine[0]], ["a.pool"; 2]);
    assert_ne!(of_pool[1], of_machine[1]);
    let long = ["1", "2"].map(|last| names(MachineKind::MachinePool, &("a".repeat(252) + last)));
    assert!(
        long[0]
            .iter()
            .all(|name| name.len() <= 253 && !long[1].contains(name))
    );
}
