//! Decides, before a template runs, how large its values can get.
//!
//! minijinja counts steps, but one step can compare or join a value of any size.
//! So only a subset is run, in which the text of a tag bounds every value that the tag makes.
//! What is not listed here is outside that subset.

use std::collections::HashMap;

use super::token::Token::{self, End, Float, Integer, Name, Operator, Text};

/// A value's weight is at least its size in memory, and at least the length of its printed form.
const MAX_WEIGHT: usize = 256 << 10;
/// That of a number, or of a value of the VM's.
const ATOM: usize = 32;
/// A list prints its strings with escapes, of up to this many bytes for one.
const ESCAPED: usize = 6;
/// The most numbers that `range` gives.
pub const MAX_RANGE: usize = 100;

/// Each gives a result that is no larger than its operands together.
const OPERATORS: [&str; 17] = [
    "+", "-", "/", "//", "%", "~", "==", "!=", "<", ">", "<=", ">=", "=", ".", ":", "|", ",",
];
const SAME_SIZE_FILTERS: [&str; 10] = [
    "count", "d", "default", "first", "int", "items", "last", "length", "string", "trim",
];
/// A letter's other case can take three times the bytes.
const CASE_FILTERS: [&str; 4] = ["capitalize", "lower", "title", "upper"];
/// These may repeat an argument once for each character or item.
const REPEATING_FILTERS: [&str; 2] = ["join", "replace"];

#[derive(Default)]
pub struct Cost<'a> {
    /// The most that each variable has been given.
    /// A loop cannot feed on itself, since each pass starts afresh.
    variables: HashMap<&'a str, usize>,
    heaviest: usize,
    is_unknown: bool,
}

impl<'a> Cost<'a> {
    /// The weight of the largest value, or `None` if the template is outside the subset.
    pub fn heaviest_value(&self) -> Option<usize> {
        (!self.is_unknown).then_some(self.heaviest)
    }

    pub fn add_output(&mut self, tokens: &[Token<'a>]) {
        self.add(&[], tokens);
    }

    pub fn add_statement(&mut self, tokens: &[Token<'a>]) {
        match tokens {
            [Name("if" | "elif" | "else" | "endif" | "endfor"), rest @ ..] => self.add(&[], rest),
            [Name("set"), Name(name), Operator("="), rest @ ..] => self.add(&[name], rest),
            _ if tokens.contains(&Name("recursive")) => self.is_unknown = true,
            [Name("for"), Name(name), Name("in"), rest @ ..] => self.add(&[name, "loop"], rest),
            [
                Name("for"),
                Name(key),
                Operator(","),
                Name(value),
                Name("in"),
                rest @ ..,
            ] => {
                self.add(&[key, value, "loop"], rest);
            }
            _ => self.is_unknown = true,
        }
    }

    fn add(&mut self, assigned: &[&'a str], expression: &[Token<'a>]) {
        let Some(weight) = self
            .weight_of(expression)
            .filter(|weight| *weight <= MAX_WEIGHT)
        else {
            self.is_unknown = true;
            return;
        };
        self.heaviest = self.heaviest.max(weight);
        for name in assigned {
            let known = self.variables.entry(name).or_default();
            *known = weight.max(*known);
        }
    }

    /// The sum of the operands, times the growth of each filter.
    fn weight_of(&self, tokens: &[Token<'a>]) -> Option<usize> {
        let mut sum = 0_usize;
        let mut growth = 1_usize;
        // For each open bracket, whether it may hold a list's items.
        let mut brackets = Vec::new();
        let mut previous = End;
        for (index, &token) in tokens.iter().enumerate() {
            let weight = match (previous, token) {
                (Operator("|"), Name(filter)) => {
                    growth = growth.checked_mul(self.growth_of(filter, &tokens[index + 1..])?)?;
                    ATOM
                }
                (_, Name(name)) => self.weight_of_name(name),
                (_, Text(text)) => ATOM + text.len(),
                (_, Integer | Float) => ATOM,
                (_, Operator(bracket @ ("(" | "[" | "{"))) => {
                    brackets.push(bracket != "(" || holds_comma(&tokens[index + 1..]));
                    ATOM
                }
                (_, Operator(")" | "]" | "}")) => brackets.pop().map(|_| 0)?,
                // It makes a list with no brackets.
                (_, Operator(",")) if brackets.is_empty() => return None,
                (Integer | Float, Operator("*")) if is_between_numbers(tokens, index) => 0,
                (_, Operator(operator)) if OPERATORS.contains(&operator) => 0,
                _ => return None,
            };
            let lists = brackets.iter().filter(|is_list| **is_list).count();
            sum =
                sum.checked_add(weight.checked_mul(ESCAPED.checked_pow(lists.try_into().ok()?)?)?)?;
            previous = token;
        }
        sum.checked_mul(growth)
    }

    fn weight_of_name(&self, name: &str) -> usize {
        let least = if name == "range" {
            MAX_RANGE * ATOM * ESCAPED
        } else {
            ATOM
        };
        self.variables
            .get(name)
            .map_or(least, |weight| least.max(*weight))
    }

    /// `rest` is what follows the filter's name.
    fn growth_of(&self, filter: &str, rest: &[Token]) -> Option<usize> {
        let arguments = match rest {
            [Operator("("), rest @ ..] => {
                &rest[..rest.iter().position(|token| *token == Operator(")"))?]
            }
            _ => &[],
        };
        if REPEATING_FILTERS.contains(&filter) {
            let length = |token: &Token| match token {
                Text(text) => Some(text.len()),
                Name(name) => Some(self.weight_of_name(name)),
                Operator("," | ".") => Some(0),
                _ => None,
            };
            return arguments
                .iter()
                .map(length)
                .sum::<Option<usize>>()
                .map(|length| length + 1);
        }
        if CASE_FILTERS.contains(&filter) {
            return Some(3);
        }
        if filter == "tojson" && arguments.is_empty() {
            return Some(ESCAPED);
        }
        // With an argument, `trim` compares each character with each of the argument's.
        (SAME_SIZE_FILTERS.contains(&filter) && (filter != "trim" || arguments.is_empty()))
            .then_some(1)
    }
}

/// Whether the operator at `index` stands between two numbers. With anything else, `*` repeats it.
fn is_between_numbers(tokens: &[Token], index: usize) -> bool {
    let is_item_of_list = index >= 2 && tokens[index - 2] == Operator(".");
    let is_changed = matches!(tokens.get(index + 2), Some(Operator("|" | "[" | "." | "(")));
    matches!(tokens.get(index + 1), Some(Integer | Float)) && !is_item_of_list && !is_changed
}

/// Whether the round bracket that `rest` follows has a comma of its own.
fn holds_comma(rest: &[Token]) -> bool {
    let mut depth = 0;
    for token in rest {
        match token {
            Operator("(" | "[" | "{") => depth += 1,
            Operator(")" | "]" | "}") if depth == 0 => return false,
            Operator(")" | "]" | "}") => depth -= 1,
            Operator(",") if depth == 0 => return true,
            _ => {}
        }
    }
    false
}
