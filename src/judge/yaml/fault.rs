//! Why a text did not load, in words that quote none of it.

use granit_parser::{ErrorKind, ScanError};

use super::Dialect;
use crate::text::{Pattern, line_at, pattern};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Invalid {
        reason: &'static str,
        line: usize,
        /// Whether the guest's loader is known to refuse it too.
        certain: bool,
    },
    /// Beyond our bounds, which says nothing about the text.
    TooComplex,
}

/// Where and why loading stopped, before it is weighed against the guest's loader.
pub(super) enum Stop {
    Unprintable(usize),
    Parser(ScanError),
    /// A rule of the guest's loader that YAML 1.2 does not have, with the line.
    Rule(&'static str, usize),
    TooComplex,
}

/// YAML 1.1 ends an anchor's name before these characters, and 1.2 does not.
static AMBIGUOUS_ANCHOR: Pattern = Pattern::new(|| pattern(r"(?:^|[\s\[{,:?])[&*][\w-]+[?:]"));

impl Stop {
    /// A character to insert, where YAML 1.2 wants a separation that 1.1 does not.
    pub(super) fn respelling(&self, text: &str) -> Option<(usize, char)> {
        let Self::Parser(error) = self else { return None };
        let offset = error.marker().byte_offset()?;
        let (before, after) = text.split_at_checked(offset)?;
        match error.kind() {
            ErrorKind::CommentNotSeparated if before.ends_with(['"', '\'', '[', ']', '{', '}', ',', ':', '?']) => {
                Some((offset, ' '))
            }
            ErrorKind::SimpleKeyExpected | ErrorKind::InvalidSimpleKey if after.starts_with(['|', '>']) => {
                Some((offset, ' '))
            }
            ErrorKind::FlowMappingValueAdjacentCollection => Some((offset + after.find(['[', '{'])?, ' ')),
            ErrorKind::PlainScalarStartsWithDashFlowIndicator => Some((offset + after.find('-')? + 1, '_')),
            _ => None,
        }
    }

    pub(super) fn into_fault(self, text: &str, dialect: Dialect) -> Fault {
        let (reason, line, certain) = match self {
            Self::Unprintable(offset) => {
                return Fault::Invalid {
                    reason: "a control character is not allowed",
                    line: line_at(text.as_bytes(), offset),
                    certain: true,
                };
            }
            Self::Rule(reason, line) => (reason, line, true),
            Self::Parser(error) => match describe(&error, text, dialect) {
                Some((reason, certain)) => (reason, error.marker().line(), certain),
                None => return Fault::TooComplex,
            },
            Self::TooComplex => return Fault::TooComplex,
        };
        // Past either of these, the two parsers may not be reading the same structure.
        let may_diverge = (dialect == Dialect::LibYaml && text.contains("\n\u{FEFF}"))
            || (text.contains(['&', '*']) && AMBIGUOUS_ANCHOR.is_match(text));
        Fault::Invalid { reason, line, certain: certain && !may_diverge }
    }
}

/// The reason, and whether the differential run shows that the guest refuses this kind too.
fn describe(error: &ScanError, text: &str, dialect: Dialect) -> Option<(&'static str, bool)> {
    use ErrorKind::*;
    Some(match error.kind() {
        RecursionLimitExceeded | AnchorCountOverflow | DirectiveByteLimitExceeded { .. } => return None,
        MissingDocumentEndBeforeDirective | MissingDirectiveName => ("a line starts with %", true),
        InvalidTagTerminator | InvalidTagEscape | MissingTagUri => {
            ("a value starts with !, which makes it a tag", true)
        }
        UnclosedQuotedScalar | DocumentIndicatorInQuotedScalar => ("a quote is never closed", true),
        InvalidTrailingSingleQuotedScalar | InvalidTrailingDoubleQuotedScalar => ("text follows a closing quote", true),
        UnknownQuotedScalarEscape | InvalidQuotedScalarHexEscape => {
            ("a backslash in double quotes is not a known escape", true)
        }
        UnclosedFlowCollection { .. }
        | MismatchedFlowCollectionEnd { .. }
        | MisplacedFlowCollectionEnd
        | UnexpectedEofFlowSequence
        | UnexpectedEofFlowMapping
        | UnexpectedEofImplicitFlowMapping
        | ExpectedFlowMappingSeparator
        | ExpectedFlowSequenceSeparator
        | BlockEntryInFlowCollection => ("brackets or braces do not form a list or a map", true),
        MappingValueNotAllowed | MappingKeyNotAllowed | InvalidColonPlacement => {
            ("a colon makes a key where none may stand", true)
        }
        SimpleKeyExpected | InvalidSimpleKey => ("a line lacks its key or its colon", true),
        ExpectedBlockMappingKey
        | ExpectedBlockSequenceEntry
        | BlockSequenceEntryNotAllowed
        | InvalidBlockScalarIndent
        | InvalidIndentation
        | ExpectedDocumentStart
        | CommentInterceptedScalar
        | UnexpectedEofBlockSequence
        | UnexpectedEofBlockMapping => ("a line does not fit the indentation around it", true),
        InvalidBlockScalarHeader | ZeroBlockScalarIndent => ("text follows a | or > on its line", true),
        UnexpectedCharacter { .. } | ExpectedNodeContent | MissingAnchorOrAliasName => {
            ("a value starts with a character that YAML reserves", true)
        }
        UnknownAnchor => ("a * refers to no anchor", true),
        TabNotAllowed | TabInBlockIndentation | TabAtBlockScalarStart => {
            // libyaml takes tabs within brackets, and if the lines before load, none are open.
            let before = error.marker().byte_offset().and_then(|offset| text.get(..offset));
            let is_outside_brackets =
                || before.is_some_and(|before| super::parse(before.trim_end(), dialect, 50_000, &mut 0).is_ok());
            ("a tab stands where only spaces may", dialect != Dialect::LibYaml || is_outside_brackets())
        }
        TabInPlainScalar | InvalidBlockEntryWhitespace | InvalidMappingValueWhitespace => {
            ("a tab stands where only spaces may", dialect == Dialect::PyYaml)
        }
        _ => ("the text is not valid YAML 1.2", false),
    })
}
