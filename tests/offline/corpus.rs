//! Every file of the corpus gets its verdict, and no cut of a rendered payload passes.

use bootcheck::judge::judge;
use bootcheck::model::Input;
use bootcheck::payload::{Guest, Provider};
use bootcheck::predict::declared_by;
use bootcheck_testbed::{Fixture, repository};
use serde_json::json;

use crate::{bootcheck, check, only_result, summary};

fn files_in(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(repository(&format!("tests/corpus/{folder}"))).unwrap();
    entries
        .map(|entry| {
            entry
                .unwrap()
                .path()
                .file_stem()
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned()
        })
        .collect()
}

#[test]
fn sound_files_have_no_error_and_only_the_warnings_they_deserve() {
    let files = files_in("sound");
    assert_eq!(files.len(), 20);
    for name in files {
        let expected = match name.as_str() {
            "empty-source" => "warning file-empty",
            "null-write-files" | "duplicate-keys" => "warning config-invalid",
            "at-the-limit" | "linux-near-limit" => "warning near-limit",
            _ => "",
        };
        let output = bootcheck(&["check", "-o", "json", &format!("sound/{name}.yaml")], "");
        assert_eq!(
            (output.status, summary(&only_result(&output)).as_str()),
            (0, expected),
            "{name}"
        );
    }
}

#[test]
fn broken_files_fail_with_their_code() {
    let files = files_in("broken");
    assert_eq!(files.len(), 21);
    for name in files {
        let code = match name.as_str() {
            "go-template" | "bash-length" => "template-invalid",
            "leading-indent" | "control-char" => "syntax-invalid",
            "encoded-file" => "file-corrupt",
            "oversized" | "one-byte-over" => "too-large",
            "empty" | "whitespace-only" | "header-only" | "openshift-empty" => "empty",
            "gzip-cut" | "multipart-cut" | "openshift-powershell-cut" => "truncated",
            "wrong-key" => "key-missing",
            "double-base64" | "gzip-on-windows" => "encoding-invalid",
            "byte-order-mark" | "blank-line-before-jinja" => "header-unrecognized",
            "runcmd-mapping" | "ignition-duplicate-path" => "config-invalid",
            other => panic!("no code is known for {other}"),
        };
        let output = bootcheck(&["check", "-o", "json", &format!("broken/{name}.yaml")], "");
        assert_eq!(
            (output.status, summary(&only_result(&output))),
            (1, format!("error {code}")),
            "{name}"
        );
    }
}

fn assert_every_cut_is_an_error(name: &str, fixture: &Fixture) {
    let provider = Provider::of_kind("KubeadmConfig").unwrap();
    let declared = declared_by(
        provider,
        &serde_json::from_value(fixture.config["spec"].clone()).unwrap(),
    );
    let guest = if fixture.infra["spec"]["osDisk"]["osType"] == "Windows" {
        Guest::Windows
    } else {
        Guest::Linux
    };
    let payload = fixture.payload();
    for length in 0..=payload.len() {
        let input = Input {
            provider: Some(provider),
            declared: declared.as_ref(),
            ..Input::new(&payload[..length], Some(guest))
        };
        let findings = judge(input).findings();
        let error = findings
            .iter()
            .find(|finding| finding.is_error())
            .map(|finding| finding.code());
        if length < payload.trim_ascii_end().len() {
            assert!(
                matches!(error, Some("truncated" | "empty")),
                "{name} cut at {length}: {findings:?}"
            )
        } else {
            assert_eq!(error, None, "{name} cut at {length} loses only white space")
        }
    }
}

#[test]
fn every_prefix_of_every_rendered_payload_is_an_error() {
    let fixtures = files_in("sound")
        .into_iter()
        .map(|name| (Fixture::load(&format!("sound/{name}")), name));
    let rendered: Vec<_> = fixtures
        .filter(|(fixture, _)| !fixture.config.is_null())
        .collect();
    assert_eq!(rendered.len(), 10);
    rendered
        .iter()
        .for_each(|(fixture, name)| assert_every_cut_is_an_error(name, fixture));
}

#[test]
fn a_cut_is_found_whichever_field_comes_last() {
    let worker = Fixture::load("sound/linux-worker");
    let endings = [
        (
            json!({"ntp": {"enabled": false}}),
            "ntp:\n  enabled: false\n  servers:\n",
        ),
        (
            json!({"users": [{"name": "a", "lockPassword": true}]}),
            "users:\n  - name: a\n    lock_passwd: true\n",
        ),
        (
            json!({"users": [{"name": "a", "sudo": "ALL=(ALL) ALL"}]}),
            "users:\n  - name: a\n    sudo: ALL=(ALL) ALL\n",
        ),
        (
            json!({"diskSetup": {"partitions": [{"device": "/dev/sdc", "layout": true}]}}),
            "disk_setup:\n  /dev/sdc:\n    layout: true\nfs_setup:\n",
        ),
    ];
    for (fields, ending) in endings {
        let mut fixture = worker.with_payload(worker.text() + ending);
        fixture.config["spec"]
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        assert_every_cut_is_an_error(ending, &fixture);
    }
}

#[test]
fn what_the_controller_fills_in_or_escapes_is_not_taken_for_a_cut() {
    let worker = Fixture::load("sound/linux-worker");
    let tail = "  - \"echo \\u00a0\\x1b\\t\u{e9}\"\nusers:\n  - name: a\n    passwd: $6$hash\n    inactive: true\n";
    let mut fixture = worker.with_payload(
        worker.text().replace(
            "write_files:\n",
            "write_files:\n-   path: /t\n    content: |\n      v1.34\n",
        ) + tail,
    );
    let spec = &mut fixture.config["spec"];
    spec["files"].as_array_mut().unwrap().insert(
        0,
        json!({"path": "/t", "contentFormat": "Template", "content": "{{ .version }}"}),
    );
    spec["postKubeadmCommands"] = json!(["echo \u{a0}\u{1b}\t\u{e9}"]);
    spec["users"] = json!([{"name": "a", "inactive": false, "passwdFrom": {"secret": {"name": "s", "key": "k"}}}]);
    assert_eq!(summary(&check(fixture.manifest())), "");
    assert_eq!(
        summary(&check(fixture.cut_before("hash").manifest())),
        "error truncated"
    );
}

#[test]
fn a_cut_says_where_it_is_and_what_is_missing() {
    let result = check(
        Fixture::load("sound/windows-worker")
            .cut_at(1_100)
            .manifest(),
    );
    assert_eq!(
        result["findings"][0]["message"],
        "The payload ends at byte 1,100, inside file C:/prepare-node.ps1, and lacks the kubeadm command, \
         1 declared file, 2 declared commands and 1 declared user (Secret default/windows-worker)."
    );
}

#[test]
fn an_ignition_payload_is_compared_with_its_config() {
    let mut fixture = Fixture::load("sound/flatcar-worker");
    fixture.config["spec"]["postKubeadmCommands"] = json!(["echo joined", "echo more"]);
    let result = check(fixture.manifest());
    assert_eq!(
        result["findings"][0]["message"],
        "The Ignition config lacks 1 declared command (Secret default/flatcar-worker)."
    );
}

#[test]
fn a_jinja_comment_that_swallows_declared_text_is_a_warning() {
    let fixture = Fixture::load("broken/bash-length");
    let mut fixture = fixture.with_payload(fixture.text().replace("[@]}\"", "[@]}\" ${x#}"));
    fixture.config["spec"]["files"][0]["content"] =
        json!("#!/bin/bash\ndisks=(/dev/sd?)\necho \"${#disks[@]}\" ${x#}\n");
    assert_eq!(
        summary(&check(fixture.manifest())),
        "warning template-alters-text"
    );
}

#[test]
fn a_large_payload_names_its_largest_parts() {
    let message =
        check(Fixture::load("broken/oversized").manifest())["findings"][0]["message"].to_string();
    assert!(
        message.contains(
            "8,054 over Azure's limit of 65,535; its largest parts are /usr/local/share/bundle-0.txt (10,347 bytes)"
        ),
        "{message}"
    );
}
