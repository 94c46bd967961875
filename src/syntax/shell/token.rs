//! Splits a script into operators and words.

use super::parser::{Parsed, Parser, Stop, Token, is_name};
use super::script::{Problem, Word};

/// Longer ones stand before those that they begin with.
const OPERATORS: [&str; 17] = [
    "<<-", "&&", "||", ";;", "<<", ">>", "<&", ">&", "<>", ">|", "&", "|", ";", "<", ">", "(", ")",
];
const BASH_OPERATORS: [&str; 6] = [";;&", "<<<", "&>>", "&>", "|&", ";&"];

impl Parser<'_> {
    pub(super) fn peek(&mut self) -> Parsed<&(Token, usize)> {
        let next = self.take()?;
        Ok(self.peeked.insert(next))
    }

    pub(super) fn take(&mut self) -> Parsed<(Token, usize)> {
        self.peeked.take().map_or_else(|| self.next_token(), Ok)
    }

    pub(super) fn sees(&mut self, symbols: &[&str]) -> Parsed<bool> {
        Ok(symbols.contains(&self.peek()?.0.symbol()))
    }

    pub(super) fn eat(&mut self, symbols: &[&str]) -> Parsed<bool> {
        Ok(self.sees(symbols)? && self.peeked.take().is_some())
    }

    pub(super) fn take_word(&mut self) -> Parsed<Word> {
        match self.take()? {
            (Token::Word(word), _) => Ok(word),
            (_, at) => Err(Stop::Broken(Problem::Unexpected, at)),
        }
    }

    pub(super) fn skip_newlines(&mut self) -> Parsed {
        while self.eat(&["\n"])? {}
        Ok(())
    }

    fn next_token(&mut self) -> Parsed<(Token, usize)> {
        self.skip_blanks();
        let start = self.at;
        if self.rest().is_empty() {
            return Ok((Token::End, start));
        }
        if self.rest().starts_with('\n') {
            self.at += 1;
            self.read_here_documents()?;
            return Ok((Token::Newline, start));
        }
        if let Some(operator) = self.operator()? {
            return Ok((Token::Operator(operator), start));
        }
        let word = self.word()?;
        let raw = &self.text[word.range.clone()];
        let is_descriptor = raw.bytes().all(|byte| byte.is_ascii_digit())
            || raw
                .strip_prefix('{')
                .and_then(|name| name.strip_suffix('}'))
                .is_some_and(is_name);
        if is_descriptor && self.rest().starts_with(['<', '>']) {
            if raw.len() > 1 {
                self.note_bash_only(start);
            }
            return self
                .operator()?
                .map(|operator| (Token::Operator(operator), start))
                .ok_or(Stop::Unknown);
        }
        Ok((Token::Word(word), start))
    }

    fn skip_blanks(&mut self) {
        loop {
            self.at += match self.rest().as_bytes() {
                [b' ' | b'\t', ..] => 1,
                [b'\\', b'\n', ..] => 2,
                [b'#', ..] => self.rest().find('\n').unwrap_or(self.rest().len()),
                _ => return,
            };
        }
    }

    fn operator(&mut self) -> Parsed<Option<&'static str>> {
        let rest = self.rest();
        if !rest.starts_with(['&', '|', ';', '<', '>', '(', ')'])
            || self.sees_process_substitution()
        {
            return Ok(None);
        }
        if rest.starts_with("&>") {
            self.note_bash_only(self.at);
        }
        let own: &[&str] = if self.is_bash() { &BASH_OPERATORS } else { &[] };
        let operator = own
            .iter()
            .chain(&OPERATORS)
            .copied()
            .find(|operator| rest.starts_with(operator));
        self.at += operator.map_or(0, str::len);
        // The operator may go on in the next line.
        match self.rest().strip_prefix("\\\n") {
            Some(next) if next.starts_with(['&', '|', ';', '<', '>', '(', '-', '\\']) => {
                Err(Stop::Unknown)
            }
            _ => Ok(operator),
        }
    }

    fn sees_process_substitution(&self) -> bool {
        self.is_bash() && matches!(self.rest().as_bytes(), [b'<' | b'>', b'(', ..])
    }

    fn word(&mut self) -> Parsed<Word> {
        self.count_word()?;
        let mut word = Word {
            range: self.at..self.at,
            ..Word::default()
        };
        while let Some(c) = self.rest().chars().next() {
            match c {
                '<' | '>' if self.sees_process_substitution() => {
                    self.substitution()?;
                    word.has_expansion = true;
                }
                '(' if self.is_bash() && word.text.ends_with('=') => {
                    self.array()?;
                    word.has_expansion = true;
                    break;
                }
                // A pattern, if extglob is on.
                '(' if self.is_bash() && word.text.ends_with(['?', '*', '+', '@', '!']) => {
                    return Err(Stop::Unknown);
                }
                ' ' | '\t' | '\n' | '&' | '|' | ';' | '<' | '>' | '(' | ')' => break,
                _ => self.word_part(c, &mut word)?,
            }
        }
        word.range.end = self.at;
        Ok(word)
    }

    /// One character, or all that it opens.
    pub(super) fn word_part(&mut self, c: char, word: &mut Word) -> Parsed {
        match c {
            '\'' => self.single_quotes(word),
            '"' => self.double_quotes(word),
            _ => self.part_in_any_quoting(c, word, false),
        }
    }

    pub(super) fn part_in_any_quoting(
        &mut self,
        c: char,
        word: &mut Word,
        is_quoted: bool,
    ) -> Parsed {
        match c {
            '$' => return self.dollar(word, is_quoted),
            '`' => return self.backquotes(word),
            '\\' => {
                let escaped = self.rest().chars().nth(1).ok_or(Stop::Unknown)?;
                self.at += 1 + escaped.len_utf8();
                if escaped != '\n' {
                    word.text
                        .extend((is_quoted && !"$`\"\\".contains(escaped)).then_some('\\'));
                    word.text.push(escaped);
                    word.has_quotes = true;
                }
            }
            _ => {
                self.at += c.len_utf8();
                word.text.push(c);
            }
        }
        Ok(())
    }

    fn single_quotes(&mut self, word: &mut Word) -> Parsed {
        let start = self.at;
        let (inside, _) = self.rest()[1..]
            .split_once('\'')
            .ok_or(Stop::Broken(Problem::OpenQuote, start))?;
        word.text.push_str(inside);
        self.at += inside.len() + 2;
        self.close_quotes(start, inside.contains('\n'), word);
        Ok(())
    }

    fn double_quotes(&mut self, word: &mut Word) -> Parsed {
        let start = self.at;
        let mut is_long = false;
        self.at += 1;
        loop {
            match self
                .rest()
                .chars()
                .next()
                .ok_or(Stop::Broken(Problem::OpenQuote, start))?
            {
                '"' => break,
                c => {
                    is_long |= c == '\n';
                    self.part_in_any_quoting(c, word, true)?;
                }
            }
        }
        self.at += 1;
        self.close_quotes(start, is_long, word);
        Ok(())
    }

    fn close_quotes(&mut self, start: usize, is_long: bool, word: &mut Word) {
        word.has_quotes = true;
        self.script
            .long_quotes
            .extend(is_long.then_some(start..self.at));
    }

    /// The `(a b)` of bash's `name=(a b)`. Its syntax errors do not always end the shell.
    fn array(&mut self) -> Parsed {
        self.at += 1;
        self.nested(|parser| {
            loop {
                match parser.next_token() {
                    Ok((Token::Operator(")"), _)) => break,
                    Ok((Token::Word(word), _))
                        if !word.text.starts_with('[') || word.text.contains(']') => {}
                    Ok((Token::Newline, _)) => {}
                    _ => return Err(Stop::Unknown),
                }
            }
            if parser
                .rest()
                .starts_with([' ', '\t', '\n', ';', '&', '|', ')'])
            {
                Ok(())
            } else {
                Err(Stop::Unknown)
            }
        })
    }
}
