//! One pass over a template: is it valid, and how can it be rendered?

use std::collections::HashSet;
use std::ops::Range;

use super::cost::Cost;
use super::expression::{Known, Parser, Scope};
use super::instance::{Datum, Engine};
use super::scanner::{Segment, scan};
use super::statement::Blocks;
use super::token::Token;
use super::{Stop, TemplateError};

const MAX_SEGMENTS: usize = 40_000;
/// Of a template that is run. minijinja recurses over expressions and values,
/// whose depth this bounds.
const MAX_TOKENS: usize = 2_000;

pub(super) enum Piece<'a> {
    Text(Range<usize>),
    Literal(&'a str),
    Undefined(&'a str),
    Instance(Datum),
}

pub struct Template<'a> {
    pub(super) source: &'a str,
    pub(super) engine: Engine,
    /// What is printed whatever the statements do, each with its offset.
    pub(super) pieces: Vec<(Piece<'a>, usize)>,
    /// Whether `pieces` is all that is printed.
    pub(super) is_flat: bool,
    /// Whether our rendering takes the same course as the guest's.
    pub(super) is_predictable: bool,
    tokens: usize,
    cost: Cost<'a>,
    pub comments: Vec<usize>,
    /// Where text goes on after a tag that took the line break before it.
    pub lost_line_breaks: Vec<usize>,
}

impl<'a> Template<'a> {
    /// `source` must have line feeds as its only line breaks, as Jinja2 makes them.
    pub fn parse(source: &'a str, engine: Engine) -> Result<Self, TemplateError> {
        let mut template = Self {
            source,
            engine,
            pieces: Vec::new(),
            is_flat: true,
            is_predictable: true,
            tokens: 0,
            cost: Cost::default(),
            comments: Vec::new(),
            lost_line_breaks: Vec::new(),
        };
        let mut scope = Scope {
            engine,
            assigned: HashSet::new(),
            computes: false,
            reads_instance: false,
        };
        let mut blocks = Blocks::default();
        let mut segments = 0;
        scan(source, |segment, offset| {
            segments += 1;
            if segments > MAX_SEGMENTS {
                return Err(Stop::TooComplex);
            }
            template.take(segment, offset, &mut scope, &mut blocks)
        })?;
        if let Some(offset) = blocks.innermost() {
            return Err(TemplateError::Invalid {
                reason: "a statement has no end tag",
                offset,
            });
        }
        template.is_predictable &= template.is_flat || !scope.computes;
        Ok(template)
    }

    fn take(
        &mut self,
        segment: Segment<'a>,
        offset: usize,
        scope: &mut Scope<'a>,
        blocks: &mut Blocks<'a>,
    ) -> Result<(), Stop> {
        let always_runs = blocks.always_run();
        let (value, prints) = match segment {
            Segment::Text(range) => {
                let tag = self.source[..range.start]
                    .strip_suffix("}\n")
                    .and_then(|it| it.strip_suffix(['%', '#']));
                self.lost_line_breaks
                    .extend(tag.filter(|tag| !tag.ends_with('-')).map(|_| range.start));
                self.pieces
                    .extend(always_runs.then(|| (Piece::Text(range.clone()), range.start)));
                return Ok(());
            }
            Segment::Comment => {
                self.comments.push(offset);
                return Ok(());
            }
            Segment::Output(tokens) => {
                self.count(&tokens, Cost::add_output);
                let mut parser = Parser::new(&tokens, scope);
                let value = parser.tuple(Parser::expression)?;
                parser.expect(Token::End)?;
                (value, true)
            }
            Segment::Statement(tokens) => {
                self.count(&tokens, Cost::add_statement);
                scope.reads_instance = false;
                let value = blocks.take(&mut Parser::new(&tokens, scope), offset)?;
                self.is_predictable &= !scope.reads_instance;
                (value, false)
            }
        };
        let piece = match value {
            Known::Fails(reason) if always_runs => return Err(Stop::Invalid(reason)),
            Known::Literal(text) if prints => Piece::Literal(text),
            Known::Undefined(name) if prints => Piece::Undefined(name),
            Known::Instance(datum) if prints => Piece::Instance(datum),
            _ => {
                self.is_flat = false;
                return Ok(());
            }
        };
        self.pieces.extend(always_runs.then_some((piece, offset)));
        Ok(())
    }

    fn count(&mut self, tokens: &[Token<'a>], add: fn(&mut Cost<'a>, &[Token<'a>])) {
        self.tokens += tokens.len();
        if self.tokens <= MAX_TOKENS {
            add(&mut self.cost, tokens);
        }
    }

    /// The weight of the largest value that running it can make. `None` if it is not to be run.
    pub(super) fn heaviest_value(&self) -> Option<usize> {
        self.cost
            .heaviest_value()
            .filter(|_| self.tokens <= MAX_TOKENS)
    }

    /// The offset of the first tag that prints a name which the guest does not define.
    pub fn first_undefined(&self) -> Option<usize> {
        self.pieces
            .iter()
            .find_map(|(piece, offset)| matches!(piece, Piece::Undefined(_)).then_some(*offset))
    }

    /// Whether exact metadata could give another result.
    pub fn may_read_absent_key(&self) -> bool {
        !self.is_flat
            || self
                .pieces
                .iter()
                .any(|(piece, _)| matches!(piece, Piece::Instance(Datum::Absent)))
    }

    /// The text that is printed whatever the statements do.
    pub fn fixed_text(&self) -> impl Iterator<Item = &'a str> {
        self.pieces.iter().filter_map(|(piece, _)| match piece {
            Piece::Text(range) => Some(&self.source[range.clone()]),
            _ => None,
        })
    }
}
