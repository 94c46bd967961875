//! The doctor's report as text.

use std::io::{self, Write};

use super::check::Check;
use super::protection::Protection;
use crate::text::escaped;

const HEADINGS: [(Option<bool>, &str); 3] = [
    (Some(true), "Protected"),
    (None, "Not known"),
    (Some(false), "Not protected"),
];

pub fn write(out: &mut impl Write, checks: &[Check], protection: &[Protection]) -> io::Result<()> {
    for check in checks {
        let verdict = check.verdict.as_str();
        let message = escaped(&check.message);
        writeln!(out, "{verdict:<8} {:<12} {message}", check.name)?;
    }
    for (state, heading) in HEADINGS {
        let areas = protection.iter().filter(|it| it.protected == state);
        for (index, area) in areas.enumerate() {
            if index == 0 {
                writeln!(out, "\n{heading}")?;
            }
            writeln!(out, "  {}", escaped(&area.message))?;
            // Its words were escaped when they were quoted.
            if let Some(command) = &area.command {
                writeln!(out, "      {command}")?;
            }
        }
    }
    Ok(())
}
