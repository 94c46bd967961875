//! Recognises `{% %}` tags and their nesting.

use super::Stop;
use super::expression::{Known, MALFORMED, Parsed, Parser};
use super::instance::Agent;
use super::token::Token::{self, End, Name, Operator};

const MAX_NESTING: usize = 40;

struct Block<'a> {
    keyword: &'a str,
    offset: usize,
    past_else: bool,
    /// Whether the branch that is open runs whatever the VM's data.
    always_runs: bool,
}

#[derive(Default)]
pub struct Blocks<'a>(Vec<Block<'a>>);

impl<'a> Blocks<'a> {
    /// The offset of the innermost tag that is still open.
    pub fn innermost(&self) -> Option<usize> {
        self.0.last().map(|block| block.offset)
    }

    pub fn always_run(&self) -> bool {
        self.0.iter().all(|block| block.always_runs)
    }

    /// Reads one tag, and returns what is known of the expression that it evaluates at once.
    pub fn take(&mut self, parser: &mut Parser<'a, '_>, offset: usize) -> Parsed<'a> {
        let Name(keyword) = parser.advance() else {
            return Err(Stop::Invalid("{% is not followed by a statement"));
        };
        let open = self.0.last_mut();
        let (value, opens) = match (keyword, open) {
            ("if", _) => (parser.tuple(Parser::unconditional)?, true),
            ("for", _) => (for_loop(parser)?, true),
            ("set", _) => set(parser)?,
            ("do", _) if parser.scope.engine.agent == Agent::CloudInit => {
                parser.scope.computes = true;
                (parser.tuple(Parser::expression)?, false)
            }
            (
                "elif",
                Some(Block {
                    keyword: "if",
                    past_else: false,
                    ..
                }),
            ) => (parser.tuple(Parser::unconditional)?, false),
            (
                "else",
                Some(Block {
                    keyword: "if" | "for",
                    past_else: past_else @ false,
                    always_runs,
                    ..
                }),
            ) => {
                *past_else = true;
                *always_runs = false;
                (Known::Unknown, false)
            }
            ("autoescape" | "block" | "call" | "filter" | "macro" | "with", _) => {
                (skip(parser), true)
            }
            ("extends" | "from" | "import" | "include" | "print", _) => (skip(parser), false),
            (_, Some(block)) if keyword.strip_prefix("end") == Some(block.keyword) => {
                if block.keyword == "block" {
                    skip(parser);
                }
                self.0.pop();
                (Known::Unknown, false)
            }
            _ => return Err(Stop::Invalid("a statement is unknown or out of place")),
        };
        if opens || ["elif", "else"].contains(&keyword) {
            parser.eat(Operator(":"));
        }
        parser.expect(End)?;
        if opens {
            self.0.push(Block {
                keyword,
                offset,
                past_else: false,
                always_runs: keyword == "for" && value == Known::Items,
            });
        }
        if self.0.len() > MAX_NESTING {
            Err(Stop::TooComplex)
        } else {
            Ok(value)
        }
    }
}

/// Rare statements are not checked. Any name in them may be one that they define.
fn skip<'a>(parser: &mut Parser<'a, '_>) -> Known<'a> {
    parser.scope.computes = true;
    while parser.peek() != End {
        if let Name(name) = parser.advance() {
            parser.scope.assigned.insert(name);
        }
    }
    Known::Unknown
}

/// Notes the names that are assigned to, up to one of `ends`.
fn targets(parser: &mut Parser, ends: &[Token]) -> Result<(), Stop> {
    let mut previous = End;
    while previous == End || !ends.contains(&parser.peek()) {
        let token = parser.advance();
        match (previous, token) {
            (Name(_), Name(_)) | (End, Operator("," | ".")) => return Err(MALFORMED),
            (_, Name(name)) => _ = parser.scope.assigned.insert(name),
            (_, Operator("," | "(" | ")" | ".")) => parser.scope.computes = true,
            _ => return Err(MALFORMED),
        }
        previous = token;
    }
    Ok(())
}

fn for_loop<'a>(parser: &mut Parser<'a, '_>) -> Parsed<'a> {
    targets(parser, &[Name("in")])?;
    parser.expect(Name("in"))?;
    let mut items = parser.tuple(Parser::unconditional)?;
    parser.scope.assigned.insert("loop");
    if parser.eat(Name("if")) {
        parser.expression()?;
        items = items.with(Known::Unknown);
    }
    parser.eat(Name("recursive"));
    Ok(items)
}

fn set<'a>(parser: &mut Parser<'a, '_>) -> Result<(Known<'a>, bool), Stop> {
    targets(parser, &[Operator("="), Operator("|"), Operator(":"), End])?;
    if parser.eat(Operator("=")) {
        return Ok((parser.tuple(Parser::expression)?, false));
    }
    while parser.peek() == Operator("|") {
        parser.filter(Known::Unknown)?;
    }
    Ok((Known::Unknown, true))
}
