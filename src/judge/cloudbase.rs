//! A payload as cloudbase-init takes it. Unlike cloud-init, it wants headers exact and at the first byte.

use super::header::{self, Header};
use super::reading::Reading;
use super::{cloud_config, cloud_init, completeness, multipart, powershell, template};
use crate::finding::{Code, Finding};
use crate::text::contains;

pub fn read(bytes: &[u8], reading: &mut Reading) {
    if Header::of(bytes) == Some(Header::Gzip) {
        let finding = Finding::error(
            Code::EncodingInvalid,
            "gzip-on-windows",
            "is gzip, which cloudbase-init does not unpack on Azure",
        );
        return reading.add(finding.with_remedy("Store the payload uncompressed."));
    }
    if header::has_utf16_mark(bytes)
        || header::hides_header_in_nuls(bytes)
        || (!header::has_known_header(bytes) && std::str::from_utf8(bytes).is_err())
    {
        return header::report_unrecognized(bytes, reading);
    }
    if completeness::is_cut(bytes, reading) {
        return;
    }
    let Some(text) = reading.text(bytes) else { return };
    let headers = &bytes[..memchr::memmem::find(bytes, b"\n\n").unwrap_or(bytes.len())];
    if contains(headers, "Content-Type: multipart") && multipart::begins_with_headers(bytes) {
        multipart::read(bytes, reading, read_mime_part);
    } else if header::template_engine(bytes).as_deref() == Some("jinja") {
        template::read(text, reading, read_by_header);
    } else {
        read_by_header(bytes, reading);
    }
}

fn read_by_header(bytes: &[u8], reading: &mut Reading) {
    let first_line = header::first_line(bytes);
    let first_word = first_line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    if bytes.starts_with(b"#cloud-config") {
        cloud_config::read(bytes, reading);
    } else if bytes.starts_with(b"#!") {
        cloud_init::read_script(bytes, reading);
    } else if matches!(first_word, b"#ps1" | b"#ps1_sysnative" | b"#ps1_x86") || bytes.starts_with(b"rem cmd") {
        if header::has_only_comments(&bytes[first_line.len()..])
            && first_line.trim_ascii().len() <= "#ps1_sysnative".len()
        {
            reading.error(Code::Empty, "script-empty", "is a script with no commands");
        }
    } else if contains(bytes, "<powershell>") || contains(bytes, "<script>") {
        powershell::read_tagged(bytes, reading);
    } else {
        header::report_unrecognized(bytes, reading);
    }
}

fn read_mime_part(content_type: &str, body: &[u8], reading: &mut Reading) {
    match content_type {
        "text/cloud-config" if header::template_engine(body).is_some() => {
            reading.warning(
                Code::HeaderUnrecognized,
                "jinja-in-part",
                "has a jinja header, though cloudbase-init renders no parts",
            );
            cloud_config::read(body, reading);
        }
        "text/cloud-config" => cloud_config::read(body, reading),
        // These run by their file name, and need no header.
        "text/x-shellscript" | "text/x-cfninitdata" | "text/part-handler" => {}
        _ => reading.warning(Code::HeaderUnrecognized, "part-type", "is of a type that cloudbase-init skips"),
    }
}
