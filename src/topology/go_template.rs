//! A patch's Go template, rendered and then read as YAML.

use std::time::Duration;

use gtmpl_ng::{Context, Limits, Number, Template, Value as Go};
use serde_json::Value;

use super::sprig;
use crate::judge::STAND_IN;
use crate::judge::yaml::{self, Dialect, JsonBudget};
use crate::text::{Pattern, pattern};

const MAX_NODES: usize = 20_000;
/// The library's own limits on recursion miss brackets and chains of `else if`.
const MAX_BLOCKS: usize = 60;
const MAX_BRACKETS: usize = 100;

static BLOCK: Pattern = Pattern::new(|| pattern(r"\{\{-?\s*(?:else\s+)?(?:if|range|with)\b"));
static CALL: Pattern = Pattern::new(|| pattern(r#"\{\{-?\s*(?:define|block|template\s*(?:""|``))"#));

fn is_shallow(source: &str) -> bool {
    source.matches('(').count() <= MAX_BRACKETS
        && BLOCK.find_iter(source).count() <= MAX_BLOCKS
        && !CALL.is_match(source)
}

/// `None` if we cannot, which says nothing of whether Cluster API can. The library's errors quote the template.
/// `is_guess` says that Cluster API may have variables that these lack.
pub fn render(source: &str, variables: &Value, is_guess: bool, time: Duration) -> Option<Value> {
    if !is_shallow(source) {
        return None;
    }
    let limits = Limits::default().with_total_iterations(MAX_NODES).with_deadline(time);
    let mut template =
        Template::with_limits(limits.with_output_bytes(sprig::MAX_SIZE).with_function_output(sprig::MAX_SIZE));
    template.add_funcs(sprig::FUNCTIONS);
    template.parse(source).ok()?;
    let text = template.render(&Context::from(to_go(variables))).ok()?;
    from_yaml(&if is_guess { text.replace("<no value>", STAND_IN) } else { text })
}

pub fn from_yaml(text: &str) -> Option<Value> {
    let stream = yaml::load(text, Dialect::Go, MAX_NODES).ok()?;
    let mut budget = JsonBudget { bytes: 4 * sprig::MAX_SIZE, values: MAX_NODES };
    stream.documents().next().map_or(Some(Value::Null), |root| root.to_json(&mut budget))
}

fn to_go(value: &Value) -> Go {
    match value {
        Value::Null => Go::Nil,
        Value::Bool(value) => Go::Bool(*value),
        // As Go's JSON gives them.
        Value::Number(number) => Go::Number(Number::float(number.as_f64().unwrap_or_default())),
        Value::String(text) => Go::String(text.clone()),
        Value::Array(items) => Go::Array(items.iter().map(to_go).collect()),
        Value::Object(pairs) => Go::Map(pairs.iter().map(|(key, value)| (key.clone(), to_go(value))).collect()),
    }
}
