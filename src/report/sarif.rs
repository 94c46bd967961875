//! SARIF 2.1.0, for code scanning in CI.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Outcome;
use crate::finding::Finding;

const URI_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(outcomes: &[Outcome]) -> Value {
    let findings =
        || outcomes.iter().flat_map(|outcome| outcome.findings.iter().map(move |finding| (outcome, finding)));
    let rules = findings().map(|(_, finding)| finding.code).collect::<BTreeSet<_>>().into_iter().map(|code| {
        json!({
            "id": code,
            "shortDescription": {"text": code.summary()},
            "fullDescription": {"text": code.detail()},
            "help": {"text": code.remedy()},
        })
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "bootcheck", "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>()}},
            "results": findings().map(|(outcome, finding)| result(outcome, finding)).collect::<Vec<_>>(),
        }],
    })
}

fn result(outcome: &Outcome, finding: &Finding) -> Value {
    let mut location = json!({"logicalLocations": [{"fullyQualifiedName": outcome.subject.to_string()}]});
    if let Some(place) = &finding.location {
        let uri = utf8_percent_encode(place.file.trim_start_matches("./"), URI_PATH).to_string();
        location["physicalLocation"] = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": place.line}});
    }
    json!({
        "ruleId": finding.code,
        "level": finding.severity,
        "message": {"text": format!("{} {}", finding.message, finding.remedy)},
        "locations": [location],
    })
}
