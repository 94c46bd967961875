//! `${NAME}` in a file that clusterctl or Flux has yet to fill in.

use std::borrow::Cow;

use regex::Captures;

use crate::syntax::STAND_IN;
use crate::text::{Pattern, pattern};

static VARIABLE: Pattern = Pattern::new(|| {
    pattern(r"\$\$|\$\{[A-Za-z_][A-Za-z0-9_]*(?:(:?[=-])([^{}\n]*)|[/^,%#:][^{}\n]*)?\}")
});

/// Puts in each variable's default, or else a word that no rule takes for a fault.
/// `$$` is an escaped `$`.
pub fn fill(text: &str) -> Cow<'_, str> {
    VARIABLE.replace_all(text, |found: &Captures| {
        match found.get(2).map(|default| default.as_str()) {
            _ if &found[0] == "$$" => "$".to_owned(),
            // It may close what jinja takes for a comment.
            _ if found[0].ends_with("#}") => found[0].to_owned(),
            // It may be set all the same, and a default's quotes are written for the YAML around
            // it.
            Some(default) if !default.is_empty() && !default.contains(['"', '\'']) => {
                default.to_owned()
            }
            _ => STAND_IN.to_owned(),
        }
    })
}
