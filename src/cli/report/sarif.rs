//! SARIF 2.1.0, for code scanning in CI.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::overview::Overview;
use super::paths::in_repository;
use super::results::{Results, Streamed};
use crate::diagnose::Assessment;
use crate::finding::Finding;
use crate::rules;

const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

#[derive(Serialize)]
struct Log<R> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<R>; 1],
}

#[derive(Serialize)]
struct Run<R> {
    tool: Value,
    results: R,
}

pub fn log<'a>(results: Results<'a>, overview: &Overview) -> impl Serialize + use<'a> {
    let rules = rules::all()
        .filter(|rule| overview.codes.contains(rule.code))
        .map(|rule| {
            json!({
                "id": rule.code,
                "shortDescription": message(rule.summary),
                "fullDescription": message(rule.detail),
                "help": message(rule.remedy),
            })
        });
    let driver = json!({"name": "bootcheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()});
    let of_one = |it: &Assessment| {
        it.findings()
            .iter()
            .map(|finding| result(it, finding))
            .collect::<Vec<_>>()
    };
    let results = Streamed(move || results().flat_map(move |assessment| of_one(&assessment)));
    let run = Run {
        tool: json!({"driver": driver}),
        results,
    };
    Log {
        schema: "https://json.schemastore.org/sarif-2.1.0.json",
        version: "2.1.0",
        runs: [run],
    }
}

/// A single brace would open a placeholder (3.11.5).
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn result(assessment: &Assessment, finding: &Finding) -> Value {
    // GitHub rejects a result with no file, so a live object's name stands for one.
    let id = &assessment.subject;
    let of_object = || {
        (
            [&id.namespace, &id.kind, &id.name]
                .map(String::as_str)
                .join("/")
                .trim_start_matches('/')
                .to_owned(),
            1,
        )
    };
    let (path, line) = finding
        .location
        .as_ref()
        .map_or_else(of_object, |it| (in_repository(&it.file), it.line));
    let uri = format!(
        "{}{}",
        if path.starts_with('/') { "file://" } else { "" },
        utf8_percent_encode(&path, URI_PATH)
    );
    let location = json!({
        "logicalLocations": [{"fullyQualifiedName": id.to_string()}],
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}},
    });
    json!({
        "ruleId": finding.code(),
        "level": finding.severity(),
        "message": message(&format!("{} {}", finding.message(), finding.remedy)),
        "locations": [location],
    })
}
