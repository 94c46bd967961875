//! Causes in logs, and evidence in the forms in which people have it.

use std::collections::BTreeSet;
use std::process::Command;

use bootcheck_testbed::consoles::FAILED_JOIN;
use bootcheck_testbed::process::{run, scratch, scratch_file};
use bootcheck_testbed::{Fixture, repository, to_base64};
use serde_json::{Value, json};

use crate::{bootcheck, gzip, only_result, summary};

fn stuck_worker() -> Fixture {
    let mut worker = Fixture::load("sound/linux-worker");
    worker
        .objects()
        .for_each(|object| object["metadata"]["creationTimestamp"] = json!("2020-01-01T00:00:00Z"));
    worker.machine["status"] = json!({"phase": "Provisioned"});
    worker
}

#[track_caller]
fn diagnose(files: &[&str]) -> Value {
    let evidence = files.iter().flat_map(|file| ["-e", file]);
    let args: Vec<_> = ["diagnose", "-o", "json", "-f", "-"]
        .into_iter()
        .chain(evidence)
        .collect();
    only_result(&bootcheck(&args, stuck_worker().manifest()))
}

fn logs() -> Vec<String> {
    let entries = walkdir::WalkDir::new(repository("tests/cases/logs"))
        .into_iter()
        .map(Result::unwrap);
    let paths = entries.map(|entry| entry.path().display().to_string());
    paths.filter(|path| path.ends_with(".log")).collect()
}

#[test]
fn more_evidence_never_widens_the_suspects() {
    let suspects = |files: &[&str]| -> BTreeSet<String> {
        serde_json::from_value(diagnose(files)["diagnosis"]["suspects"].take()).unwrap()
    };
    let timeout = scratch_file("error", "ERROR CODE: OSProvisioningTimedOut");
    let copy = scratch_file("copy", stuck_worker().payload());
    let join = scratch_file("console", FAILED_JOIN);
    let logs = logs();
    for known in [&[][..], &[&*timeout], &[&*copy], &[&*join]] {
        let before = suspects(known);
        for more in logs.iter().chain([&timeout, &copy]) {
            let after = suspects(&[known, &[more]].concat());
            assert!(
                !after.is_empty() && after.is_subset(&before),
                "{:?}",
                std::fs::read_to_string(more)
            );
        }
    }
}

#[test]
fn a_log_and_a_copy_are_read_in_any_wrapping() {
    let journal: String = FAILED_JOIN
        .lines()
        .map(|line| format!("{}\n", json!({"MESSAGE": line})))
        .collect();
    let of_az = json!({"value": [{"message": FAILED_JOIN}]}).to_string();
    for log in [
        gzip(FAILED_JOIN),
        to_base64(gzip(FAILED_JOIN)).into_bytes(),
        journal.into_bytes(),
        of_az.into_bytes(),
    ] {
        assert_eq!(
            diagnose(&[&scratch_file("evidence", log)])["cause"]["code"],
            "join-token-expired"
        );
    }
    let payload = stuck_worker().payload();
    assert_eq!(
        summary(&diagnose(&[&scratch_file("copy", gzip(&payload))])),
        "error never-joined"
    );
    assert!(
        summary(&diagnose(&[&scratch_file("copy", gzip(&payload[..900]))]))
            .contains("error received-truncated")
    );
}

#[test]
fn an_archive_is_read_in_place_and_one_that_is_cut_says_so() {
    let folder = scratch("");
    std::fs::create_dir(folder.join("logs")).unwrap();
    std::fs::write(folder.join("logs/cloud-init-output.log"), FAILED_JOIN).unwrap();
    run(
        Command::new("tar")
            .args(["-cf", "logs.tar", "logs"])
            .current_dir(&folder),
        "",
    )
    .succeeded();
    let archive = std::fs::read(folder.join("logs.tar")).unwrap();
    let file = scratch_file("logs.tar.gz", gzip(&archive));
    assert_eq!(
        diagnose(&[&file])["cause"]["location"]["file"],
        format!("{file}/logs/cloud-init-output.log")
    );
    assert_eq!(
        std::fs::read_dir(std::path::Path::new(&file).parent().unwrap())
            .unwrap()
            .count(),
        1
    );
    let output = bootcheck(
        &[
            "diagnose",
            "-e",
            &scratch_file("logs.tar", &archive[..1_100]),
        ],
        "",
    );
    assert!(
        output.status == 2 && output.stdout.contains("the archive is cut"),
        "{output:?}"
    );
}

#[test]
fn a_missing_copy_on_windows_is_not_an_empty_one() {
    for printed in ["customData file not found\n", "customData received: 0 \n"] {
        assert_eq!(
            diagnose(&[&scratch_file("received.txt", printed)])["hops"]["received"],
            Value::Null
        );
    }
}

#[test]
fn a_suggested_command_fits_the_machine_and_keeps_the_user_s_flags() {
    let commands = |mut fixture: Fixture| {
        let id = "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachines/vm";
        fixture.objects().for_each(|object| {
            object["metadata"]["creationTimestamp"] = json!("2020-01-01T00:00:00Z")
        });
        fixture.machine["spec"]["providerID"] = json!(id);
        fixture.machine["status"] = json!({"phase": "Provisioned"});
        let file = scratch_file("saved.yaml", fixture.manifest());
        let output = bootcheck(
            &["diagnose", "-o", "json", "-f", &file, "--context", "prod"],
            "",
        );
        let steps = only_result(&output)["diagnosis"]["nextSteps"].to_string();
        assert!(
            steps.contains(&format!("-f {file} --context prod"))
                && steps.contains("--subscription s"),
            "{steps}"
        );
        steps
    };
    assert!(
        commands(Fixture::load("sound/linux-worker"))
            .contains("/var/lib/cloud/instance/user-data.txt")
    );
    for without_cloud_init in ["sound/flatcar-worker", "sound/openshift-pointer"] {
        let steps = commands(Fixture::load(without_cloud_init));
        assert!(
            steps.contains("get-boot-log") && !steps.contains("run-command"),
            "{steps}"
        );
    }
}

#[test]
fn every_cause_is_explained() {
    for cause in bootcheck::diagnose::causes::all() {
        assert!(
            bootcheck(&["explain", cause.code], "")
                .succeeded()
                .contains(cause.remedy)
        );
    }
}
