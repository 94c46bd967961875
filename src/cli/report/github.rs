//! Annotations for GitHub Actions, as its workflow commands.

use std::io::{self, Write};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::account::Account;
use super::paths::in_repository;
use super::results::{Results, worst_first};
use crate::text::escaped;

const PROPERTY: &AsciiSet = &CONTROLS.add(b'%').add(b':').add(b',');

/// The runner decodes only ASCII's escapes.
fn property(text: &str) -> String {
    let encoded = |c: char| {
        if c.is_ascii() {
            utf8_percent_encode(&c.to_string(), PROPERTY).to_string()
        } else {
            c.to_string()
        }
    };
    escaped(text).chars().map(encoded).collect()
}

fn annotate(
    out: &mut impl Write,
    level: &str,
    place: Option<(&str, usize)>,
    title: &str,
    text: &str,
) -> io::Result<()> {
    let place =
        place.map(|(file, line)| format!("file={},line={line},", property(&in_repository(file))));
    let text = escaped(text).replace('%', "%25");
    writeln!(
        out,
        "::{level} {}title={}::{text}",
        place.unwrap_or_default(),
        property(title)
    )
}

pub fn write(out: &mut impl Write, results: Results, account: Option<&Account>) -> io::Result<()> {
    for assessment in results() {
        for finding in worst_first(&assessment) {
            let place = finding
                .location
                .as_ref()
                .map(|it| (it.file.as_str(), it.line));
            let title = format!("{} in {}", finding.code(), assessment.subject);
            let text = finding.message();
            annotate(
                out,
                finding.severity().as_str(),
                place,
                &title,
                &format!("{text} {}", finding.remedy),
            )?;
        }
    }
    for (name, fate) in account.iter().flat_map(|account| account.not_read()) {
        let text = format!(
            "It was not read, because {}.",
            fate.reason().unwrap_or_default()
        );
        annotate(out, "notice", Some((name, 1)), "not read", &text)?;
    }
    Ok(())
}
