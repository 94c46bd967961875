//! MIME messages. Each guest decides what to do with a part.

use mailparse::ParsedMail;

use super::Completeness;
use super::reading::Reading;
use crate::finding::Code;
use crate::text::grouped;

pub const MAX_PARTS: usize = 200;

type ReadPart = fn(content_type: &str, body: &[u8], &mut Reading);

pub fn begins_with_headers(bytes: &[u8]) -> bool {
    let name = bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'-').count();
    (name > 0 && bytes.get(name) == Some(&b':')) || bytes.starts_with(b"From ")
}

pub fn read(bytes: &[u8], reading: &mut Reading, read_part: ReadPart) {
    // The parser builds every part at once, so their number is bounded first.
    if memchr::memmem::find_iter(bytes, b"\n--").count() > 10 * MAX_PARTS {
        return reading.unverified("it has too many MIME parts");
    }
    // Python's mail generator may begin with an mbox line, which is not a header.
    let skipped = if bytes.starts_with(b"From ") { memchr::memchr(b'\n', bytes).map_or(0, |end| end + 1) } else { 0 };
    let Ok(message) = mailparse::parse_mail(&bytes[skipped..]) else {
        return reading.unverified("its MIME headers could not be read");
    };
    if is_multipart(&message) {
        if !closes(&message) {
            let message = format!("ends at byte {}, before its closing MIME boundary", grouped(bytes.len()));
            return reading.error(Code::Truncated, message);
        }
        reading.prove(Completeness::Proved);
    }
    let mut has_content = false;
    for (index, part) in message.parts().filter(|part| !is_multipart(part)).enumerate() {
        if index == MAX_PARTS {
            return reading.unverified("it has too many MIME parts");
        }
        has_content |= reading.within(&format!("a part ({})", index + 1), |reading| match part.get_body_raw() {
            Ok(body) if body.trim_ascii().is_empty() => reading.error(Code::Empty, "is empty"),
            Ok(body) => read_part(&part.ctype.mimetype, &body, reading),
            Err(_) => reading.unverified("its transfer encoding could not be read"),
        });
    }
    if !has_content {
        reading.error(Code::Empty, "is MIME with no part that holds anything to run");
    }
}

fn is_multipart(part: &ParsedMail) -> bool {
    part.ctype.mimetype.starts_with("multipart/")
}

/// Python tolerates a missing last boundary, so the guest would run a cut part as it is.
fn closes(part: &ParsedMail) -> bool {
    let closer = part.ctype.params.get("boundary").map(|boundary| format!("\n--{boundary}--"));
    closer.is_some_and(|closer| crate::text::contains(part.raw_bytes, &closer))
}
