//! Characters that PyYAML refuses although the parser underneath takes them.

use std::ops::Range;

/// The offset of the first character that no YAML reader accepts.
pub fn first_unprintable(text: &str) -> Option<usize> {
    // There is no early exit, so that the compiler can use vector instructions.
    let unusual = |byte: u8| byte >= 0x7F || (byte < b' ' && byte != b'\n' && byte != b'\t');
    if !text
        .bytes()
        .fold(false, |found, byte| found | unusual(byte))
    {
        return None;
    }
    text.find(|c| !matches!(c, '\t' | '\n' | '\r' | ' '..='~' | '\u{85}' | '\u{A0}'..='\u{FFFD}' | '\u{10000}'..))
}

/// PyYAML takes a tab only in a comment, or in a quoted or block scalar.
/// `scalars` are those, in order.
pub fn first_stray_tab(text: &str, scalars: &[Range<usize>]) -> Option<usize> {
    let text = text.as_bytes();
    let ends = std::iter::once(0).chain(scalars.iter().map(|scalar| scalar.end));
    let starts = scalars
        .iter()
        .map(|scalar| scalar.start)
        .chain([text.len()]);
    ends.zip(starts).find_map(|(from, to)| {
        let mut in_comment = false;
        let mut previous = b' ';
        let found = text.get(from..to)?.iter().position(|&byte| {
            match byte {
                b'\n' | b'\r' => in_comment = false,
                b'#' if b" \n\r[]{},".contains(&previous) => in_comment = true,
                _ => {}
            }
            previous = byte;
            byte == b'\t' && !in_comment
        });
        found.map(|offset| from + offset)
    })
}
