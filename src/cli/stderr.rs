//! Remarks beside the report.

use std::io::Write;

use crate::text::escaped;

/// Writes to stderr, which may be closed.
pub fn note(line: &str) {
    drop(writeln!(std::io::stderr(), "{}", escaped(line)));
}
