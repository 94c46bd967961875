//! The types that YAML 1.1 gives to unquoted text.

use std::borrow::Cow;

use super::Value;
use crate::text::{Pattern, pattern};

static NUMBER: Pattern = Pattern::new(|| {
    pattern(
        r"(?x)^(?: [-+]?(?: 0b[01_]+ | 0x[0-9a-fA-F_]+ | 0[0-7_]* | [1-9][0-9_]*(?::[0-5]?[0-9])* )
                 | [-+]?[0-9][0-9_]*\.[0-9_]*(?:[eE][-+][0-9]+)?
                 | [-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*
                 | \.[0-9][0-9_]*(?:[eE][-+][0-9]+)?
                 | [-+]?\.(?:inf|Inf|INF) | \.(?:nan|NaN|NAN) )$",
    )
});

static TIMESTAMP: Pattern = Pattern::new(|| {
    pattern(
        r"(?-u)^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?)?$",
    )
});

pub(super) fn resolve(text: Cow<'_, str>) -> Value<'_> {
    match &*text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Value::Bool(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            Value::Bool(false)
        }
        "<<" => Value::MergeKey,
        other if !other.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            Value::Text(text)
        }
        other if other.bytes().all(|byte| byte.is_ascii_digit()) && !other.starts_with('0') => {
            Value::Number(text)
        }
        other if NUMBER.is_match(other) => Value::Number(text),
        other if timestamp(other).is_some() => Value::Date(text),
        _ => Value::Text(text),
    }
}

/// Year to second. Without a time, only a date with two-digit month and day counts.
fn timestamp(text: &str) -> Option<[i16; 6]> {
    let fields = TIMESTAMP
        .captures(text)
        .filter(|fields| fields.get(4).is_some() || text.len() == 10)?;
    let field = |index| {
        fields
            .get(index)
            .and_then(|digits| digits.as_str().parse().ok())
            .unwrap_or(0)
    };
    Some([1, 2, 3, 4, 5, 6].map(field))
}

pub(super) fn is_impossible_date(text: &str) -> bool {
    timestamp(text).is_some_and(|[year, rest @ ..]| {
        let [month, day, hour, minute, second] = rest.map(|field| field as i8);
        year == 0 || jiff::civil::DateTime::new(year, month, day, hour, minute, second, 0).is_err()
    })
}
