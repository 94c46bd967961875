//! Valid YAML 1.2 on which just one of the guests' loaders fails.

use std::ops::Range;

use granit_parser::{Event, ScalarStyle, Span, StructureStyle};

use super::Dialect;
use crate::text::line_at;

pub(super) const TAB_INDENT: &str = "a tab stands where only spaces may";

#[derive(Default)]
pub(super) struct Quirks {
    found: Option<(&'static str, usize)>,
    /// Where each open collection began, if it is within brackets.
    open: Vec<Option<usize>>,
    /// In the order of the text.
    tolerant: Vec<TabsAllowed>,
}

/// A stretch of text in which a line's indent may hold a tab.
struct TabsAllowed {
    range: Range<usize>,
    as_first_character: bool,
}

impl Quirks {
    pub fn take(&mut self, event: &Event, span: Span, text: &str, dialect: Dialect) {
        let range = span.byte_range().unwrap_or_default();
        let in_brackets = matches!(self.open.last(), Some(Some(_)));
        match event {
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                self.open.push(
                    (in_brackets || matches!(style, StructureStyle::Flow)).then_some(range.start),
                );
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let start = self
                    .open
                    .pop()
                    .flatten()
                    .filter(|_| !matches!(self.open.last(), Some(Some(_))));
                self.tolerant.extend(start.map(|start| TabsAllowed {
                    range: start..range.end,
                    as_first_character: true,
                }));
            }
            Event::Scalar { value, style, .. } if in_brackets => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                if dialect == Dialect::PyYaml
                    && is_plain
                    && value.contains('?')
                    && !value.starts_with('?')
                {
                    self.found.get_or_insert((
                        "a ? stands in an unquoted value within brackets",
                        span.start.line(),
                    ));
                }
            }
            Event::Scalar { value, style, .. } if dialect == Dialect::LibYaml => {
                let is_block = matches!(
                    style,
                    ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. }
                );
                // libyaml takes the tab for indentation, unless the header gives that as a number.
                let has_no_number = || {
                    text[..range.start]
                        .trim_end()
                        .trim_end_matches(['-', '+'])
                        .ends_with(['|', '>'])
                };
                if is_block && value.trim_start_matches('\n').starts_with('\t') && has_no_number() {
                    self.found
                        .get_or_insert(("a block of text begins with a tab", span.start.line()));
                }
                self.tolerant.push(TabsAllowed {
                    range,
                    as_first_character: !is_block && !matches!(style, ScalarStyle::Plain { .. }),
                });
            }
            _ => {}
        }
    }

    pub fn finish(self, text: &str, dialect: Dialect) -> Option<(&'static str, usize)> {
        if self.found.is_some() || dialect != Dialect::LibYaml || !text.contains('\t') {
            return self.found;
        }
        let mut start = 0;
        text.split_inclusive(['\n', '\r']).find_map(|line| {
            let tab = start + line.len() - line.trim_start_matches(' ').len();
            start += line.len();
            let around = self.tolerant.get(
                self.tolerant
                    .partition_point(|allowed| allowed.range.end <= tab),
            );
            let around = around.filter(|allowed| allowed.range.contains(&tab));
            let is_fine = match (line.starts_with('\t'), around) {
                (true, around) => around.is_some_and(|allowed| allowed.as_first_character),
                // After an unquoted value, libyaml skips an indented line that holds nothing.
                (false, around) => {
                    around.is_some() || matches!(line.trim_start().chars().next(), None | Some('#'))
                }
            };
            (text[tab..].starts_with('\t') && !is_fine)
                .then(|| (TAB_INDENT, line_at(text.as_bytes(), tab)))
        })
    }
}
