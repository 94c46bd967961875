//! A script as a shell has parsed it.

use std::ops::Range;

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
    Broken {
        statement: usize,
        problem: Problem,
        at: usize,
    },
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
    /// The script's own shell runs it whenever it gets this far:
    /// it is under no condition and in no subshell.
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
