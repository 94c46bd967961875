//! Lists, pipelines and simple commands.

use super::parser::{Parsed, Parser, Pending, Stop, Token, is_name};
use super::script::{Command, Problem, Word};

const CLOSERS: [&str; 12] = [
    "then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;", ";&", ";;&",
];
const REDIRECTIONS: [&str; 12] = [
    "<", ">", ">>", "<&", ">&", "<>", ">|", "<<", "<<-", "<<<", "&>", "&>>",
];

impl Parser<'_> {
    /// What the shell reads before it runs any of it: up to a line break with nothing open.
    pub(super) fn statement(&mut self) -> Parsed {
        let first = self.script.commands.len();
        while !self.at_line_end()? {
            if !self.list_item()? && !self.at_line_end()? {
                return Err(self.unexpected());
            }
        }
        self.peeked = None;
        // These change how later lines are parsed.
        let changes_syntax = |command: &Command| {
            command
                .words
                .first()
                .is_some_and(|name| name.text == "alias")
        };
        if self.script.commands[first..].iter().any(changes_syntax) {
            Err(Stop::Unknown)
        } else {
            Ok(())
        }
    }

    fn at_line_end(&mut self) -> Parsed<bool> {
        Ok(matches!(self.peek()?.0, Token::Newline | Token::End))
    }

    pub(super) fn unexpected(&mut self) -> Stop {
        self.peek().map_or_else(
            |stop| stop,
            |(_, at)| Stop::Broken(Problem::Unexpected, *at),
        )
    }

    /// Up to what closes them, over any number of lines. Says whether there were any.
    pub(super) fn commands(&mut self) -> Parsed<bool> {
        let mut has_any = false;
        loop {
            self.skip_newlines()?;
            if self.at_line_end()? || self.sees(&CLOSERS)? {
                return Ok(has_any);
            }
            has_any = true;
            if !self.list_item()? && !self.at_line_end()? {
                return Ok(true);
            }
        }
    }

    /// Pipelines joined by `&&` and `||`. Says whether a `;` or `&` follows.
    fn list_item(&mut self) -> Parsed<bool> {
        let first = self.script.commands.len();
        let mut has_succeeded = self.pipeline()?;
        let mut conditional = self.script.commands.len();
        loop {
            let is_certain = has_succeeded && self.sees(&["&&"])?;
            if !self.eat(&["&&", "||"])? {
                break;
            }
            self.skip_newlines()?;
            has_succeeded = self.pipeline()? && is_certain;
            if is_certain {
                conditional = self.script.commands.len();
            }
        }
        let is_background = self.eat(&["&"])?;
        self.may_not_run(if is_background { first } else { conditional });
        Ok(is_background || self.eat(&[";"])?)
    }

    /// Says whether it always succeeds.
    fn pipeline(&mut self) -> Parsed<bool> {
        let first = self.script.commands.len();
        let mut has_prefix = false;
        let mut is_piped = false;
        loop {
            if self.is_bash() && self.eat(&["time"])? {
                while self.eat(&["-p", "--"])? {}
            } else if !self.eat(&["!"])? {
                break;
            }
            has_prefix = true;
        }
        if has_prefix && self.is_bash() && (self.at_line_end()? || self.sees(&[";", ")"])?) {
            return Ok(false);
        }
        self.command()?;
        while self.eat(&["|", "|&"])? {
            is_piped = true;
            self.skip_newlines()?;
            self.command()?;
        }
        if is_piped {
            self.may_not_run(first);
        }
        let [only] = &self.script.commands[first..] else {
            return Ok(false);
        };
        let cannot_fail = only
            .words
            .first()
            .is_some_and(|name| [":", "echo", "true"].contains(&name.text.as_str()));
        Ok(cannot_fail && only.always_runs && only.targets.is_empty() && !has_prefix)
    }

    pub(super) fn command(&mut self) -> Parsed {
        if self.sees(&CLOSERS)? {
            return Err(self.unexpected());
        }
        let mut command = Command {
            always_runs: true,
            ..Command::default()
        };
        let first = self.script.commands.len();
        if !self.nested(Self::compound_command)? {
            return self.simple_command(command);
        }
        while self.redirection(&mut command)? {}
        // If one fails, the commands within are skipped.
        if let Some(target) = command.targets.first() {
            self.may_not_run(first);
            command.range.start = target.range.start;
            self.script.commands.push(command);
        }
        Ok(())
    }

    fn simple_command(&mut self, mut command: Command) -> Parsed {
        let start = self.peek()?.1;
        command.range = start..start;
        loop {
            if self.redirection(&mut command)? {
                continue;
            }
            if !matches!(self.peek()?.0, Token::Word(_)) {
                break;
            }
            let word = self.take_word()?;
            command.range.end = word.range.end;
            if !command.words.is_empty() || !self.is_assignment(&word)? {
                command.words.push(word);
            }
        }
        if command.range.is_empty() {
            return Err(self.unexpected());
        }
        if let [name] = command.words.as_slice()
            && name.range == command.range
            && self.sees(&["("])?
        {
            return self.function(name);
        }
        self.script.commands.push(command);
        Ok(())
    }

    fn is_assignment(&self, word: &Word) -> Parsed<bool> {
        let raw = &self.text[word.range.clone()];
        let Some((name, rest)) = raw.find(['=', '[', '+']).map(|at| raw.split_at(at)) else {
            return Ok(false);
        };
        // Bash reads on to the bracket that closes a subscript, past blanks and operators.
        if self.is_bash() && is_name(name) && rest.starts_with('[') && !rest.contains(']') {
            return Err(Stop::Unknown);
        }
        Ok(is_name(name) && (rest.starts_with('=') || (self.is_bash() && rest.contains('='))))
    }

    fn redirection(&mut self, command: &mut Command) -> Parsed<bool> {
        let &(Token::Operator(operator), at) = self.peek()? else {
            return Ok(false);
        };
        if !self.eat(&REDIRECTIONS)? {
            return Ok(false);
        }
        // In `>&1>file`, bash takes the digit for the first target.
        let digits = self.rest().trim_start_matches([' ', '\t']);
        let after = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        if operator.ends_with('&') && after.len() < digits.len() && after.starts_with(['<', '>']) {
            return Err(Stop::Unknown);
        }
        let target = self.take_word()?;
        command.range.end = target.range.end;
        match operator {
            "<<" | "<<-" if target.has_expansion || target.text.contains('\n') => {
                return Err(Stop::Unknown);
            }
            "<<" | "<<-" => self.pending.push(Pending {
                operator: at,
                delimiter: target,
                strips_tabs: operator == "<<-",
            }),
            _ => command.targets.push(target),
        }
        Ok(true)
    }
}
