//! Results, and the forms in which they are printed.

mod sarif;
mod table;

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;

use crate::cluster::Identity;
use crate::custody;
use crate::examine::{Afresh, Case, Vantage};
use crate::finding::{Code, Finding, Verdict};
use crate::payload::{Completeness, Fingerprint};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "table")]
    Text,
    Json,
    Sarif,
}

/// What one hop saw. A log gives only a length, and CAPZ's tag only the hash of the base64 text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    pub bytes: Option<usize>,
    pub sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64_sha256: Option<String>,
}

impl From<&Fingerprint> for Observation {
    fn from(fingerprint: &Fingerprint) -> Self {
        Self { bytes: Some(fingerprint.bytes), sha256: Some(fingerprint.sha256.clone()), base64_sha256: None }
    }
}

/// `None` is a hop that was not observed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Hops {
    pub stored: Option<Observation>,
    pub admitted: Option<Observation>,
    pub submitted: Option<Observation>,
    pub received: Option<Observation>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub subject: Identity,
    pub hops: Hops,
    pub findings: Vec<Finding>,
    /// `None` when there is no payload to speak of.
    pub completeness: Option<Completeness>,
    /// Facts that help, but are no fault.
    pub notes: Vec<String>,
    pub diagnosis: Option<crate::diagnose::Diagnosis>,
}

impl Outcome {
    pub fn new(subject: Identity, findings: Vec<Finding>) -> Self {
        Self { subject, hops: Hops::default(), findings, completeness: None, notes: Vec::new(), diagnosis: None }
    }

    /// The stored payload judged afresh, and set against the record.
    pub fn of_case(subject: Identity, case: &Case) -> Self {
        let examination = case.examine(Vantage::Report, &Afresh);
        let mut outcome = Self::new(subject, examination.findings);
        outcome.findings.extend(custody::drift(case));
        case.ignore().apply(&mut outcome.findings);
        outcome.completeness = case.payload().map(|_| examination.completeness);
        outcome.hops = Hops {
            stored: case.payload().map(|payload| payload.fingerprint().into()),
            admitted: case
                .record
                .and_then(|record| record.status.admitted.as_ref())
                .map(|admitted| (&admitted.fingerprint).into()),
            submitted: custody::observed_submission(case).map(|submitted| (&submitted.fingerprint).into()),
            received: None,
        };
        outcome
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings)
    }

    pub fn has(&self, code: Code) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }

    fn worst_first(&self) -> Vec<&Finding> {
        let mut findings: Vec<_> = self.findings.iter().collect();
        findings.sort_by_key(|finding| finding.severity);
        findings
    }
}

impl Serialize for Outcome {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let Identity { kind, namespace, name, .. } = &self.subject;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("subject", &serde_json::json!({"kind": kind, "namespace": namespace, "name": name}))?;
        map.serialize_entry("verdict", &self.verdict())?;
        map.serialize_entry("hops", &self.hops)?;
        map.serialize_entry("completeness", &self.completeness)?;
        map.serialize_entry("findings", &self.worst_first())?;
        map.serialize_entry("notes", &self.notes)?;
        if let Some(diagnosis) = &self.diagnosis {
            map.serialize_entry("diagnosis", diagnosis)?;
        }
        map.end()
    }
}

/// Prints to stdout, and gives the exit status: 1 for a failure, else 2 for something unknown.
pub fn print(outcomes: &[Outcome], format: Format) -> io::Result<ExitCode> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Document<'a> {
        schema_version: u32,
        results: &'a [Outcome],
    }
    let mut out = io::BufWriter::new(anstream::stdout().lock());
    let written = match format {
        Format::Text => table::write(&mut out, outcomes),
        Format::Json => write_json(&mut out, &Document { schema_version: 1, results: outcomes }),
        Format::Sarif => write_json(&mut out, &sarif::log(outcomes)),
    };
    // A reader that has seen enough, such as `head`, changes nothing about the verdict.
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(match outcomes.iter().map(Outcome::verdict).min() {
            Some(Verdict::Fail) => ExitCode::from(1),
            Some(Verdict::Unknown) => ExitCode::from(2),
            _ => ExitCode::SUCCESS,
        }),
    }
}

fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
