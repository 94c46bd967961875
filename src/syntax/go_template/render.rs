//! A patch's Go template, rendered and then read as YAML.

use std::borrow::Cow;
use std::cell::Cell;
use std::time::{Duration, Instant};

use gtmpl_ng::{Context, Limits, Number, Template, Value as Go};
use regex::Captures;
use serde_json::Value;

use super::size::size_of_json;
use super::sprig::{self, MAX_VALUE};
use crate::syntax::STAND_IN;
use crate::syntax::yaml::{self, Dialect, JsonBudget};
use crate::text::{Pattern, pattern};

const MAX_NODES: usize = 20_000;
/// Of a template, and of what it prints.
const MAX_TEXT: usize = 256 << 10;
/// For all the values that a template holds at once.
const MAX_MEMORY: usize = 16 << 20;
const MAX_TIME: Duration = Duration::from_millis(200);
/// A sound template takes a fraction of this.
const USUAL_TIME: Duration = Duration::from_millis(2);
const SPARE_TIME: Duration = Duration::from_secs(1);
/// The library's own limits on recursion miss brackets and chains of `else if`.
const MAX_BLOCKS: usize = 60;
const MAX_BRACKETS: usize = 100;
/// In all the actions. The library's tree takes about a kilobyte for each.
const MAX_TOKENS: usize = 6_000;

/// A comment or an action, as Go's lexer finds them.
/// One that is left open runs to the end, so no text is read twice.
static ACTION: Pattern = Pattern::new(|| {
    pattern(
        r#"(?sx) \{\{
        (?: (?:-\s)? /\* .*? (?:\*/|\z) )?
        (?: "(?:[^"\\]|\\.?)*(?:"|\z) | '(?:[^'\\]|\\.?)*(?:'|\z) | `[^`]*(?:`|\z) | [^"'`] )*?
        (?:\}\}|\z)"#,
    )
});
/// A variable, a field or a call in brackets. The library makes a copy of each.
static OPERAND: Pattern = Pattern::new(|| pattern(r"[$.][\w.]*|\("));
static TOKEN: Pattern = Pattern::new(|| pattern(r"[\w.]+|\S"));
static BLOCK: Pattern = Pattern::new(|| pattern(r"^\{\{-?\s*(?:else\s+)?(if|range|with)\b"));
static CALL: Pattern = Pattern::new(|| pattern(r"^\{\{-?\s*(?:define|block|template)\b"));

/// No value is larger than the variables or than `MAX_VALUE`,
/// so the number of operands bounds the memory.
/// It also bounds the work between two looks at the clock.
fn has_known_cost(source: &str, variables: &Value) -> bool {
    let actions: Vec<_> = ACTION
        .find_iter(source)
        .map(|action| action.as_str())
        .collect();
    let count =
        |in_one: fn(&str) -> usize| actions.iter().map(|action| in_one(action)).sum::<usize>();
    let largest_value = size_of_json(variables).max(MAX_VALUE);
    count(|action| TOKEN.find_iter(action).count()) <= MAX_TOKENS
        && count(|action| OPERAND.find_iter(action).count()) <= MAX_MEMORY / largest_value
        && count(|action| action.matches('(').count()) <= MAX_BRACKETS
        && count(|action| BLOCK.is_match(action).into()) <= MAX_BLOCKS
        && actions
            .iter()
            .all(|action| action.len() <= MAX_VALUE && !CALL.is_match(action))
}

/// The library looks at the clock before each call, so each loop is given one that prints nothing.
fn with_clock_in_loops(source: &str) -> Cow<'_, str> {
    ACTION.replace_all(source, |found: &Captures| {
        let action = &found[0];
        let is_loop = BLOCK
            .captures(action)
            .is_some_and(|block| &block[1] == "range");
        let call = if action.ends_with("-}}") {
            "{{print -}}"
        } else {
            "{{print}}"
        };
        format!("{action}{}", if is_loop { call } else { "" })
    })
}

/// The time that one review or one run has for Go templates.
/// Slow ones use it up, and quick ones add to it.
pub struct GoTime(Cell<Duration>);

impl Default for GoTime {
    fn default() -> Self {
        Self(Cell::new(SPARE_TIME))
    }
}

impl GoTime {
    pub fn is_used_up(&self) -> bool {
        self.0.get().is_zero()
    }

    pub fn render(&self, source: &str, variables: &Value, is_guess: bool) -> Option<Value> {
        let began = Instant::now();
        let allowed = self.0.get() + USUAL_TIME;
        let rendered = render(source, variables, is_guess, allowed);
        self.0
            .set(allowed.saturating_sub(began.elapsed()).min(SPARE_TIME));
        rendered
    }
}

/// `None` if we cannot, which says nothing of whether Cluster API can.
/// The library's errors quote the template.
/// `is_guess` says that Cluster API may have variables that these lack.
fn render(source: &str, variables: &Value, is_guess: bool, time: Duration) -> Option<Value> {
    if source.len() > MAX_TEXT || !has_known_cost(source, variables) {
        return None;
    }
    let limits = Limits::default()
        .with_total_iterations(MAX_NODES)
        .with_deadline(time.min(MAX_TIME));
    let mut template = Template::with_limits(
        limits
            .with_output_bytes(MAX_TEXT)
            .with_function_output(MAX_VALUE),
    );
    template.add_funcs(sprig::FUNCTIONS);
    template
        .parse(with_clock_in_loops(source).into_owned())
        .ok()?;
    let text = template.render(&Context::from(to_go(variables))).ok()?;
    from_yaml(&if is_guess {
        text.replace("<no value>", STAND_IN)
    } else {
        text
    })
}

pub fn from_yaml(text: &str) -> Option<Value> {
    let stream = yaml::load(text, Dialect::Go, MAX_NODES).ok()?;
    let mut budget = JsonBudget {
        bytes: 4 * MAX_TEXT,
        values: MAX_NODES,
    };
    stream
        .documents()
        .next()
        .map_or(Some(Value::Null), |root| root.to_json(&mut budget))
}

fn to_go(value: &Value) -> Go {
    match value {
        Value::Null => Go::Nil,
        Value::Bool(value) => Go::Bool(*value),
        // As Go's JSON gives them.
        Value::Number(number) => Go::Number(Number::float(number.as_f64().unwrap_or_default())),
        Value::String(text) => Go::String(text.clone()),
        Value::Array(items) => Go::Array(items.iter().map(to_go).collect()),
        Value::Object(pairs) => Go::Map(
            pairs
                .iter()
                .map(|(key, value)| (key.clone(), to_go(value)))
                .collect(),
        ),
    }
}
