//! Why a text did not load, in words that quote none of it.

use granit_parser::{ErrorKind, ScanError};

use super::Dialect;
use super::builder::{self, Stop};
use super::quirks::TAB_INDENT;
use crate::text::{Pattern, line_at, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadError {
    Invalid {
        reason: &'static str,
        line: usize,
        /// Whether the guest's loader is known to refuse it too.
        certain: bool,
    },
    /// Beyond our bounds, which says nothing about the text.
    TooComplex,
}

/// YAML 1.1 ends an anchor's name before these characters, and 1.2 does not.
static AMBIGUOUS_ANCHOR: Pattern = Pattern::new(|| pattern(r"(?:^|[\s\[{,:?])[&*][\w-]+[?:]"));

impl LoadError {
    pub(super) fn of(stop: Stop, text: &str, dialect: Dialect) -> Self {
        let (reason, line, certain) = match stop {
            Stop::Unprintable(offset) => {
                return Self::Invalid {
                    reason: "a control character is not allowed",
                    line: line_at(text.as_bytes(), offset),
                    certain: true,
                };
            }
            Stop::Rule(reason, line) => (reason, line, true),
            Stop::Parser(error) => match reason_for(&error) {
                Some(reason) => (
                    reason,
                    error.marker().line(),
                    guest_agrees(&error, text, dialect),
                ),
                None => return Self::TooComplex,
            },
            Stop::TooComplex => return Self::TooComplex,
        };
        // Past either of these, the two parsers may not be reading the same structure.
        let may_diverge = (dialect == Dialect::LibYaml && text.contains("\n\u{FEFF}"))
            || (text.contains(['&', '*']) && AMBIGUOUS_ANCHOR.is_match(text));
        Self::Invalid {
            reason,
            line,
            certain: certain && !may_diverge,
        }
    }

    /// Whether libyaml fails on a tab as indentation here, outside all brackets and quotes.
    pub fn is_tab_indent(&self, text: &str, dialect: Dialect) -> bool {
        let Self::Invalid {
            reason: TAB_INDENT,
            line,
            certain: false,
        } = *self
        else {
            return false;
        };
        // The parser names the line on which the value before the tab begins.
        let is_indented =
            |line: &str| line.starts_with('\t') || line.trim_start_matches(' ').starts_with("\t- ");
        let lines = text.split_inclusive('\n').zip(1..);
        let lines = lines.take_while(|(text, number)| *number < line || !is_indented(text));
        let before = &text[..lines.map(|(text, _)| text.len()).sum()];
        dialect == Dialect::LibYaml
            && before.len() < text.len()
            && !before.contains('\u{FEFF}')
            && builder::build(before, dialect, 50_000, &mut 0).is_ok()
    }
}

const UNNAMED: &str = "the text is not valid YAML 1.2";

/// `None` if it only met one of our limits.
fn reason_for(error: &ScanError) -> Option<&'static str> {
    use ErrorKind::*;
    Some(match error.kind() {
        RecursionLimitExceeded | AnchorCountOverflow | DirectiveByteLimitExceeded { .. } => {
            return None;
        }
        MissingDocumentEndBeforeDirective | MissingDirectiveName => "a line starts with %",
        InvalidTagTerminator | InvalidTagEscape | MissingTagUri => {
            "a value starts with !, which makes it a tag"
        }
        UnclosedQuotedScalar | DocumentIndicatorInQuotedScalar => "a quote is never closed",
        InvalidTrailingSingleQuotedScalar | InvalidTrailingDoubleQuotedScalar => {
            "text follows a closing quote"
        }
        UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape => {
            "a backslash in double quotes is not a known escape"
        }
        UnclosedFlowCollection { .. }
        | MismatchedFlowCollectionEnd { .. }
        | MisplacedFlowCollectionEnd
        | UnexpectedEofFlowSequence
        | UnexpectedEofFlowMapping
        | UnexpectedEofImplicitFlowMapping
        | ExpectedFlowMappingSeparator
        | ExpectedFlowSequenceSeparator
        | BlockEntryInFlowCollection => "brackets or braces do not form a list or a map",
        MappingValueNotAllowed | MappingKeyNotAllowed | InvalidColonPlacement => {
            "a colon makes a key where none may stand"
        }
        SimpleKeyExpected | InvalidSimpleKey => "a line lacks its key or its colon",
        ExpectedBlockMappingKey
        | ExpectedBlockSequenceEntry
        | BlockSequenceEntryNotAllowed
        | InvalidBlockScalarIndent
        | InvalidIndentation
        | ExpectedDocumentStart
        | CommentInterceptedScalar
        | UnexpectedEofBlockSequence
        | UnexpectedEofBlockMapping => "a line does not fit the indentation around it",
        InvalidBlockScalarHeader | ZeroBlockScalarIndent => "text follows a | or > on its line",
        UnexpectedCharacter { .. } | ExpectedNodeContent | MissingAnchorOrAliasName => {
            "a value starts with a character that YAML reserves"
        }
        UnknownAnchor => "a * refers to no anchor",
        TabNotAllowed
        | TabInBlockIndentation
        | TabAtBlockScalarStart
        | TabInPlainScalar
        | InvalidBlockEntryWhitespace
        | InvalidMappingValueWhitespace => "a tab stands where only spaces may",
        _ => UNNAMED,
    })
}

/// Whether the differential run shows that the guest's parser refuses this kind of error too.
fn guest_agrees(error: &ScanError, text: &str, dialect: Dialect) -> bool {
    use ErrorKind::*;
    match error.kind() {
        TabNotAllowed | TabInBlockIndentation | TabAtBlockScalarStart => {
            // libyaml takes tabs within brackets.
            // If the lines before the tab load, no bracket is open.
            let before = error
                .marker()
                .byte_offset()
                .and_then(|offset| text.get(..offset));
            let loads =
                |before: &str| builder::build(before.trim_end(), dialect, 50_000, &mut 0).is_ok();
            dialect != Dialect::LibYaml || before.is_some_and(loads)
        }
        TabInPlainScalar | InvalidBlockEntryWhitespace | InvalidMappingValueWhitespace => {
            dialect == Dialect::PyYaml
        }
        _ => reason_for(error) != Some(UNNAMED),
    }
}
