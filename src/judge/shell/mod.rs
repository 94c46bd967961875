//! Shell scripts as dash and bash parse them. Nothing is run.
//!
//! A shell runs each top-level statement before it reads the next, so a syntax error costs that statement and
//! those after it. The parser never backtracks, and is bounded in depth. It accepts more than the
//! shells do, and gives up where they, or their versions, differ. So a `Broken` script is one for certain.

mod compound;
mod expansion;
mod grammar;
mod here_document;
mod token;

use std::ops::Range;

use here_document::Pending;
use token::Token;

const MAX_DEPTH: usize = 48;
/// Bounds the memory that a script takes.
const MAX_WORDS: usize = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Dash,
    Bash,
}

#[derive(Default)]
pub struct Script {
    /// The simple commands of the statements that parse, in the order in which they end.
    pub commands: Vec<Command>,
    pub end: End,
    pub here_documents: Vec<HereDocument>,
    /// Those that hold a line break.
    pub long_quotes: Vec<Range<usize>>,
    /// The first thing that dash parses, but does not do as bash does.
    pub bash_only: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum End {
    #[default]
    Complete,
    /// The shell exits instead of running the statement that begins at `statement`.
    Broken { statement: usize, problem: Problem, at: usize },
    /// From `statement` on, we do not know.
    Unknown { statement: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    OpenQuote,
    OpenSubstitution,
    OpenIf,
    OpenLoop,
    OpenCase,
    OpenGroup,
    Unexpected,
}

#[derive(Default)]
pub struct Command {
    pub range: Range<usize>,
    /// Its name and arguments, without the assignments before them.
    pub words: Vec<Word>,
    /// What it redirects to or from.
    pub targets: Vec<Word>,
    /// The script's own shell runs it whenever it gets this far: it is under no condition and in no subshell.
    pub always_runs: bool,
}

#[derive(Default)]
pub struct Word {
    pub range: Range<usize>,
    /// Without its quotes, and with a `$` for each expansion.
    pub text: String,
    pub has_expansion: bool,
    pub has_quotes: bool,
}

pub struct HereDocument {
    /// Where its `<<` stands.
    pub operator: usize,
    pub body: Range<usize>,
    /// Without its last line, it takes the rest of the script.
    pub is_closed: bool,
}

enum Stop {
    Broken(Problem, usize),
    Unknown,
}

type Parsed<T = ()> = Result<T, Stop>;

struct Parser<'a> {
    text: &'a str,
    shell: Shell,
    at: usize,
    /// With the offset at which it begins.
    peeked: Option<(Token, usize)>,
    pending: Vec<Pending>,
    depth: usize,
    words: usize,
    in_substitution: bool,
    script: Script,
}

pub fn parse(text: &str, shell: Shell) -> Script {
    let mut parser = Parser::new(text, shell);
    while parser.at < text.len() {
        let (statement, known) = (parser.at, parser.script.commands.len());
        parser.script.end = match parser.statement() {
            Ok(()) => continue,
            Err(Stop::Broken(problem, at)) => End::Broken { statement, problem, at },
            Err(Stop::Unknown) => End::Unknown { statement },
        };
        parser.script.commands.truncate(known);
        break;
    }
    // The shells drop these or take the file for a binary.
    if text.contains('\0') { Script { end: End::Unknown { statement: 0 }, ..Script::default() } } else { parser.script }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, shell: Shell) -> Self {
        let (pending, script) = Default::default();
        Self { text, shell, at: 0, peeked: None, pending, depth: 0, words: 0, in_substitution: false, script }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn is_bash(&self) -> bool {
        self.shell == Shell::Bash
    }

    fn note_bash_only(&mut self, at: usize) {
        if !self.is_bash() {
            self.script.bash_only.get_or_insert(at);
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Stop::Unknown);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Parses a part of the text by itself, and keeps its commands.
    fn within(&mut self, range: Range<usize>, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        let (depth, words, first) = (self.depth, self.words, self.script.commands.len());
        let mut inner = Self { at: range.start, depth, words, ..Self::new(&self.text[..range.end], self.shell) };
        let parsed = inner.nested(parse);
        self.words = inner.words;
        self.script.commands.append(&mut inner.script.commands);
        self.may_not_run(first);
        parsed
    }

    fn count_word(&mut self) -> Parsed {
        self.words += 1;
        if self.words > MAX_WORDS { Err(Stop::Unknown) } else { Ok(()) }
    }

    /// The commands from the `first` on are conditional, or run in a subshell.
    fn may_not_run(&mut self, first: usize) {
        self.script.commands.iter_mut().skip(first).for_each(|command| command.always_runs = false);
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
