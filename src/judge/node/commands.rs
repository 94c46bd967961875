//! A payload's commands as the one script that they become, and where each part of it came from.

use crate::finding::{Field, Finding};
use crate::judge::declared::digest;
use crate::judge::header::first_line;
use crate::judge::reading::Reading;
use crate::judge::shell::{self, Script, Shell};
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
        let words = line.strip_prefix("#!").unwrap_or_default().split([' ', '\t']);
        match words.filter_map(|word| word.rsplit('/').next()).find(|name| !["", "env"].contains(name)) {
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
    pub is_controllers: bool,
}

/// One command of a list, as its author wrote it.
#[derive(Default)]
pub struct Item {
    pub offset: usize,
    pub line: Option<usize>,
    pub config_field: Option<String>,
}

impl Commands {
    pub fn of_script(text: &str) -> Self {
        Self { text: text.to_owned(), interpreter: Interpreter::of_script(text), ..Self::default() }
    }

    /// As each shell that may run it sees it, bash last. `None` if that is too much work.
    pub(super) fn parse(&self, reading: &mut Reading) -> Option<Vec<Script>> {
        let shells: &[Shell] = match self.interpreter {
            Interpreter::Sh => &[Shell::Dash, Shell::Bash],
            Interpreter::Bash => &[Shell::Bash],
            Interpreter::Other => &[],
        };
        let work = COST_OF_BYTE * shells.len() * self.text.len();
        let parse_all = || shells.iter().map(|shell| shell::parse(&self.text, *shell)).collect();
        reading.spend_on_guest(work, "its commands are too long").then(parse_all)
    }

    fn item_index(&self, offset: usize) -> usize {
        self.items.partition_point(|item| item.offset <= offset)
    }

    pub(super) fn are_in_one_item(&self, first: usize, last: usize) -> bool {
        self.item_index(first) == self.item_index(last)
    }

    pub(super) fn has_item_after(&self, offset: usize) -> bool {
        self.item_index(offset) < self.items.len()
    }

    pub(super) fn line_around(&self, offset: usize) -> &str {
        let (before, after) = self.text.split_at_checked(offset).unwrap_or_default();
        &self.text[before.rfind('\n').map_or(0, |end| end + 1)..before.len() + after.find('\n').unwrap_or(after.len())]
    }

    /// Points the finding at the command that holds `offset`.
    pub(super) fn place(&self, mut finding: Finding, offset: usize) -> Finding {
        match self.item_index(offset).checked_sub(1).map(|index| &self.items[index]) {
            Some(item) => (finding.line, finding.config_field) = (item.line, item.config_field.clone()),
            None => finding.line = Some(line_at(self.text.as_bytes(), offset)),
        }
        finding.at(Field::Line(digest(self.line_around(offset))))
    }
}
