//! The bodies of here-documents, which begin on the line after their `<<`.

use std::ops::Range;

use super::parser::{Parsed, Parser, Stop};
use super::script::{HereDocument, Word};

impl Parser<'_> {
    pub(super) fn read_here_documents(&mut self) -> Parsed {
        for pending in std::mem::take(&mut self.pending) {
            let start = self.at;
            let mut end = None;
            let mut is_continued = false;
            let delimiter = pending.delimiter.text.as_str();
            let expands = !pending.delimiter.has_quotes;
            for whole_line in self.rest().split_inclusive('\n') {
                let line = whole_line.strip_suffix('\n').unwrap_or(whole_line);
                let line = if pending.strips_tabs {
                    line.trim_start_matches('\t')
                } else {
                    line
                };
                self.at += whole_line.len();
                if line == delimiter && !is_continued {
                    end = Some(self.at - whole_line.len());
                    break;
                }
                is_continued = expands && (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
                // Bash joins continued lines before it compares, and ends at `EOF)` too.
                // Dash does neither.
                let may_join = is_continued && delimiter.starts_with(&line[..line.len() - 1]);
                if may_join
                    || (self.in_substitution && line.starts_with(delimiter) && line.contains(')'))
                {
                    return Err(Stop::Unknown);
                }
            }
            let body = start..end.unwrap_or(self.at);
            // Dash reads on past the last line while a substitution is open.
            if expands && end.is_some() && !self.is_bash() && self.expand(&body).is_err() {
                return Err(Stop::Unknown);
            }
            self.script.here_documents.push(HereDocument {
                operator: pending.operator,
                body,
                is_closed: end.is_some(),
            });
        }
        Ok(())
    }

    fn expand(&mut self, body: &Range<usize>) -> Parsed {
        self.within(body.clone(), |inner| {
            while let Some(c) = inner.rest().chars().next() {
                inner.part_in_any_quoting(c, &mut Word::default(), true)?;
            }
            Ok(())
        })
    }
}
