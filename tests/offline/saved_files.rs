//! Manifests as people save them give the clean file's result, or a message that names the cause.

use bootcheck_testbed::process::{scratch, scratch_file};
use bootcheck_testbed::{Fixture, repository};
use serde_json::{Value, json};

use crate::{bootcheck, check, summary, utf16};

fn without_places(mut result: Value) -> Value {
    result["findings"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|finding| finding["location"] = Value::Null);
    result
}

#[test]
fn every_form_gives_the_clean_file_s_result() {
    for file in ["sound/linux-every-field", "broken/go-template"] {
        let yaml =
            std::fs::read_to_string(repository(&format!("tests/corpus/{file}.yaml"))).unwrap();
        let mut fixture = Fixture::load(file);
        let objects: Vec<_> = fixture.objects().map(|object| object.clone()).collect();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
        let mut with_string_data = fixture.clone();
        with_string_data.secret["stringData"] = json!({"value": fixture.text()});
        with_string_data.secret["data"] = json!({"value": ""});
        let reversed: Vec<_> = yaml
            .split("\n---\n")
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .collect();
        let forms: [(&str, Vec<u8>); 12] = [
            ("CRLF", yaml.replace('\n', "\r\n").into()),
            ("byte-order mark", format!("\u{FEFF}{yaml}").into()),
            (
                "joined files with marks",
                yaml.replace("\n---\n", "\n---\n\u{FEFF}").into(),
            ),
            ("UTF-16", utf16(&yaml.replace('\n', "\r\n"))),
            (
                "empty documents",
                format!("---\n# Source: a\n---\n{yaml}\n---\n").into(),
            ),
            ("another order", reversed.join("\n---\n").into()),
            ("JSON stream", fixture.manifest().into()),
            ("JSON array", json!(objects).to_string().into()),
            ("JSON list", format!("{list:#}").into()),
            ("UTF-16 JSON", utf16(&list.to_string())),
            (
                "JSON documents",
                fixture.manifest().replace("}\n", "}\n---\n").into(),
            ),
            ("stringData", with_string_data.manifest().into()),
        ];
        let clean = without_places(check(&yaml));
        for (form, bytes) in forms {
            assert_eq!(without_places(check(bytes)), clean, "{file} as {form}");
        }
    }
}

#[test]
fn a_folder_is_one_set_of_objects_and_its_other_files_are_left_alone() {
    let folder = scratch("cluster");
    std::fs::create_dir_all(folder.join("nested")).unwrap();
    let fixture = Fixture::load("sound/linux-worker").cut_at(900);
    for (name, content) in [
        (
            "machine.json",
            format!("{}{}", fixture.machine, fixture.infra),
        ),
        ("nested/config.YML", fixture.config.to_string()),
        ("nested/secret.yaml", fixture.secret.to_string()),
        ("values.yaml", "replicas: 2\n".to_owned()),
        ("deploy.sh", "#!/bin/sh\n".to_owned()),
    ] {
        std::fs::write(folder.join(name), content).unwrap();
    }
    let result = crate::only_result(&bootcheck(
        &["check", "-o", "json", folder.to_str().unwrap()],
        "",
    ));
    assert_eq!(summary(&result), "error truncated");
    assert!(
        result["findings"][0]["location"]["file"]
            .as_str()
            .unwrap()
            .ends_with("nested/secret.yaml")
    );
    std::fs::write(folder.join("CustomData.bin"), "").unwrap();
    assert!(
        bootcheck(&["check", folder.to_str().unwrap()], "")
            .stdout
            .contains("CustomData.bin:1: error [empty]")
    );
}

#[test]
fn files_that_reuse_names_are_each_judged_on_their_own_objects() {
    let sound = Fixture::load("sound/linux-worker");
    let files = [
        scratch_file("cut.json", sound.cut_at(900).manifest()),
        scratch_file("sound.json", sound.manifest()),
    ];
    let results =
        bootcheck(&["check", "-o", "json", &files[0], &files[1]], "").json()["results"].take();
    assert_eq!(
        [summary(&results[0]), summary(&results[1])],
        ["error truncated", ""]
    );
}

#[test]
fn a_broken_manifest_is_never_taken_for_a_raw_payload() {
    let json = Fixture::load("sound/linux-worker").manifest();
    for (input, cause) in [
        (
            "apiVersion: v1\nkind: Secret\nmetadata:\n\tname: a\n",
            "line 4: the manifest is not valid YAML, because a tab",
        ),
        (
            "apiVersion: v1\nkind: Secret\napiVersion: v1\nkind: Secret\n",
            "two kinds",
        ),
        (
            "apiVersion: v1\nmetadata: {name: a}\n",
            "no apiVersion or no kind",
        ),
        (
            "apiVersion: v1\nkind: Secret\nmetadata: {name: [a]}\n",
            "wrong type",
        ),
        ("a\0p\0i\0V\0e\0r\0s\0i\0o\0n\0:\0", "holds NUL bytes"),
        (&json[..json.len() - 20], "the JSON ends before it closes"),
    ] {
        let output = bootcheck(&["check"], input);
        assert!(
            output.status == 2
                && output.stdout.contains("[not-checked]")
                && output.stdout.contains(cause),
            "{output:?}"
        );
    }
}

#[test]
fn input_with_nothing_to_check_does_not_pass() {
    for input in [
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n",
        "---\n# Source: empty\n",
        "{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": []}",
    ] {
        let output = bootcheck(&["check"], input);
        assert!(
            output.status == 2 && output.stderr.contains("nothing to check"),
            "{output:?}"
        );
    }
    assert_eq!(summary(&check("")), "error empty");
}

#[test]
fn a_file_that_is_missing_or_too_large_is_named_and_the_rest_are_checked() {
    let large = scratch("large.yaml");
    std::fs::File::create(&large)
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    let output = bootcheck(
        &[
            "check",
            "absent.yaml",
            large.to_str().unwrap(),
            "sound/linux-worker.yaml",
        ],
        "",
    );
    assert_eq!(output.status, 2);
    for expected in [
        "absent.yaml could not be read: No such file",
        "larger than 64 MiB",
        "1 pass, 0 warn, 0 fail, 2 unknown",
    ] {
        assert!(output.stdout.contains(expected), "{output:?}");
    }
}

#[test]
fn aliases_in_a_manifest_cannot_expand_without_bound() {
    let levels: String = (1..30)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1))
        .collect();
    let output = bootcheck(
        &["check"],
        format!("apiVersion: v1\nkind: Secret\na0: &a0 x\n{levels}"),
    );
    assert!(
        output.status == 2 && output.stdout.contains("aliases expand too far"),
        "{output:?}"
    );
}

#[test]
fn a_list_s_items_keep_their_lines_and_its_anchors_and_kind_reach_them() {
    let secret =
        |name: &str, data: &str| format!("  metadata: {{name: {name}}}\n  stringData: {data}\n");
    let typed = "- apiVersion: v1\n  kind: Secret\n";
    let items = [
        (typed, secret("a", "&empty {value: ''}")),
        ("-\n", secret("b", "*empty")),
        (typed, secret("c", "*empty")),
    ];
    let list = format!(
        "apiVersion: v1\nitems:\n{}kind: SecretList\n",
        items.map(|(head, rest)| head.to_owned() + &rest).concat()
    );
    let as_json = r#"{"items": [
        {"metadata": {"name": "a"}, "data": {"value": ""}},

        {"metadata": {"name": "b"}, "data": {"value": ""}}], "kind": "SecretList", "apiVersion": "v1"}"#;
    for (manifest, expected) in [(list.as_str(), "a:3 b:8 c:10"), (as_json, "a:2 b:4")] {
        let results = bootcheck(&["check", "-o", "json", "-"], manifest).json()["results"].take();
        let place = |result: &Value| {
            assert_eq!(summary(result), "error empty");
            format!(
                "{}:{}",
                result["subject"]["name"].as_str().unwrap(),
                result["findings"][0]["location"]["line"]
            )
        };
        assert_eq!(
            results
                .as_array()
                .unwrap()
                .iter()
                .map(place)
                .collect::<Vec<_>>()
                .join(" "),
            expected
        );
    }
}

#[test]
fn the_items_of_an_object_that_is_no_list_are_its_own() {
    let other = "apiVersion: a/v1\nkind: Other\nitems:\n- kind: Part\n- {apiVersion: v1, kind: Secret, data: {value: ''}}";
    assert_eq!(
        summary(&check(format!(
            "{other}\n---\n{}",
            Fixture::load("sound/linux-worker").secret
        ))),
        ""
    );
}

#[test]
fn nothing_is_concluded_from_a_file_that_breaks_halfway() {
    let fixture = Fixture::load("sound/linux-worker");
    for ending in ["\n---\na: [", "\n---\nkind: NoVersion"] {
        assert_eq!(
            summary(&check(format!("---\n{}{ending}", fixture.machine))),
            "warning not-checked"
        );
    }
    let many = format!(
        r#"{{"apiVersion": "v1", "kind": "A", "a": [{}0]}}"#,
        "0,".repeat(500_000)
    );
    assert!(
        check(many)
            .to_string()
            .contains("more than 500,000 values, the limit for one object")
    );
}

#[test]
fn a_value_that_must_gather_removed_is_not_judged() {
    let result = check(
        Fixture::load("sound/linux-worker")
            .with_payload("2170 bytes long")
            .manifest(),
    );
    assert_eq!(summary(&result), "warning unverified");
    assert_eq!(
        (
            &result["hops"]["stored"]["bytes"],
            &result["hops"]["stored"]["sha256"]
        ),
        (&json!(2170), &Value::Null)
    );
}

#[test]
fn the_table_leaves_out_hops_that_nothing_observed() {
    let table = bootcheck(&["check", "sound/linux-worker.yaml"], "").stdout;
    let heading: Vec<_> = table.lines().next().unwrap().split_whitespace().collect();
    assert_eq!(
        heading,
        ["NAMESPACE", "KIND", "NAME", "STORED", "COMPLETE", "VERDICT"]
    );
}
