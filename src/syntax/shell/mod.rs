//! Shell scripts as dash and bash parse them. Nothing is run.
//! The crates for this take exponential time, or reject valid scripts.
//!
//! A shell runs each top-level statement before it reads the next,
//! so a syntax error costs that statement and those after it.
//! The parser never backtracks, and is bounded in depth.
//! It accepts more than the shells do, and gives up where they, or their versions, differ.
//! So a `Broken` script is one for certain.

mod compound;
mod expansion;
mod grammar;
mod here_document;
mod parser;
mod script;
mod token;

use parser::{Parser, Stop};
pub use script::{Command, End, HereDocument, Problem, Script, Shell, Word};

pub fn parse(text: &str, shell: Shell) -> Script {
    let mut parser = Parser::new(text, shell);
    while parser.at < text.len() {
        let statement = parser.at;
        let known = parser.script.commands.len();
        parser.script.end = match parser.statement() {
            Ok(()) => continue,
            Err(Stop::Broken(problem, at)) => End::Broken {
                statement,
                problem,
                at,
            },
            Err(Stop::Unknown) => End::Unknown { statement },
        };
        parser.script.commands.truncate(known);
        break;
    }
    // The shells drop these or take the file for a binary.
    if text.contains('\0') {
        Script {
            end: End::Unknown { statement: 0 },
            ..Script::default()
        }
    } else {
        parser.script
    }
}
