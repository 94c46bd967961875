//! MIME messages. Each guest decides what to do with a part.

use mailparse::ParsedMail;

use mailparse::body::Body;

use super::parts::Parts;
use super::reading::Reading;
use super::{Completeness, Guest};
use crate::finding::{Code, Finding};
use crate::text::{contains, grouped, starts_with_any_case};

pub const MAX_PARTS: usize = 200;
const MAX_MULTIPARTS: usize = 16;
const MAX_LINES: usize = 50_000;
const MAX_HEADER: usize = 1_000;
const MAX_ALL_HEADERS: usize = 64 << 10;

type ReadPart = fn(content_type: &str, body: &[u8], &mut Reading);

pub fn begins_with_headers(bytes: &[u8]) -> bool {
    let name = bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    (name > 0 && bytes.get(name) == Some(&b':')) || bytes.starts_with(b"From ")
}

pub fn read(bytes: &[u8], reading: &mut Reading, read_part: ReadPart) {
    if !is_within_bounds(bytes) {
        return reading.unverified("its MIME has too many parts or lines, or its headers are too long");
    }
    if !reading.spend(2 * bytes.len(), "its MIME is too large") {
        return;
    }
    // Python's mail generator may begin with an mbox line, which is not a header.
    let skipped = if bytes.starts_with(b"From ") { memchr::memchr(b'\n', bytes).map_or(0, |end| end + 1) } else { 0 };
    let Ok(message) = mailparse::parse_mail(&bytes[skipped..]) else {
        return reading.unverified("its MIME headers could not be read");
    };
    if is_multipart(&message) {
        let end = format!("ends at byte {}", grouped(bytes.len()));
        match ending_of(&message) {
            Ending::Closed => reading.prove(Completeness::Proved),
            Ending::OpenBoundary => {
                let message = format!("{end}, with a MIME boundary that opens no part; the parts before it run");
                let remedy =
                    "Nothing needs to change, unless a part should follow. Add `--` to that boundary to close it.";
                reading.add(Finding::warning(Code::Truncated, "open-boundary", message).with_remedy(remedy));
            }
            Ending::InsidePart => {
                return reading.error(Code::Truncated, "mime-cut", format!("{end}, before its closing MIME boundary"));
            }
        }
    }
    let mut parts = Parts::default();
    for (index, part) in message.parts().filter(|part| !is_multipart(part)).enumerate() {
        if index == MAX_PARTS {
            parts.abandon(reading);
            return reading.unverified("it has too many MIME parts");
        }
        let (body, content_type) = (part.get_body_raw(), &part.ctype.mimetype);
        let name = format!("a part ({})", index + 1);
        parts.read(&name, content_type, body.as_deref().unwrap_or_default(), reading, |reading| match &body {
            Ok(body) if body.trim_ascii().is_empty() => reading.error(Code::Empty, "blank", "is empty"),
            Ok(body) => {
                read_part(content_type, body, reading);
                if reading.guest == Guest::Linux && content_type.starts_with("text/") && !reading.is_skipped {
                    report_garbling(part, reading);
                }
            }
            Err(_) => reading.unverified("its transfer encoding could not be read"),
        });
    }
    if !parts.finish(reading) {
        reading.error(Code::Empty, "mime-empty", "is MIME with no part that holds anything to run");
    }
}

/// Python turns the Latin-1 letters of an unencoded part into single bytes, and other characters into escapes.
fn report_garbling(part: &ParsedMail, reading: &mut Reading) {
    const REMEDY: &str = "Encode the part, with Content-Transfer-Encoding: base64, or keep to ASCII.";
    let (Body::SevenBit(body) | Body::EightBit(body)) = part.get_body_encoded() else { return };
    let Some(text) = std::str::from_utf8(body.get_raw()).ok().filter(|text| !text.is_ascii()) else { return };
    let as_python: Vec<u8> = text.chars().map(|c| u8::try_from(c).unwrap_or(b'\\')).collect();
    let is_garbled = |line: &str| !line.is_ascii() && !line.trim_start().starts_with('#');
    if std::str::from_utf8(&as_python).is_err() {
        reading.skip("accent", "holds an accent and is not encoded, so cloud-init garbles it and drops it", REMEDY);
    } else if text.lines().any(is_garbled) {
        let message = "is not ASCII and not encoded, so cloud-init turns those characters into escapes";
        reading.add(Finding::warning(Code::PartSkipped, "escapes", message).with_remedy(REMEDY));
    }
}

fn is_multipart(part: &ParsedMail) -> bool {
    part.ctype.mimetype.starts_with("multipart/")
}

enum Ending {
    Closed,
    /// A boundary ends the last part, but lacks the `--` that ends the message.
    OpenBoundary,
    /// Python tolerates this, so the guest would run a cut part as it is.
    InsidePart,
}

fn ending_of(message: &ParsedMail) -> Ending {
    let Some(boundary) = message.ctype.params.get("boundary") else { return Ending::InsidePart };
    let text = message.raw_bytes;
    let before_boundary = text.trim_ascii_end().strip_suffix(format!("\n--{boundary}").as_bytes());
    if contains(text, &format!("\n--{boundary}--")) {
        Ending::Closed
    } else if before_boundary.is_some_and(|before| contains(before, &format!("\n--{boundary}"))) {
        Ending::OpenBoundary
    } else {
        Ending::InsidePart
    }
}

/// The parser builds every part and header at once, reads the text again for each level of nesting,
/// and takes quadratic time in the length of the `Content-` headers.
fn is_within_bounds(bytes: &[u8]) -> bool {
    let (mut boundaries, mut levels, mut all_headers) = (0, 0, 0);
    // The length so far of the header that this line belongs to.
    let mut header = None;
    for (index, line) in bytes.split(|byte| *byte == b'\n').enumerate() {
        boundaries += usize::from(line.starts_with(b"--"));
        header = match header {
            Some(length) if line.starts_with(b" ") || line.starts_with(b"\t") => Some(length + line.len()),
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
