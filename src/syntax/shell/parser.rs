//! The parser's state. The other files here each add a part of the grammar to it.

use std::ops::Range;

use super::script::{Problem, Script, Shell, Word};

const MAX_DEPTH: usize = 48;
/// Bounds the memory that a script takes.
const MAX_WORDS: usize = 30_000;

pub(super) enum Token {
    Word(Word),
    Operator(&'static str),
    Newline,
    End,
}

impl Token {
    /// An operator, or a word that could be a reserved one. Anything else is empty.
    pub fn symbol(&self) -> &str {
        match self {
            Self::Word(word) if !word.has_quotes && !word.has_expansion => &word.text,
            Self::Operator(operator) => operator,
            Self::Newline => "\n",
            _ => "",
        }
    }
}

pub(super) struct Pending {
    pub operator: usize,
    pub delimiter: Word,
    /// For `<<-`.
    pub strips_tabs: bool,
}

pub(super) enum Stop {
    Broken(Problem, usize),
    Unknown,
}

pub(super) type Parsed<T = ()> = Result<T, Stop>;

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub shell: Shell,
    pub at: usize,
    /// With the offset at which it begins.
    pub peeked: Option<(Token, usize)>,
    pub pending: Vec<Pending>,
    pub depth: usize,
    pub words: usize,
    pub in_substitution: bool,
    pub script: Script,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, shell: Shell) -> Self {
        let (pending, script) = Default::default();
        Self {
            text,
            shell,
            at: 0,
            peeked: None,
            pending,
            depth: 0,
            words: 0,
            in_substitution: false,
            script,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn is_bash(&self) -> bool {
        self.shell == Shell::Bash
    }

    pub fn note_bash_only(&mut self, at: usize) {
        if !self.is_bash() {
            self.script.bash_only.get_or_insert(at);
        }
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Stop::Unknown);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses a part of the text by itself, and keeps its commands.
    pub fn within(
        &mut self,
        range: Range<usize>,
        parse: impl FnOnce(&mut Self) -> Parsed,
    ) -> Parsed {
        let depth = self.depth;
        let words = self.words;
        let first = self.script.commands.len();
        let mut inner = Self {
            at: range.start,
            depth,
            words,
            ..Self::new(&self.text[..range.end], self.shell)
        };
        let parsed = inner.nested(parse);
        self.words = inner.words;
        self.script.commands.append(&mut inner.script.commands);
        self.may_not_run(first);
        parsed
    }

    pub fn count_word(&mut self) -> Parsed {
        self.words += 1;
        if self.words > MAX_WORDS {
            Err(Stop::Unknown)
        } else {
            Ok(())
        }
    }

    /// The commands from the `first` on are conditional, or run in a subshell.
    pub fn may_not_run(&mut self, first: usize) {
        self.script
            .commands
            .iter_mut()
            .skip(first)
            .for_each(|command| command.always_runs = false);
    }
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
