//! Results for people: a table of hops, then the findings.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Observation, Outcome};
use crate::diagnose::Diagnosis;
use crate::finding::Verdict;
use crate::payload::Completeness;
use crate::text::{counted, grouped};

const BOLD: Style = Style::new().bold();

pub fn write(out: &mut impl Write, outcomes: &[Outcome]) -> io::Result<()> {
    let is_diagnosis = outcomes.iter().any(|outcome| outcome.diagnosis.is_some());
    if !is_diagnosis && !outcomes.is_empty() {
        write_table(out, outcomes)?;
    }
    for outcome in outcomes {
        if !outcome.findings.is_empty() || !outcome.notes.is_empty() || outcome.diagnosis.is_some() {
            write_details(out, outcome)?;
        }
    }
    let count = |verdict: Verdict| outcomes.iter().filter(|outcome| outcome.verdict() == verdict).count();
    let tally = [Verdict::Pass, Verdict::Warn, Verdict::Fail, Verdict::Unknown];
    let tally = tally.map(|verdict| format!("{} {}", grouped(count(verdict)), verdict.as_str()));
    writeln!(out, "{}: {}", counted(outcomes.len(), "result"), tally.join(", "))?;
    let shows = |completeness| {
        !is_diagnosis
            && outcomes.iter().any(|it| it.completeness == Some(completeness) && it.verdict() != Verdict::Fail)
    };
    if shows(Completeness::Partial) {
        writeln!(out, "partial: the provider's last command is there, but a cut after it cannot be ruled out.")?;
    }
    if shows(Completeness::Unproved) {
        writeln!(out, "unproved: nothing marks this payload's end, so its completeness cannot be proved.")?;
    }
    Ok(())
}

fn colour(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Fail => AnsiColor::Red,
        Verdict::Unknown => AnsiColor::Magenta,
        Verdict::Warn => AnsiColor::Yellow,
        Verdict::Pass => AnsiColor::Green,
    };
    colour.on_default()
}

fn hop(observation: &Option<Observation>) -> String {
    match observation {
        None => "not observed".to_owned(),
        Some(Observation { bytes: Some(bytes), sha256: Some(hash), .. }) => format!("{} B {hash:.8}", grouped(*bytes)),
        Some(Observation { bytes: Some(bytes), .. }) => format!("{} B, no hash", grouped(*bytes)),
        Some(Observation { base64_sha256: Some(hash), .. }) => format!("tag {hash:.8}"),
        Some(_) => "arrived, length unknown".to_owned(),
    }
}

fn completeness(outcome: &Outcome) -> &'static str {
    match outcome.completeness {
        Some(Completeness::Proved) => "proved",
        Some(Completeness::Partial) => "partial",
        Some(Completeness::Unproved) if outcome.verdict() != Verdict::Fail => "unproved",
        _ => "-",
    }
}

fn write_table(out: &mut impl Write, outcomes: &[Outcome]) -> io::Result<()> {
    let row = |outcome: &Outcome| {
        let (id, hops) = (&outcome.subject, &outcome.hops);
        let namespace = if id.namespace.is_empty() { "-" } else { &id.namespace };
        let stored = if hops.stored.is_some() { hop(&hops.stored) } else { "-".to_owned() };
        [
            namespace.to_owned(),
            id.kind.clone(),
            id.name.clone(),
            stored,
            hop(&hops.admitted),
            hop(&hops.submitted),
            completeness(outcome).to_owned(),
        ]
    };
    let heading = ["NAMESPACE", "KIND", "NAME", "STORED", "ADMITTED", "SUBMITTED", "WHOLE"].map(str::to_owned);
    let rows: Vec<_> = outcomes.iter().map(row).collect();
    let width = |column: usize| rows.iter().chain([&heading]).map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; 7] = std::array::from_fn(width);
    let padded = |row: &[String; 7]| -> String {
        row.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.chars().count())))
            .collect()
    };
    writeln!(out, "{BOLD}{}VERDICT{BOLD:#}", padded(&heading))?;
    for (row, outcome) in rows.iter().zip(outcomes) {
        let style = colour(outcome.verdict());
        writeln!(out, "{}{style}{}{style:#}", padded(row), outcome.verdict().as_str())?;
    }
    writeln!(out)
}

fn write_details(out: &mut impl Write, outcome: &Outcome) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}", outcome.subject)?;
    if let Some(diagnosis) = &outcome.diagnosis {
        write_diagnosis(out, outcome, diagnosis)?;
    }
    for finding in outcome.worst_first() {
        let (style, severity) =
            if finding.is_error() { (colour(Verdict::Fail), "error") } else { (colour(Verdict::Warn), "warning") };
        let place =
            finding.location.as_ref().map(|place| format!("{}:{}: ", place.file, place.line)).unwrap_or_default();
        writeln!(
            out,
            "  {place}{style}{severity}{style:#} [{}] {}\n    {}",
            finding.code, finding.message, finding.remedy
        )?;
    }
    outcome.notes.iter().try_for_each(|note| writeln!(out, "  note: {note}"))?;
    writeln!(out)
}

fn write_diagnosis(out: &mut impl Write, outcome: &Outcome, diagnosis: &Diagnosis) -> io::Result<()> {
    let hops = &outcome.hops;
    let declared = diagnosis.declared.clone().unwrap_or_else(|| hop(&None));
    writeln!(out, "  declared   {declared}")?;
    for (name, seen) in [
        ("stored", &hops.stored),
        ("admitted", &hops.admitted),
        ("submitted", &hops.submitted),
        ("received", &hops.received),
    ] {
        writeln!(out, "  {name:<10} {}", hop(seen))?;
    }
    writeln!(out, "\n  {BOLD}{}{BOLD:#}", diagnosis.summary)?;
    for step in &diagnosis.next_steps {
        writeln!(out, "  {}\n    $ {}", step.why, step.command)?;
    }
    writeln!(out)
}
