//! Stories in which the wrong party is easy to blame, nodes that never joined, and whole repositories.
//! Each folder's `expect.json` says why.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;

use bootcheck_testbed::process::{program, run, scratch, scratch_file};
use bootcheck_testbed::{Fixture, repository, sha256};
use jiff::Timestamp;
use regex::bytes::RegexBuilder;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{bootcheck, only_result, summary};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    args: Vec<String>,
    why: String,
    /// When the files were saved.
    mtime: Option<Timestamp>,
    exit: Option<i32>,
    suspects: Option<BTreeSet<String>>,
    #[serde(default)]
    says: Vec<String>,
    #[serde(default)]
    never: Vec<String>,
}

fn copy_files(from: &Path, to: &Path, saved: Option<Timestamp>) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        let target = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(target).unwrap();
        } else if entry.file_name() != "expect.json" {
            fs::copy(entry.path(), &target).unwrap();
            File::open(target).unwrap().set_modified(saved.unwrap_or_else(Timestamp::now).into()).unwrap();
        }
    }
}

#[test]
fn each_story_gets_its_answer() {
    let folders =
        ["blame", "causes", "repos"].map(|kind| fs::read_dir(repository(&format!("tests/cases/{kind}"))).unwrap());
    let stories: Vec<_> = folders.into_iter().flatten().map(|it| it.unwrap().path()).collect();
    assert_eq!(stories.len(), 50);
    for story in stories {
        let expected: Expected = serde_json::from_slice(&fs::read(story.join("expect.json")).unwrap()).unwrap();
        let folder = scratch("story");
        copy_files(&story, &folder, expected.mtime);
        let output = run(program("bootcheck").args(&expected.args).args(["-o", "json"]).current_dir(folder), "");
        let context = format!("{}: {}\n{}", story.display(), expected.why, output.stdout);

        let results = output.json()["results"].take();
        let suspects = results.as_array().unwrap().iter().filter_map(|it| it["diagnosis"]["suspects"].as_array());
        let suspects: BTreeSet<_> = suspects.flatten().map(|stage| stage.as_str().unwrap().to_owned()).collect();
        let says = |text: &String| {
            RegexBuilder::new(text)
                .unicode(false)
                .case_insensitive(true)
                .build()
                .unwrap()
                .is_match(output.stdout.as_bytes())
        };
        assert!(expected.exit.is_none_or(|exit| exit == output.status), "{context}");
        assert!(expected.suspects.is_none_or(|expected| expected == suspects), "{context}");
        assert!(expected.says.iter().all(says) && !expected.never.iter().any(says), "{context}");
    }
}

/// A Machine with a VM and no node, whose Secret and record each story changes.
struct Story {
    fixture: Fixture,
    status: Value,
    copy: Option<Vec<u8>>,
}

const EARLY: &str = "2026-01-01T01:00:00Z";

fn seen(bytes: &[u8], more: Value) -> Value {
    let mut seen = json!({"bytes": bytes.len(), "sha256": sha256(bytes), "time": EARLY, "secretUID": "", "secretResourceVersion": ""});
    seen.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    seen
}

fn stored_finding(hop: &str, severity: &str, code: &str, message: &str) -> Value {
    json!([{"hop": hop, "severity": severity, "code": code, "message": message, "remedy": ""}])
}

/// Such as `secret: error empty`.
fn told(change: impl FnOnce(&mut Story, &[u8])) -> String {
    let mut story = Story { fixture: Fixture::load("sound/windows-worker"), status: Value::Null, copy: None };
    story.fixture.objects().for_each(|object| object["metadata"]["creationTimestamp"] = json!("2026-01-01T00:00:00Z"));
    story.fixture.machine["status"] = json!({"phase": "Provisioned"});
    let whole = story.fixture.payload();
    change(&mut story, &whole);
    let metadata = &story.fixture.machine["metadata"];
    let spec = json!({"machineRef": {"uid": metadata["uid"]}});
    let record = json!({"apiVersion": "bootcheck.dev/v1alpha1", "kind": "BootstrapRecord", "metadata": metadata, "spec": spec, "status": story.status});
    let copy = story.copy.map(|copy| format!("--evidence={}", scratch_file("evidence", copy)));
    let args: Vec<_> = ["diagnose", "-o", "json", "-f", "-"].into_iter().chain(copy.as_deref()).collect();
    let result = only_result(&bootcheck(&args, format!("{}{record}", story.fixture.manifest())));
    let suspects: Vec<String> = serde_json::from_value(result["diagnosis"]["suspects"].clone()).unwrap();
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
    assert!(emptied(|story, whole| story.copy = Some(whole.to_vec())).starts_with("guest: error empty"));
    let kubeadm = |story: &mut Story, _: &[u8]| {
        story.copy =
            Some(b"Cloud-init v. 24.1 running 'modules:final'\nerror execution phase preflight: no\n".to_vec());
    };
    assert!(emptied(kubeadm).starts_with("guest: error empty"));
    let made_again = emptied(|story, _| {
        story.fixture.machine["status"]["conditions"] =
            json!([{"type": "InfrastructureReady", "status": "True", "lastTransitionTime": EARLY}]);
        story.fixture.secret["metadata"]["creationTimestamp"] = json!(Timestamp::now());
    });
    assert_eq!(made_again, "secret submission delivery guest: error empty, error never-joined");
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
        assert!(told.starts_with("secret: error never-joined, error truncated"), "{told}");
    }
    let not_compared = told(|story, whole| {
        story.status = json!({"admitted": seen(whole, json!({"whole": true})), "submitted": seen(b"other", json!({"forwarded": true}))});
        story.fixture.secret = Value::Null;
    });
    assert!(not_compared.starts_with("submission delivery guest:"), "{not_compared}");
}

#[test]
fn with_no_vm_and_no_secret_saved_the_record_still_tells() {
    let with_status = |status: fn(&[u8]) -> Value| {
        told(|story, whole| {
            story.fixture.machine["status"] = json!({"phase": "Provisioning"});
            story.fixture.secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "identity"}});
            story.status = status(whole);
        })
    };
    assert_eq!(with_status(|_| Value::Null), "secret submission: error never-submitted, warning unverified");
    let of_gate = with_status(
        |whole| json!({"submitted": seen(&whole[..900], json!({"forwarded": false, "fault": "truncated", "comparison": "same"}))}),
    );
    assert!(of_gate.starts_with("secret:") && of_gate.contains("error truncated"), "{of_gate}");
    let of_later_release = with_status(
        |whole| json!({"refused": seen(whole, json!({})), "findings": stored_finding("admitted", "error", "new-code", "It is bad.")}),
    );
    assert_eq!(of_later_release, "secret: error secret-missing");
}
