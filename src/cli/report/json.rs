//! The JSON output, whose shape is a promise.

use serde::Serialize;

use super::{Hops, Streamed, worst_first};
use crate::analysis::{Assessment, Diagnosis};
use crate::finding::{Finding, Verdict};
use crate::judge::Completeness;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<R> {
    schema_version: u32,
    results: R,
}

#[derive(Serialize)]
struct Entry<'a> {
    subject: Subject<'a>,
    verdict: Verdict,
    hops: Hops<'a>,
    completeness: Option<Completeness>,
    findings: Vec<&'a Finding>,
    notes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    diagnosis: Option<&'a Diagnosis>,
}

#[derive(Serialize)]
struct Subject<'a> {
    kind: &'a str,
    name: &'a str,
    namespace: &'a str,
}

pub fn document(assessments: &[Assessment]) -> impl Serialize {
    Document { schema_version: 1, results: Streamed(|| assessments.iter().map(entry)) }
}

fn entry(assessment: &Assessment) -> Entry<'_> {
    let id = &assessment.subject;
    Entry {
        subject: Subject { kind: &id.kind, name: &id.name, namespace: &id.namespace },
        verdict: assessment.verdict(),
        hops: Hops::of(assessment),
        completeness: assessment.completeness,
        findings: worst_first(assessment),
        notes: &assessment.notes,
        diagnosis: assessment.diagnosis.as_ref(),
    }
}
