//! MIME messages, within bounds that keep the parser quick.

use mailparse::ParsedMail;

use crate::text::{contains, starts_with_any_case};

pub const MAX_PARTS: usize = 200;
const MAX_MULTIPARTS: usize = 16;
const MAX_LINES: usize = 50_000;
const MAX_HEADER: usize = 1_000;
const MAX_ALL_HEADERS: usize = 64 << 10;

pub enum Ending {
    Closed,
    /// A boundary ends the last part, but lacks the `--` that ends the message.
    OpenBoundary,
    InsidePart,
}

pub fn begins_with_headers(bytes: &[u8]) -> bool {
    let name = bytes
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-')
        .count();
    (name > 0 && bytes.get(name) == Some(&b':')) || bytes.starts_with(b"From ")
}

/// Ask `is_within_bounds` first.
pub fn parse(bytes: &[u8]) -> Option<ParsedMail<'_>> {
    // Python's mail generator may begin with an mbox line, which is not a header.
    let has_mbox_line = bytes.starts_with(b"From ");
    let start = memchr::memchr(b'\n', bytes)
        .filter(|_| has_mbox_line)
        .map_or(0, |end| end + 1);
    mailparse::parse_mail(&bytes[start..]).ok()
}

pub fn is_multipart(part: &ParsedMail) -> bool {
    part.ctype.mimetype.starts_with("multipart/")
}

pub fn ending_of(message: &ParsedMail) -> Ending {
    let Some(boundary) = message.ctype.params.get("boundary") else {
        return Ending::InsidePart;
    };
    let line = format!("\n--{boundary}");
    let before_last_line = message
        .raw_bytes
        .trim_ascii_end()
        .strip_suffix(line.as_bytes());
    if contains(message.raw_bytes, &format!("{line}--")) {
        Ending::Closed
    } else if before_last_line.is_some_and(|before| contains(before, &line)) {
        Ending::OpenBoundary
    } else {
        Ending::InsidePart
    }
}

/// The parser builds every part and header at once, reads the text again for each level of nesting,
/// and takes quadratic time in the length of the `Content-` headers.
pub fn is_within_bounds(bytes: &[u8]) -> bool {
    let mut boundaries = 0;
    let mut levels = 0;
    let mut all_headers = 0;
    // The length so far of the header that this line belongs to.
    let mut header = None;
    for (index, line) in bytes.split(|byte| *byte == b'\n').enumerate() {
        boundaries += usize::from(line.starts_with(b"--"));
        header = match header {
            Some(length) if line.starts_with(b" ") || line.starts_with(b"\t") => {
                Some(length + line.len())
            }
            _ => starts_with_any_case(line, "content-").then_some(line.len()),
        };
        if header.is_some() {
            all_headers += line.len();
            levels += usize::from(contains(&line.to_ascii_lowercase(), "boundary"));
        }
        if index > MAX_LINES
            || boundaries > 10 * MAX_PARTS
            || levels > MAX_MULTIPARTS
            || header.is_some_and(|length| length > MAX_HEADER)
            || all_headers > MAX_ALL_HEADERS
        {
            return false;
        }
    }
    true
}
