//! JSON that does nothing to the terminal or the CI log that shows it.
//! It parses to the same values.

use std::io::{self, Write};

use serde::Serialize;

use crate::text::{CI_COMMAND, is_unsafe_to_show};

pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(Escaping(&mut *out), value)?;
    writeln!(out)
}

/// serde_json escapes only ASCII's first 32 controls.
/// It writes the rest of a string in whole pieces.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(bytes);
        for (index, c) in text.char_indices() {
            if (c > '~' && is_unsafe_to_show(c)) || text[index..].starts_with(CI_COMMAND) {
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .try_for_each(|unit| write!(self.0, "\\u{unit:04x}"))?;
            } else {
                self.0.write_all(c.encode_utf8(&mut [0; 4]).as_bytes())?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
