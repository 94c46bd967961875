//! SARIF 2.1.0, for code scanning in CI.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Overview, Results, Streamed};
use crate::analysis::Assessment;
use crate::finding::Finding;

const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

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
    let rules = overview.codes.iter().map(|code| {
        json!({
            "id": code,
            "shortDescription": {"text": code.summary()},
            "fullDescription": {"text": code.detail()},
            "help": {"text": code.remedy()},
        })
    });
    let driver = json!({"name": "bootcheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()});
    let of_one = |it: &Assessment| it.findings().iter().map(|finding| result(it, finding)).collect::<Vec<_>>();
    let results = Streamed(move || results().flat_map(move |assessment| of_one(&assessment)));
    let run = Run { tool: json!({"driver": driver}), results };
    Log { schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] }
}

fn result(assessment: &Assessment, finding: &Finding) -> Value {
    let mut location = json!({"logicalLocations": [{"fullyQualifiedName": assessment.subject.to_string()}]});
    if let Some(place) = &finding.location {
        let uri = utf8_percent_encode(place.file.trim_start_matches("./"), URI_PATH).to_string();
        location["physicalLocation"] = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": place.line}});
    }
    json!({
        "ruleId": finding.code(),
        "level": finding.severity(),
        "message": {"text": format!("{} {}", finding.message(), finding.remedy)},
        "locations": [location],
    })
}
