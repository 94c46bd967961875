//! Results for people: a table of hops, then the findings. Names are in every text, so all of it is escaped.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::{Columns, Hops, Overview, Results, worst_first};
use crate::analysis::{Assessment, Diagnosis, Observation};
use crate::finding::{Depth, Location, Verdict};
use crate::judge::Completeness;
use crate::text::{counted, escaped, grouped};

const NOT_OBSERVED: &str = "not observed";
const BOLD: Style = Style::new().bold();

pub fn write(out: &mut impl Write, results: Results, overview: &Overview, columns: Columns) -> io::Result<()> {
    if !overview.is_diagnosis && overview.count > 0 {
        write_table(out, results, columns)?;
    }
    for assessment in results() {
        let notes: Vec<_> = assessment.notes.iter().filter(|note| !overview.shared_notes.contains(note)).collect();
        if !assessment.findings().is_empty() || !notes.is_empty() || assessment.diagnosis.is_some() {
            write_details(out, &assessment, &notes)?;
        }
    }
    overview.shared_notes.iter().try_for_each(|note| writeln!(out, "note, for all: {}\n", escaped(note)))?;
    let tally = [Verdict::Pass, Verdict::Warn, Verdict::Fail, Verdict::Unknown];
    let tally = tally
        .map(|verdict| format!("{} {}", grouped(*overview.verdicts.get(&verdict).unwrap_or(&0)), verdict.as_str()));
    writeln!(out, "{}: {}", counted(overview.count, "result"), tally.join(", "))?;
    let shows = |completeness| !overview.is_diagnosis && overview.completeness.contains(&completeness);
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

fn hop(observation: Option<&Observation>) -> String {
    match observation {
        None => NOT_OBSERVED.to_owned(),
        Some(Observation { bytes: Some(bytes), sha256: Some(hash), .. }) => {
            format!("{} B {:.8}", grouped(*bytes), escaped(hash))
        }
        Some(Observation { bytes: Some(bytes), .. }) => format!("{} B, no hash", grouped(*bytes)),
        Some(Observation { base64_sha256: Some(hash), .. }) => format!("tag {hash:.8}"),
        Some(_) => "arrived, length unknown".to_owned(),
    }
}

fn completeness(assessment: &Assessment) -> &'static str {
    match assessment.completeness {
        Some(Completeness::Proved) => "proved",
        Some(Completeness::Partial) => "partial",
        Some(Completeness::Unproved) if assessment.verdict() != Verdict::Fail => "unproved",
        _ => "-",
    }
}

fn write_table(out: &mut impl Write, results: Results, columns: Columns) -> io::Result<()> {
    const HEADING: [&str; 7] = ["NAMESPACE", "KIND", "NAME", "STORED", "ADMITTED", "SUBMITTED", "WHOLE"];
    let row = |assessment: &Assessment| {
        let (id, hops) = (&assessment.subject, Hops::of(assessment));
        [
            if id.namespace.is_empty() { "-".to_owned() } else { escaped(&id.namespace) },
            escaped(&id.kind),
            escaped(&id.name),
            if hops.stored.is_some() { hop(hops.stored) } else { "-".to_owned() },
            hop(hops.admitted),
            hop(hops.submitted),
            completeness(assessment).to_owned(),
        ]
    };
    // A column that keeps no width is left out.
    let mut widths = [0; HEADING.len()];
    for cells in results().map(|assessment| row(&assessment)) {
        for (column, cell) in cells.iter().enumerate() {
            if widths[column] > 0 || cell != NOT_OBSERVED || column < 3 || columns == Columns::All {
                let is_hop = matches!(HEADING[column], "ADMITTED" | "SUBMITTED");
                let least = if is_hop { NOT_OBSERVED.len() } else { HEADING[column].len() };
                widths[column] = widths[column].max(cell.chars().count()).max(least);
            }
        }
    }
    let padded = |cells: &[String]| -> String {
        let shown = cells.iter().zip(widths).filter(|(_, width)| *width > 0);
        shown.map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.chars().count()))).collect()
    };
    writeln!(out, "{BOLD}{}VERDICT{BOLD:#}", padded(&HEADING.map(str::to_owned)))?;
    for assessment in results() {
        let style = colour(assessment.verdict());
        writeln!(out, "{}{style}{}{style:#}", padded(&row(&assessment)), assessment.verdict().as_str())?;
    }
    writeln!(out)
}

fn write_details(out: &mut impl Write, assessment: &Assessment, notes: &[&String]) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}", assessment.subject)?;
    if let Some(diagnosis) = &assessment.diagnosis {
        write_diagnosis(out, &Hops::of(assessment), diagnosis)?;
    }
    let cause =
        assessment.cause.as_deref().filter(|it| it.cause.depth() != Depth::Unexplained || it.location.is_some());
    if let Some(cause) = cause {
        writeln!(
            out,
            "  {}{BOLD}cause{BOLD:#} [{}] {}",
            place(cause.location.as_ref()),
            cause.cause.as_str(),
            escaped(&cause.message())
        )?;
        writeln!(out, "    {}", cause.cause.remedy())?;
    }
    for finding in worst_first(assessment) {
        let style = colour(if finding.is_error() { Verdict::Fail } else { Verdict::Warn });
        let place = place(finding.location.as_ref());
        let (severity, message) = (finding.severity().as_str(), escaped(&finding.message()));
        writeln!(out, "  {place}{style}{severity}{style:#} [{}] {message}", finding.code())?;
        if cause.is_none_or(|it| it.cause.remedy() != finding.remedy) {
            writeln!(out, "    {}", escaped(&finding.remedy))?;
        }
    }
    notes.iter().try_for_each(|note| writeln!(out, "  note: {}", escaped(note)))?;
    writeln!(out)
}

fn place(location: Option<&Location>) -> String {
    location.map(|it| format!("{}:{}: ", escaped(&it.file), it.line)).unwrap_or_default()
}

fn write_diagnosis(out: &mut impl Write, hops: &Hops, diagnosis: &Diagnosis) -> io::Result<()> {
    writeln!(out, "  declared   {}", escaped(diagnosis.declared.as_deref().unwrap_or(NOT_OBSERVED)))?;
    for (name, seen) in [
        ("stored", hops.stored),
        ("admitted", hops.admitted),
        ("submitted", hops.submitted),
        ("received", hops.received),
    ] {
        writeln!(out, "  {name:<10} {}", hop(seen))?;
    }
    writeln!(out, "\n  {BOLD}{}{BOLD:#}", diagnosis.summary)?;
    for step in &diagnosis.next_steps {
        writeln!(out, "  {}\n    $ {}", step.why, step.command)?;
    }
    writeln!(out)
}
