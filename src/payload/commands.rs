//! A payload's commands as the one script that they become, and where each part of it came from.

use super::declared::digest;
use super::header::first_line;
use crate::syntax::shell::{self, Script, Shell};
use crate::text::line_at;

/// The work of parsing one byte of shell, in bytes of plain text.
const COST_OF_BYTE: usize = 3;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Interpreter {
    /// Dash on Ubuntu and Debian, and bash on most other images.
    Sh,
    Bash,
    #[default]
    Other,
}

impl Interpreter {
    pub fn of_script(text: &str) -> Self {
        let line = String::from_utf8_lossy(first_line(text.as_bytes()));
        let words = line
            .strip_prefix("#!")
            .unwrap_or_default()
            .split([' ', '\t']);
        let mut names = words.filter_map(|word| word.rsplit('/').next());
        match names.find(|name| !["", "env"].contains(name)) {
            Some("sh") => Self::Sh,
            Some("bash") => Self::Bash,
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
pub struct Commands {
    pub text: String,
    pub interpreter: Interpreter,
    /// Empty when the text is the payload itself.
    pub items: Vec<Item>,
    /// The kubeadm bootstrap controller wrote the script.
    pub is_from_controller: bool,
}

/// One command of a list, as its author wrote it.
#[derive(Default)]
pub struct Item {
    pub offset: usize,
    pub line: Option<usize>,
    pub config_field: Option<String>,
}

/// A script as each shell that may run it parses it. Both are `None` if no shell runs it.
#[derive(Default)]
pub struct Parses {
    pub bash: Option<Script>,
    /// Only a script for `/bin/sh` may get dash.
    pub dash: Option<Script>,
}

/// Where a command stands.
pub struct Place {
    pub line: Option<usize>,
    pub config_field: Option<String>,
    /// A digest of the command's own line.
    /// It stays the same when other commands are added or removed.
    pub digest: u64,
    /// The path of the payload's own script that holds it.
    pub script: Option<String>,
}

impl Commands {
    pub fn of_script(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            interpreter: Interpreter::of_script(text),
            ..Self::default()
        }
    }

    /// `None` if that is more work than `budget` allows.
    pub(super) fn parse(&self, budget: &mut usize) -> Option<Parses> {
        let mut parse_as = |shell| {
            *budget = budget.saturating_sub(COST_OF_BYTE * self.text.len());
            (*budget > 0).then(|| shell::parse(&self.text, shell))
        };
        Some(match self.interpreter {
            Interpreter::Sh => Parses {
                dash: Some(parse_as(Shell::Dash)?),
                bash: Some(parse_as(Shell::Bash)?),
            },
            Interpreter::Bash => Parses {
                dash: None,
                bash: Some(parse_as(Shell::Bash)?),
            },
            Interpreter::Other => Parses::default(),
        })
    }

    fn items_up_to(&self, offset: usize) -> usize {
        self.items.partition_point(|item| item.offset <= offset)
    }

    pub(super) fn are_in_one_item(&self, first: usize, last: usize) -> bool {
        self.items_up_to(first) == self.items_up_to(last)
    }

    pub(super) fn has_item_after(&self, offset: usize) -> bool {
        self.items_up_to(offset) < self.items.len()
    }

    pub(super) fn line_around(&self, offset: usize) -> &str {
        let (before, after) = self.text.split_at_checked(offset).unwrap_or_default();
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let end = before.len() + after.find('\n').unwrap_or(after.len());
        &self.text[start..end]
    }

    /// Of the command that holds `offset`.
    pub(super) fn place_of(&self, offset: usize) -> Place {
        let item = self.items[..self.items_up_to(offset)].last();
        Place {
            line: item.map_or_else(
                || Some(line_at(self.text.as_bytes(), offset)),
                |item| item.line,
            ),
            config_field: item.and_then(|item| item.config_field.clone()),
            digest: digest(self.line_around(offset)),
            script: None,
        }
    }
}
