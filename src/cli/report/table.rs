//! Results for people: a table of hops, then the findings.
//! Names are in every text, so all of it is escaped.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::overview::Overview;
use super::results::{Columns, Hops, Results, worst_first};
use crate::diagnose::{Assessment, Diagnosis, Observation};
use crate::finding::{Depth, Explanation, Finding, Location, NOT_CHECKED, Verdict};
use crate::payload::Completeness;
use crate::text::{counted, escaped, grouped};

const NOT_OBSERVED: &str = "not observed";
const MAX_GAPS: usize = 2;
const BOLD: Style = Style::new().bold();

pub fn write(
    out: &mut impl Write,
    results: Results,
    overview: &Overview,
    columns: Columns,
) -> io::Result<()> {
    if !overview.is_diagnosis && overview.count > 0 && columns != Columns::None {
        write_table(out, results, columns)?;
    }
    for assessment in results() {
        let notes: Vec<_> = assessment
            .notes
            .iter()
            .filter(|note| !overview.shared_notes.contains(note))
            .collect();
        if !assessment.findings().is_empty() || !notes.is_empty() || assessment.diagnosis.is_some()
        {
            write_details(out, &assessment, &notes)?;
        }
    }
    overview
        .shared_notes
        .iter()
        .try_for_each(|note| writeln!(out, "note, for all: {}\n", escaped(note)))?;
    write_not_read(out, overview)?;
    let tally = [
        Verdict::Pass,
        Verdict::Warn,
        Verdict::Fail,
        Verdict::Unknown,
    ];
    let tally = tally.map(|verdict| {
        format!(
            "{} {}",
            grouped(*overview.verdicts.get(&verdict).unwrap_or(&0)),
            verdict.as_str()
        )
    });
    writeln!(
        out,
        "{}: {}",
        counted(overview.count, "result"),
        tally.join(", ")
    )?;
    let shows = |completeness| {
        columns != Columns::None
            && !overview.is_diagnosis
            && overview.completeness.contains(&completeness)
    };
    if shows(Completeness::Partial) {
        writeln!(
            out,
            "partial: the provider's last command is there, but a cut after it cannot be ruled out."
        )?;
    }
    if shows(Completeness::Unproved) {
        writeln!(
            out,
            "unproved: nothing marks this payload's end, so its completeness cannot be proved."
        )?;
    }
    Ok(())
}

/// What the rollouts above do not say: a pool's or a set's own result, the lines that were asked
/// for, and what could not be read.
pub fn write_beside_rollouts(out: &mut impl Write, results: Results) -> io::Result<()> {
    let mut has_lines = false;
    let mut gaps = 0;
    for assessment in results() {
        let lines = assessment
            .diagnosis
            .as_ref()
            .map_or(&[][..], |it| &it.lines);
        if !["Machine", "File"].contains(&assessment.subject.kind.as_str())
            || (!has_lines && !lines.is_empty())
        {
            has_lines |= !lines.is_empty();
            write_details(out, &assessment, &Vec::from_iter(&assessment.notes))?;
            continue;
        }
        for finding in assessment
            .findings()
            .iter()
            .filter(|it| it.code() == NOT_CHECKED)
        {
            gaps += 1;
            if gaps <= MAX_GAPS {
                write_finding(out, finding, None)?;
            }
        }
    }
    if gaps > MAX_GAPS {
        writeln!(
            out,
            "  {} more things could not be read; -o json lists them.",
            grouped(gaps - MAX_GAPS)
        )?;
    }
    Ok(())
}

fn write_not_read(out: &mut impl Write, overview: &Overview) -> io::Result<()> {
    let describe = |(source, count): (&&str, &usize)| {
        let what = match *source {
            "azure" => "Azure (--azure)",
            "workload-cluster" => "the workload cluster (audit --tokens)",
            "cluster" => "the Cluster or the AzureCluster",
            "machine-template" => "the machine template",
            "secrets" => "a Secret that the config names",
            _ => "the bootstrap template",
        };
        format!("{what} for {}", counted(*count, "rollout"))
    };
    let sources: Vec<_> = overview.not_read.iter().map(describe).collect();
    if sources.is_empty() {
        return Ok(());
    }
    writeln!(
        out,
        "Not read, so their rules did not run: {}.\n",
        sources.join("; ")
    )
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
        Some(Observation {
            bytes: Some(bytes),
            sha256: Some(hash),
            ..
        }) => {
            format!("{} B {:.8}", grouped(*bytes), escaped(hash))
        }
        Some(Observation {
            bytes: Some(bytes), ..
        }) => format!("{} B, no hash", grouped(*bytes)),
        Some(Observation {
            base64_sha256: Some(hash),
            ..
        }) => format!("tag {hash:.8}"),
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

const HEADINGS: [&str; 7] = [
    "NAMESPACE",
    "KIND",
    "NAME",
    "STORED",
    "ADMITTED",
    "SUBMITTED",
    "COMPLETE",
];

fn cells_of(assessment: &Assessment) -> [String; HEADINGS.len()] {
    let id = &assessment.subject;
    let hops = Hops::of(assessment);
    [
        if id.namespace.is_empty() {
            "-".to_owned()
        } else {
            escaped(&id.namespace)
        },
        escaped(&id.kind),
        escaped(&id.name),
        if hops.stored.is_some() {
            hop(hops.stored)
        } else {
            "-".to_owned()
        },
        hop(hops.admitted),
        hop(hops.submitted),
        completeness(assessment).to_owned(),
    ]
}

/// `None` for a column that is left out.
fn column_widths(results: Results, columns: Columns) -> [Option<usize>; HEADINGS.len()] {
    let mut widths = [None; HEADINGS.len()];
    for assessment in results() {
        for ((cell, heading), width) in cells_of(&assessment).iter().zip(HEADINGS).zip(&mut widths)
        {
            let is_hop = matches!(heading, "ADMITTED" | "SUBMITTED");
            if is_hop && cell == NOT_OBSERVED && columns == Columns::Observed {
                continue;
            }
            let least = if is_hop {
                NOT_OBSERVED.len()
            } else {
                heading.len()
            };
            *width = Some(width.unwrap_or(least).max(cell.chars().count()));
        }
    }
    widths
}

fn write_table(out: &mut impl Write, results: Results, columns: Columns) -> io::Result<()> {
    let widths = column_widths(results, columns);
    let padded = |cells: &[String]| {
        let mut line = String::new();
        for (cell, width) in cells.iter().zip(widths) {
            if let Some(width) = width {
                line += cell;
                line += &" ".repeat(width + 2 - cell.chars().count());
            }
        }
        line
    };
    writeln!(
        out,
        "{BOLD}{}VERDICT{BOLD:#}",
        padded(&HEADINGS.map(str::to_owned))
    )?;
    for assessment in results() {
        let verdict = assessment.verdict();
        let style = colour(verdict);
        writeln!(
            out,
            "{}{style}{}{style:#}",
            padded(&cells_of(&assessment)),
            verdict.as_str()
        )?;
    }
    writeln!(out)
}

fn write_details(
    out: &mut impl Write,
    assessment: &Assessment,
    notes: &[&String],
) -> io::Result<()> {
    writeln!(out, "{BOLD}{}{BOLD:#}", assessment.subject)?;
    if let Some(diagnosis) = &assessment.diagnosis {
        write_diagnosis(out, &Hops::of(assessment), diagnosis)?;
    }
    // A cause that only says where to look adds nothing to the findings.
    let cause = assessment
        .cause
        .as_deref()
        .filter(|found| found.cause.depth != Depth::Unexplained || found.location.is_some());
    if let Some(found) = cause {
        let place = place(found.location.as_ref());
        writeln!(
            out,
            "  {place}{BOLD}cause{BOLD:#} [{}] {}",
            found.cause.code,
            escaped(&found.message())
        )?;
        writeln!(out, "    {}", found.remedy)?;
        for shown in assessment.diagnosis.iter().flat_map(|it| &it.lines) {
            let is_cause = found
                .location
                .as_ref()
                .is_some_and(|it| it.line == shown.line);
            writeln!(
                out,
                "    {} {:>5} | {}",
                if is_cause { ">" } else { " " },
                shown.line,
                shown.text
            )?;
        }
    }
    for finding in worst_first(assessment) {
        write_finding(out, finding, cause)?;
    }
    notes
        .iter()
        .try_for_each(|note| writeln!(out, "  note: {}", escaped(note)))?;
    writeln!(out)
}

/// Leaves out what the cause above it has said.
fn write_finding(
    out: &mut impl Write,
    finding: &Finding,
    cause: Option<&Explanation>,
) -> io::Result<()> {
    let style = colour(if finding.is_error() {
        Verdict::Fail
    } else {
        Verdict::Warn
    });
    let heading = format!(
        "{style}{}{style:#} [{}]",
        finding.severity().as_str(),
        finding.code()
    );
    let is_same_line =
        cause.is_some_and(|found| found.location.is_some() && found.location == finding.location);
    if is_same_line && finding.is_error() {
        return writeln!(out, "  {heading} {}.", finding.rule().summary);
    }
    writeln!(
        out,
        "  {}{heading} {}",
        place(finding.location.as_ref()),
        escaped(&finding.message())
    )?;
    if cause.is_none_or(|found| found.remedy != finding.remedy) {
        writeln!(out, "    {}", escaped(&finding.remedy))?;
    }
    Ok(())
}

fn place(location: Option<&Location>) -> String {
    location
        .map(|it| format!("{}:{}: ", escaped(&it.file), it.line))
        .unwrap_or_default()
}

fn write_diagnosis(out: &mut impl Write, hops: &Hops, diagnosis: &Diagnosis) -> io::Result<()> {
    writeln!(
        out,
        "  declared   {}",
        escaped(diagnosis.declared.as_deref().unwrap_or(NOT_OBSERVED))
    )?;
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
