//! A payload as a Linux guest takes it: cloud-init's formats, or else Ignition or Talos.

use super::document::Completeness;
use super::flaws::{
    BadEncoding, BadHeader, BadShape, BadSyntax, Cut, Emptiness, Limit, Shape, Skip,
};
use super::header::{self, Header};
use super::multipart::{self, Parts};
use super::reader::Reader;
use super::unrecognized::note_unrecognized;
use super::{cloud_config, completeness, ignition, script, talos, template};
use crate::syntax::gzip::{self, UnpackError};
use crate::syntax::mime;
use crate::syntax::yaml::{Dialect, Node, Value};
use crate::text::starts_with_any_case;

/// How far cloud-init looks for `MIME-Version:`.
const MIME_WINDOW: usize = 4096;

pub fn read(bytes: &[u8], reader: &mut Reader) {
    match Header::of(bytes) {
        Some(Header::Json) if header::is_ignition(bytes) => ignition::read(bytes, reader),
        Some(Header::Gzip) => read_gzip(bytes, reader, read_unpacked),
        None if talos::is_talos(bytes) => talos::read(bytes, reader),
        header => read_message(bytes, header, reader),
    }
}

fn read_gzip(bytes: &[u8], reader: &mut Reader, read_inner: fn(&[u8], &mut Reader)) {
    match gzip::unpack(bytes, &mut reader.budget) {
        Ok(inner) if header::blank(&inner).is_some() => {
            reader.document.emptiness = Some(Emptiness::InGzip)
        }
        Ok(inner) => {
            reader.prove(Completeness::Proved);
            read_inner(&inner, reader);
        }
        Err(UnpackError::Cut) => reader.document.cuts.push(Cut::Gzip),
        Err(UnpackError::Corrupt) => reader.document.bad_encodings.push(BadEncoding::GzipCorrupt),
        Err(UnpackError::TooLarge) => reader.stop_at(Limit::Size("unpacked gzip")),
    }
}

fn read_unpacked(bytes: &[u8], reader: &mut Reader) {
    let bad_encodings = &mut reader.document.bad_encodings;
    match Header::of(bytes) {
        Some(Header::Gzip) => bad_encodings.push(BadEncoding::GzipTwice),
        Some(Header::Json) if header::is_ignition(bytes) => {
            bad_encodings.push(BadEncoding::GzipIgnition)
        }
        header => read_message(bytes, header, reader),
    }
}

/// cloud-init first asks whether the bytes are mail.
fn read_message(bytes: &[u8], header: Option<Header>, reader: &mut Reader) {
    let mentions_mime = mentions_mime_version(bytes);
    if mentions_mime && mime::begins_with_headers(bytes) {
        return multipart::read(bytes, reader, read_mime_part);
    }
    if header == Some(Header::Mime) {
        reader.document.bad_header = Some(BadHeader::NoMimeVersion);
        return;
    }
    if mentions_mime && !bytes.is_ascii() {
        // In mail, Latin-1 letters become bytes that YAML refuses. Other characters become escapes.
        let has_latin_1 = bytes.iter().any(|byte| matches!(byte, 0xC2 | 0xC3));
        let breaks_yaml = has_latin_1 && header == Some(Header::CloudConfig);
        reader
            .document
            .bad_encodings
            .push(BadEncoding::ReadAsMail { breaks_yaml });
    }
    if !completeness::is_cut(bytes, reader) {
        read_with_header(bytes, header, reader);
    }
}

fn mentions_mime_version(bytes: &[u8]) -> bool {
    const NAME: &str = "mime-version";
    let window = &bytes[..bytes.len().min(MIME_WINDOW)];
    let mut starts =
        memchr::memchr_iter(b':', window).filter_map(|colon| colon.checked_sub(NAME.len()));
    starts.any(|start| starts_with_any_case(&window[start..], NAME))
}

fn read_by_header(bytes: &[u8], reader: &mut Reader) {
    read_with_header(bytes, Header::of(bytes), reader);
}

fn read_with_header(bytes: &[u8], header: Option<Header>, reader: &mut Reader) {
    match header {
        Some(Header::Jinja) => read_template(bytes, reader),
        Some(Header::CloudConfig) => cloud_config::read(bytes, reader),
        Some(Header::Shebang | Header::Boothook) => script::read_executable(bytes, reader),
        Some(Header::PartHandler) => _ = script::read(bytes, reader),
        Some(Header::Include) => read_include(bytes, reader),
        Some(Header::Archive) => read_archive(bytes, reader),
        Some(Header::JsonPatch) => read_json_patch(bytes, reader),
        _ => {
            note_unrecognized(bytes, reader);
            if reader.is_in_part() {
                reader.document.skip = Some(Skip::NoHeader);
            }
        }
    }
}

fn read_template(bytes: &[u8], reader: &mut Reader) {
    if header::template_engine(bytes).as_deref() != Some("jinja") {
        return note_unrecognized(bytes, reader);
    }
    if let Some(text) = reader.text(bytes) {
        template::read(text, reader, read_rendered);
    }
}

fn read_rendered(bytes: &[u8], reader: &mut Reader) {
    match Header::of(bytes) {
        Some(Header::CloudConfig) => cloud_config::read(bytes, reader),
        Some(Header::JsonPatch) => read_json_patch(bytes, reader),
        Some(Header::Shebang | Header::Boothook) => script::read_executable(bytes, reader),
        _ => reader.document.bad_header = Some(BadHeader::OnlyJinja),
    }
}

const MAX_LOCAL_INCLUDES: usize = 4;

fn read_include(bytes: &[u8], reader: &mut Reader) {
    let mut has_source = false;
    for (line, number) in String::from_utf8_lossy(bytes).lines().zip(1..) {
        let source = line
            .trim()
            .trim_start_matches("#include-once")
            .trim_start_matches("#include")
            .trim();
        if source.is_empty() || source.starts_with('#') {
            continue;
        }
        if !source.contains("://") && !source.starts_with('/') {
            return reader.document.bad_shapes.push(BadShape {
                kind: Shape::IncludeNotUrl,
                line: Some(number),
            });
        }
        has_source = true;
        let path = source.trim_start_matches("file://");
        if path.starts_with('/') && reader.document.local_includes.len() < MAX_LOCAL_INCLUDES {
            reader.document.local_includes.push(path.to_owned());
        }
    }
    if !has_source {
        reader.document.emptiness = Some(Emptiness::Include);
    }
}

fn read_json_patch(bytes: &[u8], reader: &mut Reader) {
    let body = bytes
        .trim_ascii_start()
        .get("#cloud-config-jsonp".len()..)
        .unwrap_or_default();
    match serde_json::from_slice::<serde::de::IgnoredAny>(body) {
        Ok(_) => reader.prove(Completeness::Proved),
        Err(_) if body.trim_ascii().is_empty() => {
            reader.document.emptiness = Some(Emptiness::AfterHeader)
        }
        Err(error) if error.is_eof() => reader.document.cuts.push(Cut::JsonPatch),
        Err(_) => reader.document.bad_syntax = Some(BadSyntax::JsonPatch),
    }
}

fn read_archive(bytes: &[u8], reader: &mut Reader) {
    let Some(yaml) = cloud_config::load(bytes, Dialect::PyYaml, reader) else {
        return;
    };
    let root = yaml
        .documents()
        .next()
        .filter(|root| !matches!(root.value(), Value::Null));
    let Some(root) = root else {
        reader.document.emptiness = Some(Emptiness::AfterHeader);
        return;
    };
    if !matches!(root.value(), Value::List(_)) {
        return reader.note_shape(Shape::ArchiveNotAList, Some(root));
    }
    let mut parts = Parts::default();
    for (entry, number) in root.items().zip(1..) {
        if !reader.spend(2 * entry.cost_of_reading(), "archive") {
            break;
        }
        let Some(content) = entry.text().or_else(|| entry.get("content")?.text()) else {
            continue;
        };
        let content = content.as_bytes();
        let content_type = entry.get("type").and_then(Node::text);
        let read = |reader: &mut Reader| read_archive_entry(content_type, content, reader);
        if !parts.read(
            format!("entry {number}"),
            content_type.unwrap_or_default(),
            content,
            reader,
            read,
        ) {
            break;
        }
    }
    parts.finish(reader);
}

fn read_archive_entry(content_type: Option<&str>, content: &[u8], reader: &mut Reader) {
    match (content_type, Header::of(content)) {
        (Some(content_type), _) => read_typed(content_type, content, reader),
        (None, None | Some(Header::Json)) => cloud_config::read(content, reader),
        (None, header) => read_with_header(content, header, reader),
    }
}

fn read_mime_part(content_type: &str, body: &[u8], reader: &mut Reader) {
    let is_compressed = content_type.starts_with("application/")
        && ["gzip", "gunzip", "compress"]
            .iter()
            .any(|name| content_type.contains(name));
    match content_type {
        "text/plain" | "text/x-not-multipart" => read_by_header(body, reader),
        "text/x-shellscript"
            if header::has_known_header(body) && Header::of(body) != Some(Header::Mime) =>
        {
            read_by_header(body, reader);
        }
        _ if is_compressed => read_gzip(body, reader, read_by_header),
        _ => read_typed(content_type, body, reader),
    }
}

/// A declared type needs no header.
fn read_typed(content_type: &str, body: &[u8], reader: &mut Reader) {
    match content_type {
        "text/cloud-config" => cloud_config::read(body, reader),
        "text/cloud-config-archive" => read_archive(body, reader),
        "text/jinja2" if header::template_engine(body).is_some() => read_template(body, reader),
        "text/jinja2" => reader.document.skip = Some(Skip::NoJinjaHeader),
        "text/x-include-url" | "text/x-include-once-url" => read_include(body, reader),
        "text/cloud-boothook" => script::read_executable(body, reader),
        _ if content_type.starts_with("text/x-shellscript") => {
            script::read_executable(body, reader)
        }
        "text/cloud-config-jsonp" | "text/part-handler" | "text/upstart-job" => {}
        _ => reader.document.skip = Some(Skip::UnknownType),
    }
}
