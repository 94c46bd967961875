//! Results, and the forms in which they are printed.

mod account;
mod github;
mod json;
mod overview;
mod paths;
mod publish;
mod safe_json;
mod sarif;
mod table;

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::ExitCode;

pub use account::{Account, Fate};
use overview::Overview;
pub use publish::publish;
pub use safe_json::write_json;
use serde::Serialize;

use crate::analysis::{Assessment, Observation};
use crate::finding::{Finding, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "table")]
    Text,
    Json,
    Sarif,
    /// The text, and an annotation for GitHub Actions for each finding
    Github,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Columns {
    /// On a live cluster, a hop that nobody observes is worth seeing.
    All,
    Observed,
}

/// Gives all the results each time that it is called, so that a great many need not be held at once.
pub type Results<'a> = &'a dyn Fn() -> Box<dyn Iterator<Item = Cow<'a, Assessment>> + 'a>;

/// `None` is a hop that was not observed.
#[derive(Serialize)]
struct Hops<'a> {
    stored: Option<&'a Observation>,
    admitted: Option<&'a Observation>,
    submitted: Option<&'a Observation>,
    received: Option<&'a Observation>,
}

impl<'a> Hops<'a> {
    fn of(Assessment { chain, .. }: &'a Assessment) -> Self {
        Self {
            stored: chain.stored().map(|stored| &stored.seen).filter(|seen| seen.bytes.is_some()),
            admitted: chain.admitted.last.as_ref().map(|admitted| &admitted.seen),
            submitted: chain.submitted.as_ref().map(|submitted| &submitted.version.seen),
            received: chain.received.as_ref().map(|received| &received.seen),
        }
    }
}

fn worst_first(assessment: &Assessment) -> Vec<&Finding> {
    let mut findings: Vec<_> = assessment.findings().iter().collect();
    findings.sort_by_key(|finding| finding.severity());
    findings
}

/// A JSON array whose items are made as they are written, so that a large one is never in memory.
struct Streamed<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for Streamed<F> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

pub fn print(assessments: &[Assessment], format: Format, columns: Columns) -> io::Result<ExitCode> {
    print_with_files(assessments, None, format, columns)
}

pub fn print_with_files(
    assessments: &[Assessment],
    account: Option<&Account>,
    format: Format,
    columns: Columns,
) -> io::Result<ExitCode> {
    print_results(&|| Box::new(assessments.iter().map(Cow::Borrowed)), account, format, columns)
}

/// Prints to stdout, and gives the exit status: 1 for a failure, else 2 for something unknown.
pub fn print_results<'a>(
    results: Results<'a>,
    account: Option<&'a Account>,
    format: Format,
    columns: Columns,
) -> io::Result<ExitCode> {
    let overview = Overview::of(results);
    let mut out = io::BufWriter::new(anstream::stdout().lock());
    let write_text = |out: &mut _| {
        table::write(out, results, &overview, columns)?;
        account.map_or(Ok(()), |account| account.write(out))
    };
    let written = match format {
        Format::Text => write_text(&mut out),
        Format::Github => github::write(&mut out, results, account).and_then(|()| write_text(&mut out)),
        Format::Json => write_json(&mut out, &json::document(results, account)),
        Format::Sarif => write_json(&mut out, &sarif::log(results, &overview)),
    };
    // A reader that has seen enough, such as `head`, changes nothing about the verdict.
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
        _ => Ok(match overview.verdicts.keys().next() {
            Some(Verdict::Fail) => ExitCode::from(1),
            Some(Verdict::Unknown) => ExitCode::from(2),
            _ => ExitCode::SUCCESS,
        }),
    }
}
