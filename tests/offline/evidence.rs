//! `bootcheck diagnose` on saved manifests and evidence.

use bootcheck_testbed::process::{scratch, scratch_file};
use bootcheck_testbed::{Fixture, repository, sha256};
use serde_json::{Value, json};

use crate::{bootcheck, only_result, summary, utf16};

fn corpus(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("tests/corpus/evidence/{name}"))).unwrap()
}

/// `machine` names a sound file of the corpus, or is empty for evidence alone.
#[track_caller]
fn diagnose(machine: &str, evidence: impl AsRef<[u8]>) -> Value {
    let manifest = format!("sound/{machine}.yaml");
    let file = scratch_file("evidence", evidence);
    let against: &[&str] = if machine.is_empty() {
        &[]
    } else {
        &["-f", &manifest]
    };
    only_result(&bootcheck(
        &[&["diagnose", "-o", "json", "--evidence", &file], against].concat(),
        "",
    ))
}

/// The findings, and the length that the guest received.
#[track_caller]
fn assert_received(result: &Value, findings: &str, bytes: impl Into<Option<u64>>) {
    assert_eq!(
        (
            summary(result).as_str(),
            result["hops"]["received"]["bytes"].as_u64()
        ),
        (findings, bytes.into()),
        "{result:#}"
    );
}

#[test]
fn the_corpus_s_logs_and_copies_reach_their_conclusions_in_any_encoding() {
    for (file, machine, findings, bytes, says) in [
        (
            "cloudbase-whole.log",
            "windows-worker",
            "",
            Some(2736),
            "a log cannot prove the hash",
        ),
        (
            "cloudbase-nothing.log",
            "windows-worker",
            "error received-empty",
            Some(0),
            "either CAPZ or Azure's delivery",
        ),
        (
            "cloudbase-short.log",
            "windows-worker",
            "error received-truncated",
            Some(1024),
            "either CAPZ or Azure's delivery",
        ),
        (
            "cloudbase-info-level.log",
            "windows-worker",
            "",
            None,
            "does not show that it was all",
        ),
        (
            "ovf-env-whole.xml",
            "linux-worker",
            "",
            Some(2170),
            "length and hash match",
        ),
        (
            "ovf-env-short.xml",
            "linux-worker",
            "error received-truncated",
            Some(1500),
            "either CAPZ or Azure's delivery",
        ),
    ] {
        let text = corpus(file);
        for form in [
            text.clone().into_bytes(),
            utf16(&text.replace('\n', "\r\n")),
            text.replace('\n', "\r")
                .replace(": ", ":\u{A0}")
                .into_bytes(),
        ] {
            let result = diagnose(machine, form);
            assert_received(&result, findings, bytes);
            assert!(
                result["diagnosis"]["summary"]
                    .as_str()
                    .unwrap()
                    .contains(says),
                "{file}: {result:#}"
            );
        }
    }
}

#[test]
fn the_corpus_s_azure_errors_give_each_vm_and_its_innermost_code() {
    for (file, vms, code) in [
        (
            "azure-error-deployment.txt",
            &["pool-a-3", "pool-a-4"][..],
            "OSProvisioningTimedOut",
        ),
        (
            "azure-error-installer.log",
            &["demo-master-1"],
            "OSProvisioningTimedOut",
        ),
        (
            "azure-error-quoted.txt",
            &["windows-worker"],
            "OSProvisioningClientError",
        ),
    ] {
        let output = bootcheck(
            &[
                "diagnose",
                "-o",
                "json",
                "--evidence",
                &format!("evidence/{file}"),
            ],
            "",
        );
        let results = output.json()["results"].as_array().unwrap().clone();
        let messages: Vec<_> = results
            .iter()
            .map(|result| result["findings"][0]["message"].as_str().unwrap())
            .collect();
        assert_eq!(
            messages,
            vms.iter()
                .map(|vm| format!("VM {vm} failed: Azure reports {code}."))
                .collect::<Vec<_>>()
        );
        let remedy = results[0]["findings"][0]["remedy"].as_str().unwrap();
        assert!(
            output.status == 1
                && remedy.contains("does not heal: delete")
                && remedy.contains("image's owner"),
            "{remedy}"
        );
    }
}

#[test]
fn whole_bytes_and_a_failed_vm_point_away_from_the_data() {
    let copy = scratch_file(
        "CustomData.bin",
        Fixture::load("sound/windows-worker").payload(),
    );
    let args = [
        "diagnose",
        "-f",
        "sound/windows-worker.yaml",
        "--evidence",
        &copy,
        "--evidence",
        "evidence/azure-error-quoted.txt",
    ];
    let text = bootcheck(&args, "").stdout;
    for expected in [
        "received   2,736 B dd8262d7",
        "submitted  not observed",
        "The first fault is in the guest",
        "load balancer",
    ] {
        assert!(text.contains(expected), "{expected}: {text}");
    }
}

#[test]
fn the_node_s_copy_is_compared_byte_for_byte() {
    let worker = Fixture::load("sound/linux-worker");
    assert_received(
        &diagnose("linux-worker", worker.cut_at(7).payload()),
        "error received-truncated",
        7,
    );
    assert_received(
        &diagnose("linux-worker", worker.with_token("aaaaaa").payload()),
        "error received-differs",
        2170,
    );
    assert_received(
        &diagnose("linux-worker", worker.text().replace('\n', "\r\n")),
        "",
        None,
    );
    assert_received(
        &diagnose("linux-pool", worker.payload()),
        "warning received-differs",
        2170,
    );
    assert_received(
        &diagnose("", Fixture::load("broken/go-template").payload()),
        "error template-invalid",
        1211,
    );
    let empty = scratch_file("user-data.txt", "");
    assert_received(
        &only_result(&bootcheck(&["diagnose", "-o", "json", "-e", &empty], "")),
        "error received-empty",
        0,
    );
}

#[test]
fn the_suggested_command_s_output_narrows_the_range() {
    let result = diagnose("linux-worker", "ERROR CODE: VMExtensionProvisioningError");
    assert_eq!(
        result["diagnosis"]["suspects"],
        json!(["submission", "delivery", "guest"])
    );
    let command = result["diagnosis"]["nextSteps"][1]["command"]
        .as_str()
        .unwrap();
    let payload = Fixture::load("sound/linux-worker").payload();
    let script = command.split('\'').nth(1).unwrap().replace(
        "/var/lib/cloud/instance/user-data.txt",
        &scratch_file("copy", &payload),
    );
    let printed =
        bootcheck_testbed::process::run(std::process::Command::new("sh").args(["-c", &script]), "");
    let result = diagnose(
        "linux-worker",
        format!(
            "Enable succeeded:\n[stdout]\n{}\n[stderr]\n",
            printed.succeeded()
        ),
    );
    assert_eq!(
        result["hops"]["received"],
        json!({"bytes": 2170, "sha256": sha256(payload)})
    );
}

#[test]
fn a_cloudbase_log_proves_only_what_its_level_and_its_boot_support() {
    let nothing = corpus("cloudbase-nothing.log");
    let whole = corpus("cloudbase-whole.log");
    let at_info: String = nothing
        .split_inclusive('\n')
        .filter(|line| !line.contains("DEBUG"))
        .collect();
    assert_received(
        &diagnose("windows-worker", &at_info),
        "error received-empty",
        0,
    );
    assert_received(&diagnose("", &at_info), "", None);
    assert_received(
        &diagnose("windows-worker", &nothing[..nothing.rfind("2026").unwrap()]),
        "",
        None,
    );
    let later_boot = "2026-03-05 08:00:00.000 77 DEBUG cloudbaseinit.init [-] Plugin 'UserDataPlugin' execution already done, skipping\n";
    assert_received(
        &diagnose("windows-worker", format!("{nothing}{whole}{later_boot}")),
        "",
        2736,
    );
    assert_received(&diagnose("windows-worker", later_boot), "", None);
}

#[test]
fn a_cloud_init_log_is_read_for_the_last_instance_s_first_boot() {
    let boot = |instance: &str, bytes: u32| {
        format!(
            "2026-03-04 09:15:10,000 - util.py[DEBUG]: Cloud-init v. 26.2 running 'init-local' at Wed\n\
         2026-03-04 09:15:11,000 - util.py[DEBUG]: Writing to /var/lib/cloud/instances/{instance}/user-data.txt - wb: [600] {bytes} bytes\n\
         2026-03-04 09:15:11,100 - util.py[DEBUG]: Writing to /var/lib/cloud/instances/{instance}/user-data.txt.i - wb: [600] 308 bytes\n"
        )
    };
    assert_received(
        &diagnose(
            "linux-worker",
            boot("image", 0) + &boot("node", 2170) + &boot("node", 0),
        ),
        "",
        2170,
    );
    assert_received(
        &diagnose("linux-worker", boot("node", 900)),
        "error received-truncated",
        900,
    );
    assert_received(
        &diagnose(
            "linux-worker",
            "azure.py[ERROR]: Did not find custom data in /dev/sr0\n",
        ),
        "error received-empty",
        0,
    );
    assert_received(
        &diagnose("linux-worker", "main.py[DEBUG]: No user-data found\n"),
        "",
        None,
    );
    let result = diagnose(
        "linux-worker",
        boot("node", 2170)
            + "util.py[WARNING]: Failed to run module scripts_user (scripts in /x)\n",
    );
    assert_received(&result, "error guest-failed", 2170);
    assert_eq!(
        (
            &result["diagnosis"]["firstFault"],
            &result["findings"][0]["location"]["line"]
        ),
        (&json!("guest"), &json!(4))
    );
}

#[test]
fn ignition_s_console_is_read_also_as_the_azure_cli_prints_it() {
    use sha2::Digest;
    let payload = Fixture::load("sound/openshift-pointer").payload();
    let console = |lines: &[&str]| {
        lines
            .iter()
            .map(|line| format!("[    9.1] \x1b[0mignition[801]: {line}\r\n"))
            .collect::<String>()
    };
    let parsing = |bytes: &[u8]| {
        format!(
            "parsing config with SHA512: {}",
            hex::encode(sha2::Sha512::digest(bytes))
        )
    };
    let read = "config has been read from custom data";
    let empty = console(&[
        read,
        "not a config (empty): provider config was empty, continuing with empty cache config",
    ]);
    assert_received(
        &diagnose("openshift-pointer", json!(empty).to_string()),
        "error received-empty",
        0,
    );
    assert_received(
        &diagnose(
            "openshift-pointer",
            console(&[read, "error at line 1 col 60: unexpected end of JSON input"]),
        ),
        "error received-truncated",
        None,
    );
    assert_eq!(
        summary(&diagnose(
            "openshift-pointer",
            console(&[read, &parsing(&payload[..60])])
        )),
        "error received-truncated"
    );
    let waiting = console(&[
        &parsing(b"base"),
        read,
        &parsing(&payload),
        "GET error: Get \"https://api-int.example.com:22623/config/worker\": i/o timeout",
    ]);
    let result = diagnose("openshift-pointer", empty + &waiting);
    assert_received(&result, "error guest-failed", 120);
    assert!(
        result["findings"][0]["remedy"]
            .as_str()
            .unwrap()
            .contains("load balancer")
    );
}

#[test]
fn az_vm_show_proves_nothing_about_the_data() {
    let vm = json!({"name": "linux-worker", "osProfile": {"computerName": "a"}, "userData": null, "provisioningState": "Succeeded"});
    let result = diagnose("linux-worker", format!("{vm:#}"));
    assert_eq!(
        (summary(&result).as_str(), &result["hops"]["received"]),
        ("", &Value::Null)
    );
    assert!(
        result["notes"][0]
            .as_str()
            .unwrap()
            .contains("prove nothing")
    );
    let view = json!({"name": "a", "instanceView": {"statuses": [{"code": "ProvisioningState/failed/OSProvisioningInternalError"}]}});
    assert_eq!(
        diagnose("", format!("```json\n{view:#}\n```\n"))["subject"]["name"],
        "a"
    );
    assert!(
        diagnose("", view.to_string())["findings"][0]["remedy"]
            .as_str()
            .unwrap()
            .contains("Azure support")
    );
}

#[test]
fn evidence_that_is_unknown_or_fits_several_machines_is_not_guessed_at() {
    assert_eq!(diagnose("", "my notes\n")["verdict"], "unknown");
    let output = bootcheck(
        &[
            "diagnose",
            "-f",
            "sound",
            "-e",
            "evidence/cloudbase-short.log",
        ],
        "",
    );
    assert!(
        output.status == 2 && output.stderr.contains("about one machine, and 20 match"),
        "{output:?}"
    );
    assert_eq!(
        bootcheck(
            &[
                "diagnose",
                "machine/windows-worker",
                "-f",
                "sound",
                "-e",
                "evidence/cloudbase-short.log"
            ],
            ""
        )
        .status,
        1
    );
}

#[test]
fn a_must_gather_is_judged_as_of_when_it_was_saved() {
    let mut fixture = Fixture::load("sound/openshift-powershell");
    fixture.machine["metadata"]["creationTimestamp"] = json!("2026-03-04T09:00:00Z");
    fixture.machine["status"] = json!({"phase": "Provisioned"});
    let folder = scratch("must-gather");
    let core = folder.join("namespaces/openshift-machine-api/core");
    std::fs::create_dir_all(&core).unwrap();
    let secret = json!({"metadata": fixture.secret["metadata"], "data": fixture.secret["data"]});
    std::fs::write(
        core.join("secrets.yaml"),
        json!({"apiVersion": "v1", "kind": "SecretList", "items": [secret]}).to_string(),
    )
    .unwrap();
    std::fs::write(folder.join("broken.yaml"), "apiVersion: [").unwrap();
    let machine = folder.join("machine.yaml");
    std::fs::write(&machine, fixture.machine.to_string()).unwrap();
    for (saved, findings) in [
        ("2026-03-04T09:05:00Z", ""),
        ("2026-03-04T11:00:00Z", "error never-joined"),
    ] {
        let file = std::fs::File::options().write(true).open(&machine).unwrap();
        file.set_modified(saved.parse::<jiff::Timestamp>().unwrap().into())
            .unwrap();
        let result = only_result(&bootcheck(
            &["diagnose", "-o", "json", "-f", folder.to_str().unwrap()],
            "",
        ));
        assert_eq!(
            (
                summary(&result).as_str(),
                &result["hops"]["stored"]["bytes"]
            ),
            (findings, &json!(121))
        );
    }
}

#[test]
fn text_that_only_looks_like_an_azure_error_or_a_payload_is_not_taken_for_one() {
    let script = "$ActivationCode=\"Hunter2\"\n";
    assert_eq!(diagnose("", script)["verdict"], "unknown");
    let copy = scratch_file(
        "CustomData.bin",
        format!("{script}$body = '{{\"code\": \"Hunter2\"}}'"),
    );
    let output = bootcheck(&["diagnose", "-o", "json", "-e", &copy], "");
    assert!(
        !output.stdout.contains("Hunter2")
            && only_result(&output)["hops"]["received"]["bytes"] == 55,
        "{output:?}"
    );
    assert_eq!(
        diagnose(
            "",
            r#"GET /virtualMachines/a {"error": {"code": "ResourceNotFound"}}"#
        )["verdict"],
        "unknown"
    );
    let journal =
        r#"{"SYSLOG_IDENTIFIER": "ignition", "MESSAGE": "Ignition finished successfully"}"#;
    assert_received(&diagnose("flatcar-worker", journal), "", None);
}

#[test]
fn no_stage_is_blamed_or_cleared_without_proof() {
    let cut = diagnose(
        "",
        Fixture::load("sound/linux-worker")
            .cut_before("runcmd:")
            .payload(),
    );
    assert_eq!(
        cut["diagnosis"]["suspects"],
        json!(["secret", "submission", "delivery"])
    );
    let before_rotation = Fixture::load("sound/openshift-pointer")
        .text()
        .replace("worker", "before");
    assert_received(
        &diagnose("openshift-pointer", before_rotation),
        "warning received-differs",
        120,
    );

    let timeout = scratch_file("error", "ERROR CODE: OSProvisioningTimedOut");
    let failed = |fixture: &Fixture| {
        only_result(&bootcheck(
            &["diagnose", "-o", "json", "-f", "-", "-e", &timeout],
            fixture.manifest(),
        ))["diagnosis"]
            .take()
    };
    let mut ignored = Fixture::load("broken/go-template");
    ignored.machine["metadata"]["annotations"] =
        json!({"bootcheck.dev/ignore": "template-invalid"});
    assert_eq!(failed(&ignored)["firstFault"], "secret");
    let script = Fixture::load("sound/multipart").with_payload("#!/bin/sh\necho hel");
    assert!(
        failed(&script)["summary"]
            .as_str()
            .unwrap()
            .contains("a cut in the Secret itself cannot be ruled out")
    );
}

#[test]
fn a_saved_status_is_read_for_no_more_than_it_says() {
    let with_status = |mut fixture: Fixture, status: Value| {
        fixture.machine["metadata"]["creationTimestamp"] = json!("2020-01-01T00:00:00Z");
        fixture.secret["metadata"]["creationTimestamp"] = json!(jiff::Timestamp::now());
        fixture.machine["status"] = status;
        only_result(&bootcheck(
            &["diagnose", "-o", "json", "-f", "-"],
            fixture.manifest(),
        ))
    };
    // It waited for its control plane, and its Secret is new.
    assert_eq!(
        summary(&with_status(
            Fixture::load("sound/linux-worker"),
            json!({"phase": "Provisioned"})
        )),
        ""
    );
    let misconfigured = with_status(
        Fixture::load("sound/openshift-pointer"),
        json!({"phase": "Failed"}),
    );
    assert!(
        misconfigured["findings"][0]["message"]
            .as_str()
            .unwrap()
            .ends_with("with no error of Azure's.")
    );

    let mut pool = Fixture::load("sound/linux-pool");
    let one_node = json!({"nodeRefs": [{"name": "a"}]});
    pool.machine["spec"]["replicas"] = json!(5);
    assert!(
        with_status(pool.clone(), one_node.clone())["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("The pool lacks 4 nodes.")
    );
    pool.config["spec"]["postKubeadmCommands"] = json!(["echo done"]);
    assert_eq!(summary(&with_status(pool, one_node)), "error truncated");
}

#[test]
fn names_stay_text_and_an_unknown_code_is_not_echoed() {
    let mut fixture = Fixture::load("sound/windows-worker").named("x;touch y;\x1b[2J");
    fixture
        .objects()
        .for_each(|object| object["metadata"]["namespace"] = json!("prod(eu)"));
    let text = bootcheck(&["diagnose", "-f", "-"], fixture.manifest()).stdout;
    let commands: Vec<_> = text
        .lines()
        .filter_map(|line| line.trim().strip_prefix("$ "))
        .collect();
    assert!(
        !text.contains('\x1b') && commands.iter().any(|command| command.contains("touch")),
        "{text}"
    );
    for words in commands
        .iter()
        .map(|command| shlex::split(command).unwrap())
    {
        assert!(
            words
                .iter()
                .all(|word| !word.contains("touch") || word.contains(r"x;touch y;\u{1b}[2J")),
            "{words:?}"
        );
    }
    assert!(
        !commands.iter().any(|command| command.contains(" prod(eu)")),
        "{text}"
    );

    let result = diagnose("", r#"{"code": "Hunter2Password", "message": "no"}"#);
    assert_eq!(
        (
            summary(&result).as_str(),
            result.to_string().contains("Hunter2")
        ),
        ("error provisioning-failed", false)
    );
}

#[test]
fn every_failed_vm_of_a_long_log_is_reported() {
    let error = |index| {
        format!(
            r#"{{"code": "OSProvisioningTimedOut", "message": "OS Provisioning for VM 'vm-{index}' did not finish"}}"#
        )
    };
    let log = scratch_file("log", (0..2_500).map(error).collect::<Vec<_>>().join("\n"));
    assert!(
        bootcheck(&["diagnose", "-e", &log], "")
            .stdout
            .contains("2,500 results: 0 pass, 0 warn, 2,500 fail")
    );
}

#[test]
fn whatever_is_skipped_in_a_folder_is_named() {
    let folder = bootcheck_testbed::process::scratch("");
    std::fs::copy(
        bootcheck_testbed::repository("tests/corpus/evidence/cloudbase-whole.log"),
        folder.join("a.log"),
    )
    .unwrap();
    std::fs::File::create(folder.join("huge.log"))
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    std::fs::write(
        folder.join("cut.log.gz"),
        &crate::gzip("a line\n".repeat(1_000))[..30],
    )
    .unwrap();
    std::os::unix::fs::symlink("gone", folder.join("link.log")).unwrap();
    std::fs::write(folder.join("other.log"), "Nothing that any agent wrote.").unwrap();
    std::fs::write(folder.join("notes.md"), "").unwrap();

    let output = crate::bootcheck(&["diagnose", "--evidence", folder.to_str().unwrap()], "");
    for said in [
        "huge.log could not be read: it is larger than 64 MiB",
        "cut.log.gz could not be read: it is gzip that is cut",
        "link.log could not be read: it is not a plain file",
    ] {
        assert!(output.stdout.contains(said), "{said}: {output:?}");
    }
    assert!(
        ["other.log", "notes.md"]
            .iter()
            .all(|name| output.stderr.contains(name)),
        "{output:?}"
    );
    assert_eq!(output.status, 2);
}
