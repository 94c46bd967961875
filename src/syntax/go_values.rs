//! Values as Go and Kubernetes parse them.
//! Where their grammar is odd, these accept more than they do.

use crate::text::{Pattern, pattern};

static INTEGER: Pattern =
    Pattern::new(|| pattern(r"^[+-]?(0[xX][0-9a-fA-F_]+|0[bBoO][0-9_]+|[0-9][0-9_]*)$"));
static DURATION: Pattern =
    Pattern::new(|| pattern(r"^[+-]?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$"));
static QUANTITY: Pattern =
    Pattern::new(|| pattern(r"^([+-]?[0-9]*\.?[0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"));

pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

pub fn is_integer(text: &str) -> bool {
    INTEGER.is_match(text)
}

/// `None` unless it is plainly decimal. Go reads `010` as octal.
pub fn parse_decimal(text: &str) -> Option<i64> {
    let digits = text.trim_start_matches(['+', '-']);
    text.parse()
        .ok()
        .filter(|_| digits == "0" || !digits.starts_with('0'))
}

pub fn is_float(text: &str) -> bool {
    text.replace('_', "").parse::<f64>().is_ok() || text.to_lowercase().contains("0x")
}

pub fn is_duration(text: &str) -> bool {
    DURATION.is_match(text)
}

/// The number of a quantity such as `500Mi`, without its unit. `None` if it is no quantity.
pub fn number_of_quantity(text: &str) -> Option<f64> {
    let found = QUANTITY.captures(text).filter(|_| !text.is_empty())?;
    Some(found[1].parse().unwrap_or_default())
}
