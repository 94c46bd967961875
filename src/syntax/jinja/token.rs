//! The tokens inside one `{{ }}` or `{% %}`.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::{BACKSLASH_IN_TAG, Stop, is_space};

const MAX_TOKENS: usize = 2_000;
const OPERATORS: [&str; 26] = [
    "//", "**", "==", "!=", ">=", "<=", "+", "-", "/", "*", "%", "~", "[", "]", "(", ")", "{", "}",
    ">", "<", "=", ".", ":", "|", ",", ";",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    /// What stands between the quotes, escapes unresolved.
    Text(&'a str),
    Integer,
    Float,
    Operator(&'static str),
    End,
}

/// Reads up to the tag's `close`, and returns the offset of that or of the sign before it.
pub fn read_tag<'a>(
    source: &'a str,
    mut at: usize,
    close: &str,
) -> Result<(Vec<Token<'a>>, usize), Stop> {
    let mut tokens = Vec::new();
    let mut brackets = Vec::new();
    loop {
        let rest = source[at..].trim_start_matches(is_space);
        at = source.len() - rest.len();
        let signs: &[char] = if close == "%}" { &['-', '+'] } else { &['-'] };
        if brackets.is_empty() && rest.strip_prefix(signs).unwrap_or(rest).starts_with(close) {
            return Ok((tokens, at));
        }
        if tokens.len() == MAX_TOKENS {
            return Err(Stop::TooComplex);
        }
        let (token, length) = read_token(rest, source[..at].ends_with('.'))?;
        match token {
            Token::Operator("(") => brackets.push(")"),
            Token::Operator("[") => brackets.push("]"),
            Token::Operator("{") => brackets.push("}"),
            Token::Operator(closer @ (")" | "]" | "}")) if brackets.pop() != Some(closer) => {
                return Err(Stop::Invalid("a tag's brackets do not match"));
            }
            _ => {}
        }
        tokens.push(token);
        at += length;
    }
}

fn read_token(rest: &str, follows_dot: bool) -> Result<(Token<'_>, usize), Stop> {
    match rest
        .chars()
        .next()
        .ok_or(Stop::Invalid("a tag is never closed"))?
    {
        '0'..='9' => Ok(read_number(rest.as_bytes(), follows_dot)),
        quote @ ('"' | '\'') => read_text(rest, quote as u8),
        first if first == '_' || is_xid_start(first) => {
            let length = rest.find(|c| !is_xid_continue(c)).unwrap_or(rest.len());
            Ok((Token::Name(&rest[..length]), length))
        }
        // Python reads the digits of every script as numbers.
        first if first.is_numeric() => Err(Stop::TooComplex),
        '\\' => Err(Stop::Invalid(BACKSLASH_IN_TAG)),
        _ => match OPERATORS
            .iter()
            .find(|operator| rest.starts_with(**operator))
        {
            Some(operator) => Ok((Token::Operator(operator), operator.len())),
            None => Err(Stop::Invalid(
                "a tag holds a character that jinja does not know",
            )),
        },
    }
}

/// The end of the digits at `from`, which single underscores may separate.
fn digits_end(text: &[u8], mut from: usize, radix: u32) -> usize {
    let is_digit = |at: usize| {
        text.get(at)
            .is_some_and(|&byte| char::from(byte).is_digit(radix))
    };
    while is_digit(from) || (text.get(from) == Some(&b'_') && is_digit(from + 1)) {
        from += 1;
    }
    from
}

fn read_number(text: &[u8], follows_dot: bool) -> (Token<'static>, usize) {
    let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    let whole = digits_end(text, 0, 10);
    let mut end = whole;
    if text.get(end) == Some(&b'.') && is_digit(end + 1) {
        end = digits_end(text, end + 1, 10);
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        if is_digit(exponent) {
            end = digits_end(text, exponent, 10);
        }
    }
    if end > whole && !follows_dot {
        return (Token::Float, end);
    }
    let prefixed = |radix| {
        Some(digits_end(text, 2, radix))
            .filter(|&end| end > 2)
            .unwrap_or(1)
    };
    let end = match text {
        [b'0', b'b' | b'B', ..] => prefixed(2),
        [b'0', b'o' | b'O', ..] => prefixed(8),
        [b'0', b'x' | b'X', ..] => prefixed(16),
        [b'0', ..] => {
            let zeros = text[..whole]
                .iter()
                .take_while(|byte| b"0_".contains(byte))
                .count();
            zeros - usize::from(text[zeros - 1] == b'_')
        }
        _ => whole,
    };
    (Token::Integer, end)
}

fn read_text(rest: &str, quote: u8) -> Result<(Token<'_>, usize), Stop> {
    let bytes = rest.as_bytes();
    let mut at = 1;
    while let Some(&byte) = bytes.get(at) {
        if byte == quote {
            return Ok((Token::Text(&rest[1..at]), at + 1));
        }
        if byte == b'\\' {
            at += 1;
            let digits = match bytes.get(at) {
                Some(b'x') => 2,
                Some(b'u') => 4,
                Some(b'U') => 8,
                _ => 0,
            };
            if !(1..=digits).all(|digit| bytes.get(at + digit).is_some_and(u8::is_ascii_hexdigit)) {
                return Err(Stop::Invalid("a string in a tag has an incomplete escape"));
            }
        }
        at += 1;
    }
    Err(Stop::Invalid("a quote in a tag is never closed"))
}
