//! A payload as cloudbase-init takes it.
//! Unlike cloud-init, it wants headers exact and at the first byte.

use super::flaws::{BadEncoding, BadHeader, Emptiness};
use super::header::{self, Header};
use super::reader::Reader;
use super::unrecognized::note_unrecognized;
use super::{cloud_config, completeness, multipart, powershell, script, template};
use crate::syntax::mime;
use crate::text::contains;

pub fn read(bytes: &[u8], reader: &mut Reader) {
    if Header::of(bytes) == Some(Header::Gzip) {
        return reader
            .document
            .bad_encodings
            .push(BadEncoding::GzipOnWindows);
    }
    let is_utf16 = header::has_utf16_mark(bytes) || header::hides_header_in_nuls(bytes);
    if is_utf16 || (!header::has_known_header(bytes) && std::str::from_utf8(bytes).is_err()) {
        return note_unrecognized(bytes, reader);
    }
    if completeness::is_cut(bytes, reader) {
        return;
    }
    let Some(text) = reader.text(bytes) else {
        return;
    };
    let headers = &bytes[..memchr::memmem::find(bytes, b"\n\n").unwrap_or(bytes.len())];
    if contains(headers, "Content-Type: multipart") && mime::begins_with_headers(bytes) {
        multipart::read(bytes, reader, read_mime_part);
    } else if header::template_engine(bytes).as_deref() == Some("jinja") {
        template::read(text, reader, read_by_header);
    } else {
        read_by_header(bytes, reader);
    }
}

fn read_by_header(bytes: &[u8], reader: &mut Reader) {
    let first_line = header::first_line(bytes);
    let first_word = first_line
        .split(u8::is_ascii_whitespace)
        .next()
        .unwrap_or_default();
    if bytes.starts_with(b"#cloud-config") {
        cloud_config::read(bytes, reader);
    } else if bytes.starts_with(b"#!") {
        script::read(bytes, reader);
    } else if matches!(first_word, b"#ps1" | b"#ps1_sysnative" | b"#ps1_x86")
        || bytes.starts_with(b"rem cmd")
    {
        let is_only_header = first_line.trim_ascii().len() <= "#ps1_sysnative".len();
        if is_only_header && header::has_only_comments(&bytes[first_line.len()..]) {
            reader.document.emptiness = Some(Emptiness::Script);
        }
    } else if contains(bytes, "<powershell>") || contains(bytes, "<script>") {
        powershell::read_tagged(bytes, reader);
    } else {
        note_unrecognized(bytes, reader);
    }
}

fn read_mime_part(content_type: &str, body: &[u8], reader: &mut Reader) {
    match content_type {
        "text/cloud-config" => {
            if header::template_engine(body).is_some() {
                reader.document.bad_header = Some(BadHeader::JinjaInWindowsPart);
            }
            cloud_config::read(body, reader);
        }
        // These run by their file name, and need no header.
        "text/x-shellscript" | "text/x-cfninitdata" | "text/part-handler" => {}
        _ => reader.document.bad_header = Some(BadHeader::UnknownWindowsPart),
    }
}
