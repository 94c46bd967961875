//! Which stage is blamed when the Secret, the record and the node's copy disagree.

use bootcheck_testbed::process::scratch_file;
use bootcheck_testbed::{Fixture, sha256};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{bootcheck, only_result, summary};

/// A Machine with a VM and no node, whose Secret and record each story changes.
struct Story {
    fixture: Fixture,
    status: Value,
    copy: Option<Vec<u8>>,
}

const EARLY: &str = "2026-01-01T01:00:00Z";

fn seen(bytes: &[u8], more: Value) -> Value {
    let mut seen = json!({"bytes": bytes.len(), "sha256": sha256(bytes), "time": EARLY, "secretUID": "", "secretResourceVersion": ""});
    seen.as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    seen
}

fn stored_finding(hop: &str, severity: &str, code: &str, message: &str) -> Value {
    json!([{"hop": hop, "severity": severity, "code": code, "message": message, "remedy": ""}])
}

/// Such as `secret: error empty`.
fn told(change: impl FnOnce(&mut Story, &[u8])) -> String {
    let mut story = Story {
        fixture: Fixture::load("sound/windows-worker"),
        status: Value::Null,
        copy: None,
    };
    story
        .fixture
        .objects()
        .for_each(|object| object["metadata"]["creationTimestamp"] = json!("2026-01-01T00:00:00Z"));
    story.fixture.machine["status"] = json!({"phase": "Provisioned"});
    let whole = story.fixture.payload();
    change(&mut story, &whole);
    let metadata = &story.fixture.machine["metadata"];
    let spec = json!({"machineRef": {"uid": metadata["uid"]}});
    let record = json!({"apiVersion": "bootcheck.dev/v1alpha1", "kind": "BootstrapRecord", "metadata": metadata, "spec": spec, "status": story.status});
    let copy = story
        .copy
        .map(|copy| format!("--evidence={}", scratch_file("evidence", copy)));
    let args: Vec<_> = ["diagnose", "-o", "json", "-f", "-"]
        .into_iter()
        .chain(copy.as_deref())
        .collect();
    let result = only_result(&bootcheck(
        &args,
        format!("{}{record}", story.fixture.manifest()),
    ));
    let suspects: Vec<String> =
        serde_json::from_value(result["diagnosis"]["suspects"].clone()).unwrap();
    format!("{}: {}", suspects.join(" "), summary(&result))
}

#[test]
fn a_secret_that_is_shown_to_have_broken_after_the_vm_is_not_the_cause() {
    let emptied = |change: fn(&mut Story, &[u8])| {
        told(|story, whole| {
            story.fixture = story.fixture.cut_at(0);
            change(story, whole);
        })
    };
    assert!(emptied(|_, _| ()).starts_with("secret: error empty"));
    assert!(
        emptied(|story, whole| story.copy = Some(whole.to_vec())).starts_with("guest: error empty")
    );
    let kubeadm = |story: &mut Story, _: &[u8]| {
        story.copy = Some(
            b"Cloud-init v. 24.1 running 'modules:final'\nerror execution phase preflight: no\n"
                .to_vec(),
        );
    };
    assert!(emptied(kubeadm).starts_with("guest: error empty"));
    let made_again = emptied(|story, _| {
        story.fixture.machine["status"]["conditions"] =
            json!([{"type": "InfrastructureReady", "status": "True", "lastTransitionTime": EARLY}]);
        story.fixture.secret["metadata"]["creationTimestamp"] = json!(Timestamp::now());
    });
    assert_eq!(
        made_again,
        "secret submission delivery guest: error empty, error never-joined"
    );
}

#[test]
fn the_first_release_s_record_clears_no_stage_that_it_does_not_prove() {
    let waived = told(|story, whole| {
        let findings = stored_finding(
            "submitted",
            "warning",
            "truncated",
            "The annotation bootcheck.dev/ignore makes this a warning.",
        );
        story.status = json!({"submitted": seen(&whole[..1_000], json!({"forwarded": true})), "findings": findings});
        story.fixture.secret = Value::Null;
    });
    let repaired = told(|story, whole| {
        story.status = json!({"admitted": seen(whole, json!({"whole": true})), "replaced": seen(&whole[..1_000], json!({"vmExisted": true}))});
    });
    for told in [waived, repaired] {
        assert!(
            told.starts_with("secret: error never-joined, error truncated"),
            "{told}"
        );
    }
    let not_compared = told(|story, whole| {
        story.status = json!({"admitted": seen(whole, json!({"whole": true})), "submitted": seen(b"other", json!({"forwarded": true}))});
        story.fixture.secret = Value::Null;
    });
    assert!(
        not_compared.starts_with("submission delivery guest:"),
        "{not_compared}"
    );
}

#[test]
fn with_no_vm_and_no_secret_saved_the_record_still_tells() {
    let with_status = |status: fn(&[u8]) -> Value| {
        told(|story, whole| {
            story.fixture.machine["status"] = json!({"phase": "Provisioning"});
            story.fixture.secret =
                json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "identity"}});
            story.status = status(whole);
        })
    };
    assert_eq!(
        with_status(|_| Value::Null),
        "secret submission: error never-submitted, warning unverified"
    );
    let of_gate = with_status(
        |whole| json!({"submitted": seen(&whole[..900], json!({"forwarded": false, "fault": "truncated", "comparison": "same"}))}),
    );
    assert!(
        of_gate.starts_with("secret:") && of_gate.contains("error truncated"),
        "{of_gate}"
    );
    let of_later_release = with_status(
        |whole| json!({"refused": seen(whole, json!({})), "findings": stored_finding("admitted", "error", "new-code", "It is bad.")}),
    );
    assert_eq!(of_later_release, "secret: error secret-missing");
}
