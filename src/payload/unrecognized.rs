//! Works out why a guest finds no format that it runs.

use super::flaws::{BadEncoding, BadHeader, Cut};
use super::header::{self, Header, has_known_header};
use super::reader::Reader;
use crate::text::{UTF8_BOM, decode_base64};

pub fn note_unrecognized(bytes: &[u8], reader: &mut Reader) {
    let document = &mut reader.document;
    let trimmed = bytes.trim_ascii();
    let is_indented = trimmed.len() < bytes.trim_ascii_end().len();
    let has_header = has_known_header(bytes);
    let is_utf16 = header::has_utf16_mark(bytes);

    if (is_utf16 && has_header) || header::hides_header_in_nuls(bytes) {
        document
            .bad_encodings
            .push(BadEncoding::Utf16 { has_header: true });
    } else if bytes.starts_with(UTF8_BOM) && has_header {
        document.bad_header = Some(BadHeader::AfterByteOrderMark);
    } else if is_base64_of_payload(trimmed) {
        document.bad_encodings.push(BadEncoding::Base64Twice);
    } else if is_indented && has_known_header(trimmed) {
        document.bad_header = Some(BadHeader::Indented);
    } else if header::template_engine(bytes).is_some() {
        document.bad_header = Some(BadHeader::MisspeltTemplate);
    } else if has_header {
        document.bad_header = Some(BadHeader::ForOtherGuest);
    } else if header::is_start_of_header(trimmed) {
        document.cuts.push(Cut::InHeader);
    } else if has_header_after_comments(bytes) {
        document.bad_header = Some(BadHeader::AfterOtherLines);
    } else if is_utf16 {
        document
            .bad_encodings
            .push(BadEncoding::Utf16 { has_header: false });
    } else {
        document.bad_header = Some(BadHeader::None);
    }
}

fn is_base64_of_payload(text: &[u8]) -> bool {
    // Random tokens are often valid base64, so a header of two bytes does not count on its own.
    let is_payload = |inner: Vec<u8>| match Header::of(&inner) {
        Some(Header::Gzip) => inner.starts_with(&[0x1F, 0x8B, 8]),
        Some(Header::Shebang) => std::str::from_utf8(&inner).is_ok(),
        _ => has_known_header(&inner),
    };
    let layers = std::iter::successors(decode_base64(text), |inner| {
        decode_base64(inner.trim_ascii())
    });
    !text.is_empty() && layers.take(3).any(is_payload)
}

fn has_header_after_comments(bytes: &[u8]) -> bool {
    let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines
        .take_while(|line| matches!(*line, [] | [b'#', ..] | b"---"))
        .any(|line| line == b"#cloud-config")
}
