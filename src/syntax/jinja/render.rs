//! Renders a valid template, with stand-ins for what only the VM knows.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Object, Value, ValueKind};
use minijinja::{Environment, ErrorKind, UndefinedBehavior};

use super::TemplateError;
use super::cost::MAX_RANGE;
use super::instance::{Datum, Engine};
use super::template::{Piece, Template};
use crate::syntax::STAND_IN;
use crate::text::line_at;

/// The shapes that a value of unknown type may take in YAML. A fault must show with all of them.
pub const STAND_INS: [&str; 5] = [
    STAND_IN,
    "",
    "[bootcheck-stand-in]",
    "key: bootcheck-stand-in",
    "- bootcheck-stand-in",
];

pub const MISSING: &str = "CI_MISSING_JINJA_VAR/";
/// About 50,000 instructions or 3 MB of data.
const FUEL: usize = 50_000;
/// The work that one instruction is, in bytes of plain text.
const COST_OF_STEP: usize = 64;
/// Going through this much of a value's weight is as much work as one byte of plain text.
const WEIGHT_FOR_A_BYTE: usize = 32;

pub struct Rendered {
    pub text: String,
    /// Whether the guest gets this text, apart from the stand-ins.
    pub is_exact: bool,
    /// Whether another of `STAND_INS` could give another text.
    pub varies: bool,
    /// Where each piece begins, here and in the source. Empty when statements ran.
    origins: Vec<(usize, usize)>,
}

impl Rendered {
    /// The line of `source` that gave `line` of this text, where that is known.
    pub fn source_line(&self, source: &str, line: usize) -> Option<usize> {
        let start = line_start(&self.text, line);
        let pieces_so_far = self.origins.partition_point(|&(offset, _)| offset <= start);
        if let Some((offset, origin)) = self.origins[..pieces_so_far].last() {
            return Some(line_at(source.as_bytes(), origin + start - offset));
        }
        // Statements ran. A line is then found by its text, if both texts have it equally often.
        let wanted = self.text[start..].lines().next()?;
        let places = |text: &str| -> Vec<usize> {
            text.lines()
                .zip(1..)
                .filter(|(it, _)| *it == wanted)
                .map(|(_, number)| number)
                .collect()
        };
        let here = places(&self.text);
        let in_source = places(source);
        let position = here.iter().position(|number| *number == line)?;
        (here.len() == in_source.len()).then(|| in_source[position])
    }
}

impl Template<'_> {
    /// Running statements is taken from `budget`,
    /// which is zero afterwards if it may have been too little.
    pub fn render(
        &self,
        stand_in: &'static str,
        budget: &mut usize,
    ) -> Result<Rendered, TemplateError> {
        if self.is_flat {
            return Ok(self.substitute(stand_in));
        }
        let heaviest = self.heaviest_value().ok_or(TemplateError::UnknownCost)?;
        let cost_of_step = COST_OF_STEP.max(heaviest / WEIGHT_FOR_A_BYTE);
        let fuel = FUEL.min(*budget / cost_of_step);
        let rendered = self.evaluate(stand_in, fuel);
        let may_lack_fuel = fuel < FUEL && matches!(rendered, Err(TemplateError::TooComplex));
        *budget = if may_lack_fuel {
            0
        } else {
            *budget - fuel * cost_of_step / 4
        };
        rendered
    }

    fn substitute(&self, stand_in: &str) -> Rendered {
        let mut text = String::with_capacity(self.source.len());
        let mut origins = Vec::new();
        let mut varies = false;
        for (piece, origin) in &self.pieces {
            origins.push((text.len(), *origin));
            match piece {
                Piece::Text(range) => text.push_str(&self.source[range.clone()]),
                Piece::Literal(literal) => text.push_str(literal),
                Piece::Undefined(name) => text.extend([MISSING, name]),
                Piece::Instance(Datum::Word) => text.push_str(STAND_IN),
                Piece::Instance(_) => {
                    varies = true;
                    text.push_str(stand_in);
                }
            }
        }
        Rendered {
            text,
            is_exact: true,
            varies,
            origins,
        }
    }

    fn evaluate(&self, stand_in: &'static str, fuel: usize) -> Result<Rendered, TemplateError> {
        let printed_unlike_python = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&printed_unlike_python);
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder()
                .trim_blocks(true)
                .keep_trailing_newline(true)
                .build()
                .map_err(|_| TemplateError::TooComplex)?,
        );
        environment.set_fuel(Some(fuel as u64));
        environment.set_recursion_limit(50);
        environment.set_undefined_behavior(UndefinedBehavior::Lenient);
        // The cost of these is not known.
        for name in ["debug", "dict", "namespace"] {
            environment.remove_global(name);
        }
        environment.add_function("range", short_range);
        environment.set_formatter(move |out, _, value| {
            let is_plain = matches!(
                value.kind(),
                ValueKind::String | ValueKind::Number | ValueKind::Undefined
            ) || value.downcast_object_ref::<Data>().is_some();
            flag.fetch_or(!is_plain, Ordering::Relaxed);
            Ok(if value.is_undefined() {
                write!(out, "{MISSING}name")
            } else {
                write!(out, "{value}")
            }?)
        });
        let context = Value::from_object(Data {
            engine: self.engine,
            datum: None,
            stand_in,
        });
        let text = environment
            .render_str(self.source, context)
            .map_err(|error| match (error.kind(), error.line()) {
                (ErrorKind::UndefinedError, Some(line)) if self.is_predictable => {
                    TemplateError::Invalid {
                        reason: "a tag uses a name that the guest does not define",
                        offset: line_start(self.source, line),
                    }
                }
                _ => TemplateError::TooComplex,
            })?;
        let is_exact = self.is_predictable && !printed_unlike_python.load(Ordering::Relaxed);
        Ok(Rendered {
            text,
            is_exact,
            varies: true,
            origins: Vec::new(),
        })
    }
}

fn short_range(first: i64, second: Option<i64>) -> Result<Vec<i64>, minijinja::Error> {
    let range = second.map_or(0..first, |end| first..end);
    let numbers: Vec<_> = range.take(MAX_RANGE + 1).collect();
    if numbers.len() > MAX_RANGE {
        Err(ErrorKind::OutOfFuel.into())
    } else {
        Ok(numbers)
    }
}

fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n')
        .take(line.saturating_sub(1))
        .map(str::len)
        .sum()
}

/// The instance data, or with a `datum` some part of it.
#[derive(Debug)]
struct Data {
    engine: Engine,
    datum: Option<Datum>,
    stand_in: &'static str,
}

impl Object for Data {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str().unwrap_or_default();
        Some(
            match self
                .datum
                .map_or_else(|| self.engine.lookup(name), |datum| datum.attribute(name))?
            {
                Datum::Word => Value::from(STAND_IN),
                datum => Value::from_object(Data {
                    datum: Some(datum),
                    ..**self
                }),
            },
        )
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.stand_in)
    }
}
