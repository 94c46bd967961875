//! Jinja templates, as the guests' Jinja2 treats them.
//!
//! No Rust crate has Jinja2's exact grammar, and a difference would be a false refusal. So only
//! the recogniser here may call a template's syntax broken. minijinja renders those with
//! statements, if their cost is known, and its result counts only where the recogniser finds
//! nothing on which the two could differ.

mod cost;
mod expression;
mod instance;
mod render;
mod scanner;
mod statement;
mod template;
mod token;

pub use instance::{Agent, Engine};
pub use render::{MISSING, Rendered, STAND_INS};
pub use template::Template;

pub const BACKSLASH_IN_TAG: &str =
    "a tag holds a backslash, which the controller puts before a command's double quotes";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateError {
    /// Jinja2 raises an error for the tag at this offset, whatever the VM's data.
    Invalid { reason: &'static str, offset: usize },
    /// Beyond our bounds or our knowledge of the VM, which says nothing about the template.
    TooComplex,
    /// We do not run it, since we cannot tell beforehand what that would take.
    UnknownCost,
}

/// A fault within one tag, before its offset is known.
#[derive(Clone, Copy)]
enum Stop {
    Invalid(&'static str),
    TooComplex,
}

impl Stop {
    fn at(self, offset: usize) -> TemplateError {
        match self {
            Self::Invalid(reason) => TemplateError::Invalid { reason, offset },
            Self::TooComplex => TemplateError::TooComplex,
        }
    }
}

/// Python's idea of white space.
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}
