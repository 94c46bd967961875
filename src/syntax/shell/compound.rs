//! Commands that hold other commands.

use super::parser::{Parsed, Parser, Stop, Token, is_name};
use super::script::{Problem, Word};

/// What to report if the script ends within a compound command, and where that began.
#[derive(Clone, Copy)]
struct Opener(Problem, usize);

impl Parser<'_> {
    /// Says whether one began here.
    pub(super) fn compound_command(&mut self) -> Parsed<bool> {
        type Parse<'a> = fn(&mut Parser<'a>, Opener) -> Parsed;
        let is_bash = self.is_bash();
        let first = self.script.commands.len();
        let (token, at) = self.peek()?;
        let at = *at;
        let is_group = token.symbol() == "{";
        let (problem, parse): (Problem, Parse) = match token.symbol() {
            "{" => (Problem::OpenGroup, |parser, opener| {
                parser.body(&["}"], opener)
            }),
            "(" => (Problem::OpenGroup, Self::subshell),
            "if" => (Problem::OpenIf, Self::if_clause),
            "while" | "until" => (Problem::OpenLoop, Self::while_loop),
            "for" => (Problem::OpenLoop, Self::for_loop),
            "select" if is_bash => (Problem::OpenLoop, Self::for_loop),
            "case" => (Problem::OpenCase, Self::case_clause),
            "function" if is_bash => (Problem::OpenGroup, Self::named_function),
            "[[" if is_bash => (Problem::OpenGroup, |parser, _| {
                parser.condition().map_err(|_| Stop::Unknown)
            }),
            "coproc" if is_bash => return Err(Stop::Unknown),
            _ => return Ok(false),
        };
        self.peeked = None;
        parse(self, Opener(problem, at))?;
        if !is_group {
            self.may_not_run(first);
        }
        Ok(true)
    }

    fn expect(&mut self, symbols: &[&str], opener: Opener) -> Parsed {
        if self.eat(symbols)? {
            Ok(())
        } else {
            Err(self.misplaced(opener))
        }
    }

    fn misplaced(&mut self, Opener(problem, at): Opener) -> Stop {
        if matches!(self.peek(), Ok((Token::End, _))) {
            Stop::Broken(problem, at)
        } else {
            self.unexpected()
        }
    }

    fn some_commands(&mut self, opener: Opener) -> Parsed {
        if self.commands()? {
            Ok(())
        } else {
            Err(self.misplaced(opener))
        }
    }

    fn body(&mut self, closers: &[&str], opener: Opener) -> Parsed {
        self.some_commands(opener)?;
        self.expect(closers, opener)
    }

    fn subshell(&mut self, opener: Opener) -> Parsed {
        if self.rest().starts_with('(') && self.is_bash() {
            self.at -= 1;
            return self.arithmetic();
        }
        if self.rest().starts_with('(') {
            self.note_bash_only(opener.1);
        }
        self.body(&[")"], opener)
    }

    fn if_clause(&mut self, opener: Opener) -> Parsed {
        loop {
            self.body(&["then"], opener)?;
            self.some_commands(opener)?;
            if !self.eat(&["elif"])? {
                break;
            }
        }
        if self.eat(&["else"])? {
            self.body(&["fi"], opener)
        } else {
            self.expect(&["fi"], opener)
        }
    }

    fn while_loop(&mut self, opener: Opener) -> Parsed {
        self.body(&["do"], opener)?;
        self.body(&["done"], opener)
    }

    fn for_loop(&mut self, opener: Opener) -> Parsed {
        if self.is_bash() && self.sees(&["("])? && self.rest().starts_with('(') {
            self.peeked = None;
            self.at -= 1;
            self.arithmetic()?;
        } else {
            let name = self.take_word()?;
            self.check_name(&name)?;
            self.skip_newlines()?;
            if self.eat(&["in"])? {
                while matches!(self.peek()?.0, Token::Word(_)) {
                    self.peeked = None;
                }
            }
        }
        self.eat(&[";"])?;
        self.skip_newlines()?;
        if self.is_bash() && self.eat(&["{"])? {
            return self.body(&["}"], opener);
        }
        self.expect(&["do"], opener)?;
        self.body(&["done"], opener)
    }

    /// Bash checks it only when it runs the command.
    fn check_name(&self, name: &Word) -> Parsed {
        if self.is_bash() || is_name(&name.text) {
            Ok(())
        } else {
            Err(Stop::Broken(Problem::Unexpected, name.range.start))
        }
    }

    fn case_clause(&mut self, opener: Opener) -> Parsed {
        self.take_word()?;
        self.skip_newlines()?;
        self.expect(&["in"], opener)?;
        loop {
            self.skip_newlines()?;
            if self.eat(&["esac"])? {
                return Ok(());
            }
            self.eat(&["("])?;
            loop {
                match self.peek()?.0 {
                    Token::Word(_) => self.peeked = None,
                    Token::End => return Err(self.misplaced(opener)),
                    // Dash takes any token for a pattern.
                    _ => {
                        return Err(if self.is_bash() {
                            self.unexpected()
                        } else {
                            Stop::Unknown
                        });
                    }
                }
                if !self.eat(&["|"])? {
                    break;
                }
            }
            // A pattern with no bracket is most likely the command after a case that never closed.
            if !self.eat(&[")"])? {
                return Err(Stop::Broken(
                    if self.in_substitution {
                        Problem::Unexpected
                    } else {
                        opener.0
                    },
                    opener.1,
                ));
            }
            self.commands()?;
            if self.sees(&["&"])? {
                return Err(Stop::Unknown);
            }
            if !self.eat(&[";;", ";&", ";;&"])? {
                return self.expect(&["esac"], opener);
            }
        }
    }

    /// `name() body`, after its name.
    pub(super) fn function(&mut self, name: &Word) -> Parsed {
        self.peeked = None;
        if !self.eat(&[")"])? {
            return Err(self.unexpected());
        }
        self.check_name(name)?;
        self.function_body(name)
    }

    fn named_function(&mut self, _: Opener) -> Parsed {
        let name = self.take_word()?;
        if !self.sees(&["("])? {
            return self.function_body(&name);
        }
        // The bracket may also open a subshell that is the body.
        self.function(&name).map_err(|_| Stop::Unknown)
    }

    fn function_body(&mut self, name: &Word) -> Parsed {
        if ["exit", "exec"].contains(&name.text.as_str()) {
            return Err(Stop::Unknown);
        }
        let first = self.script.commands.len();
        self.skip_newlines()?;
        self.nested(Self::command)?;
        self.may_not_run(first);
        Ok(())
    }

    /// Bash's `[[ … ]]`, in which operators and patterns have rules of their own.
    fn condition(&mut self) -> Parsed {
        let mut is_word_start = true;
        loop {
            let after = self.rest().strip_prefix("]]").filter(|_| is_word_start);
            if after.is_some_and(|after| {
                after.starts_with([' ', '\t', '\n', ';', '&', '|', ')', '<', '>'])
            }) {
                self.at += 2;
                return Ok(());
            }
            match self.rest().chars().next() {
                None | Some(';') => return Err(Stop::Unknown),
                Some('#') if is_word_start => return Err(Stop::Unknown),
                Some('\n') if !self.pending.is_empty() => return Err(Stop::Unknown),
                Some(c) => {
                    is_word_start = " \t\n)".contains(c) || self.rest().starts_with("\\\n");
                    self.word_part(c, &mut Word::default())?;
                }
            }
        }
    }
}
