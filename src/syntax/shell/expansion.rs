//! What begins with `$` or a backquote.

use super::parser::{Parsed, Parser, Stop, Token};
use super::script::{Command, Problem, Word};

impl Parser<'_> {
    pub(super) fn dollar(&mut self, word: &mut Word, is_quoted: bool) -> Parsed {
        word.text.push('$');
        word.has_expansion = true;
        match &self.rest().as_bytes()[1..] {
            [b'(', b'(', ..] => {
                self.at += 1;
                self.arithmetic()
            }
            [b'(', ..] => self.substitution(),
            [b'{', ..] => self.nested(|parser| parser.parameter(is_quoted)),
            [b'\'', ..] if !is_quoted => self.escaped_string(),
            [b'\\', b'\n', ..] => Err(Stop::Unknown),
            [b'[', ..] if self.is_bash() => Err(Stop::Unknown),
            [b'$', b'(' | b'{' | b'\'', ..] if self.is_bash() => Err(Stop::Unknown),
            rest => {
                self.at += if rest.starts_with(b"$") { 2 } else { 1 };
                Ok(())
            }
        }
    }

    /// `$(commands)`, or bash's `<(commands)`.
    pub(super) fn substitution(&mut self) -> Parsed {
        let start = self.at;
        let first = self.script.commands.len();
        self.at += 2;
        let outer = (
            std::mem::take(&mut self.pending),
            std::mem::replace(&mut self.in_substitution, true),
        );
        let parsed = self.nested(|parser| {
            parser.commands()?;
            match parser.take()? {
                (Token::Operator(")"), _) if parser.pending.is_empty() => Ok(()),
                (Token::Operator(")"), _) => Err(Stop::Unknown),
                (Token::End, _) => Err(Stop::Broken(Problem::OpenSubstitution, start)),
                (_, at) => Err(Stop::Broken(Problem::Unexpected, at)),
            }
        });
        (self.pending, self.in_substitution) = outer;
        self.may_not_run(first);
        match parsed {
            // Before 5.2, bash only looks for the closing bracket,
            // and goes on after an error within.
            Err(Stop::Broken(Problem::Unexpected, at))
                if self.is_bash() && self.text[at..].contains(')') =>
            {
                Err(Stop::Unknown)
            }
            other => other,
        }
    }

    /// From its `((` to its `))`.
    pub(super) fn arithmetic(&mut self) -> Parsed {
        let start = self.at;
        let mut open = 0usize;
        self.at += 2;
        self.nested(|parser| {
            loop {
                let c = parser
                    .rest()
                    .chars()
                    .next()
                    .ok_or(Stop::Broken(Problem::OpenSubstitution, start))?;
                match c {
                    ')' if open == 0 && parser.rest().starts_with("))") => {
                        parser.at += 2;
                        return Ok(());
                    }
                    // These may be two subshells instead.
                    ')' => open = open.checked_sub(1).ok_or(Stop::Unknown)?,
                    '(' => open += 1,
                    '\'' | '"' | '\\' => return Err(Stop::Unknown),
                    _ => {}
                }
                // Bash only counts brackets here.
                parser
                    .part_in_any_quoting(c, &mut Word::default(), true)
                    .map_err(|_| Stop::Unknown)?;
            }
        })
    }

    /// `${name…}`.
    fn parameter(&mut self, is_quoted: bool) -> Parsed {
        let start = self.at;
        self.at += 2;
        let after_name = self
            .rest()
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let has_name = after_name.len() < self.rest().len();
        match (has_name, after_name.as_bytes()) {
            (
                true,
                [b'}' | b'-' | b'=' | b'?' | b'+' | b'#' | b'%', ..]
                | [b':', b'-' | b'=' | b'?' | b'+', ..],
            ) => {}
            (true, [b':', b'}' | b'\'' | b'"' | b'\\' | b'$' | b'`', ..]) if !self.is_bash() => {
                self.note_bash_only(start);
                return Err(Stop::Unknown);
            }
            (true, [b'[' | b'/' | b':' | b'^' | b',' | b'@', ..])
            | (false, [b'!', b'A'..=b'z', ..]) => {
                self.note_bash_only(start);
            }
            (true, [b' ' | b'\n' | b'.', ..]) => {}
            (false, [b'#', b'A'..=b'Z' | b'a'..=b'z' | b'_', ..]) => {}
            (
                false,
                [b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!', b'}', ..]
                | [b'@' | b'*', b':', b'-' | b'0'..=b'9', ..],
            ) => {}
            _ => return Err(Stop::Unknown),
        }
        let mut ignored = Word::default();
        loop {
            match self
                .rest()
                .chars()
                .next()
                .ok_or(Stop::Broken(Problem::OpenSubstitution, start))?
            {
                '}' => break,
                // Whether this quotes depends on the operator, the shell and its mode.
                '\'' if is_quoted => {
                    let inside = self.rest()[1..].split_once('\'').map(|(inside, _)| inside);
                    let inside =
                        inside.filter(|inside| !inside.contains(['}', '"', '$', '`', '\\']));
                    self.at += inside.ok_or(Stop::Unknown)?.len() + 2;
                }
                '<' | '>' if self.is_bash() && self.rest()[1..].starts_with('(') => {
                    return Err(Stop::Unknown);
                }
                '$' if is_quoted && self.rest().starts_with("$'") => return Err(Stop::Unknown),
                '$' => self.dollar(&mut ignored, is_quoted)?,
                c => self.word_part(c, &mut ignored)?,
            }
        }
        self.at += 1;
        Ok(())
    }

    /// `$'…'`, in which a backslash escapes. Only the newest dash knows it.
    fn escaped_string(&mut self) -> Parsed {
        let start = self.at;
        let mut at = self.at + 2;
        self.note_bash_only(start);
        loop {
            match self.text.as_bytes().get(at..).unwrap_or_default() {
                [b'\\', b'\'', ..] if !self.is_bash() => return Err(Stop::Unknown),
                [b'\\', ..] => at += 2,
                [b'\'', ..] => break,
                [_, ..] => at += 1,
                [] => return Err(Stop::Broken(Problem::OpenQuote, start)),
            }
        }
        self.at = at + 1;
        Ok(())
    }

    /// Bash parses what is within only when it runs it,
    /// so an error there is no error of the script.
    pub(super) fn backquotes(&mut self, word: &mut Word) -> Parsed {
        let start = self.at;
        let mut end = self.at + 1;
        loop {
            match self
                .text
                .as_bytes()
                .get(end)
                .ok_or(Stop::Broken(Problem::OpenQuote, start))?
            {
                b'`' => break,
                b'\\' => end += 2,
                _ => end += 1,
            }
        }
        let whole = |inner: &mut Self| {
            if inner.commands().is_ok() && inner.at == end {
                Ok(())
            } else {
                Err(Stop::Unknown)
            }
        };
        if self.within(start + 1..end, whole).is_err() {
            let unknown = Word {
                range: start..end,
                text: "$".to_owned(),
                has_expansion: true,
                has_quotes: false,
            };
            self.script.commands.push(Command {
                range: start..end,
                words: vec![unknown],
                ..Command::default()
            });
        }
        self.at = end + 1;
        self.count_word()?;
        word.text.push('$');
        word.has_expansion = true;
        Ok(())
    }
}
