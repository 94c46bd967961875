//! Go's `%q`, with which the controller writes commands.

use std::fmt::Write;

/// A command as a list item. Go escapes a few more characters, which `unquote` makes equal again.
pub fn command_line(command: &str) -> String {
    let mut line = String::from("  - \"");
    for c in command.chars() {
        match c {
            '"' | '\\' => line.extend(['\\', c]),
            '\n' => line.push_str("\\n"),
            c if c.is_control() || "\u{2028}\u{2029}\u{FEFF}\u{FFFE}\u{FFFF}".contains(c) => {
                let _ = write!(line, "\\u{:04x}", u32::from(c));
            }
            c => line.push(c),
        }
    }
    line + "\"\n"
}

/// The value of a whole quoted item.
pub fn unquote(item: &[u8]) -> Option<Vec<u8>> {
    if let [b'\'', body @ .., b'\''] = item {
        return Some(
            std::str::from_utf8(body)
                .ok()?
                .replace("''", "'")
                .into_bytes(),
        );
    }
    let [b'"', body @ .., b'"'] = item else {
        return None;
    };
    let mut rest = body;
    let mut value = Vec::with_capacity(body.len());
    while let Some(at) = memchr::memchr(b'\\', rest) {
        value.extend(&rest[..at]);
        let escape = *rest.get(at + 1)?;
        rest = &rest[at + 2..];
        let mut hex = |digits: usize| {
            let code =
                u32::from_str_radix(std::str::from_utf8(rest.split_off(..digits)?).ok()?, 16)
                    .ok()?;
            char::from_u32(code)
        };
        let c = match escape {
            b'x' => hex(2)?,
            b'u' => hex(4)?,
            b'U' => hex(8)?,
            _ => char::from(
                b"\x07\x08\x0C\n\r\t\x0B\\\""
                    [b"abfnrtv\\\"".iter().position(|&known| known == escape)?],
            ),
        };
        value.extend(c.encode_utf8(&mut [0; 4]).bytes());
    }
    value.extend(rest);
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_escapes_read_back_as_the_command() {
        let quoted = br#""a\tb \"c\" \\ \x1b \u00a0 \U0001f680\n""#;
        assert_eq!(
            unquote(quoted).unwrap(),
            "a\tb \"c\" \\ \x1b \u{a0} \u{1f680}\n".as_bytes()
        );
    }

    #[test]
    fn a_command_cut_after_an_escaped_quote_is_not_whole() {
        assert_eq!(unquote(br#""echo \""#), None);
    }
}
