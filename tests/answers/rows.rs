//! Small cases, one to a row: a fragment of a config or a payload, and what is found in it.

use std::fs;

use bootcheck::cluster::{Object, objects};
use bootcheck::finding::Finding;
use bootcheck::judge::{judge, predict};
use bootcheck::model::{Input, Use};
use bootcheck::payload::Guest;
use bootcheck_testbed::{repository, yaml_documents};
use libtest_mimic::Trial;
use serde_json::{Value, json};

pub fn all() -> Vec<(String, Value)> {
    under("guest/rules")
}

/// Each row, with its file's name and its number in that file.
pub fn under(folder: &str) -> Vec<(String, Value)> {
    let mut rows = Vec::new();
    for entry in walkdir::WalkDir::new(repository("tests/cases").join(folder))
        .min_depth(1)
        .sort_by_file_name()
    {
        let entry = entry.unwrap();
        let documents = yaml_documents(&fs::read_to_string(entry.path()).unwrap());
        for (index, row) in documents[0].as_array().unwrap().iter().enumerate() {
            let name = format!("{folder}/{}#{}", entry.file_name().display(), index + 1);
            rows.push((name, row.clone()));
        }
    }
    rows
}

pub fn tests() -> Vec<Trial> {
    let test_of = |(name, row): (String, Value)| crate::test(name, move || check(&row));
    all().into_iter().map(test_of).collect()
}

/// A row's keys for a config, each with the field that it sets.
const FIELDS: [(&str, &str); 9] = [
    ("pre", "preKubeadmCommands"),
    ("post", "postKubeadmCommands"),
    ("files", "files"),
    ("node", "joinConfiguration.nodeRegistration"),
    (
        "flags",
        "joinConfiguration.nodeRegistration.kubeletExtraArgs",
    ),
    ("token", "joinConfiguration.discovery.bootstrapToken"),
    // This one makes it the first node of a control plane.
    ("cluster", "clusterConfiguration"),
    // This one makes its format Ignition.
    (
        "additional",
        "ignition.containerLinuxConfig.additionalConfig",
    ),
    ("strict", "ignition.containerLinuxConfig.strict"),
];
/// `spec` has any other field of a config,
/// and `patch` is kubeadm's patch of the kubelet's configuration.
/// `joins` says what a real join showed.
/// `payload`, `parts` and `ignition` give a payload in place of a config,
/// whose findings have no field.
const OTHER_KEYS: [&str; 9] = [
    "finds", "joins", "patch", "os", "version", "spec", "payload", "parts", "ignition",
];

fn check(row: &Value) {
    for key in row.as_object().unwrap().keys() {
        let is_known =
            OTHER_KEYS.contains(&key.as_str()) || FIELDS.iter().any(|(own, _)| own == key);
        assert!(is_known, "a row has no key `{key}`");
    }
    let wanted = row["finds"].as_str().unwrap();
    let findings = findings_in(row);
    let found: Vec<String> = findings
        .iter()
        .map(|(finding, field)| describe(finding, field, wanted))
        .collect();
    let messages: Vec<_> = findings
        .iter()
        .map(|(finding, _)| finding.message())
        .collect();
    if row["joins"] == true {
        assert!(!wanted.contains("error"), "it makes a node");
    }
    assert_eq!(found.join(", "), wanted, "{row}\n{messages:#?}");
}

/// Each finding, with the config's field.
fn findings_in(row: &Value) -> Vec<(Finding, String)> {
    let guest = Some(if row["os"] == "windows" {
        Guest::Windows
    } else {
        Guest::Linux
    });
    if let Some(payload) = payload_of(row) {
        let findings = judge(Input::new(payload.as_bytes(), guest)).findings();
        return findings
            .into_iter()
            .map(|finding| (finding, String::new()))
            .collect();
    }
    let version = row["version"]
        .as_str()
        .map(|version| version.parse().unwrap());
    let template = objects::template(&config_of(row)).unwrap();
    let predictions = predict(&template, &[Use { guest, version }]);
    predictions
        .into_iter()
        .map(|prediction| (prediction.finding, prediction.field))
        .collect()
}

/// The finding's severity, code and case, and as much of the end of its field as `wanted` has.
fn describe(finding: &Finding, field: &str, wanted: &str) -> String {
    let mut ends = field.match_indices('.').map(|(dot, _)| &field[dot + 1..]);
    let field = ends.find(|end| wanted.split([' ', ',']).any(|word| word == *end));
    let mut words = vec![finding.severity().as_str(), finding.code()];
    // A parser's case is its whole sentence, which would make the row hard to read.
    words.extend(Some(finding.fault.case).filter(|case| !case.contains(' ')));
    words.extend(field);
    words.join(" ")
}

fn payload_of(row: &Value) -> Option<String> {
    if let Some(parts) = row["parts"].as_array() {
        let part = |it: &Value| {
            format!(
                "--B\nContent-Type: {}\n\n{}\n",
                it[0].as_str().unwrap(),
                it[1].as_str().unwrap()
            )
        };
        let parts: String = parts.iter().map(part).collect();
        return Some(format!(
            "Content-Type: multipart/mixed; boundary=B\nMIME-Version: 1.0\n\n{parts}--B--\n"
        ));
    }
    if let Some(mut config) = row.get("ignition").cloned() {
        config["ignition"] = json!({"version": config.as_object_mut().unwrap().remove("version")});
        return Some(config.to_string());
    }
    row["payload"].as_str().map(str::to_owned)
}

fn config_of(row: &Value) -> Object {
    let mut spec = row.get("spec").cloned().unwrap_or(json!({}));
    for (value, path) in FIELDS
        .iter()
        .filter_map(|(key, path)| Some((row.get(key)?, path)))
    {
        *path.split('.').fold(&mut spec, |map, key| &mut map[key]) = value.clone();
    }
    if let Some(patch) = row.get("patch") {
        spec["joinConfiguration"]["patches"] = json!({"directory": "/etc/kubernetes/patches"});
        let file =
            json!({"path": "/etc/kubernetes/patches/kubeletconfiguration.yaml", "content": patch});
        let others = spec["files"].as_array().into_iter().flatten().cloned();
        spec["files"] = others.chain([file]).collect();
    }
    if row.get("additional").is_some() {
        spec["format"] = "ignition".into();
    }
    if row.get("cluster").is_some() {
        spec["initConfiguration"] = json!({});
    }
    let config = json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta1", "kind": "KubeadmConfig", "spec": spec});
    serde_json::from_value(config).unwrap()
}
