//! The entries of a cloud-config's `write_files`, with their bodies decoded.

use super::flaws::{BlankFile, CorruptBody, Damage, Limit, Shape};
use super::paths::shown_path;
use super::reader::Reader;
use super::setup::File;
use crate::syntax::python::decode_base64_as_python;
use crate::syntax::yaml::{Node, Value};
use crate::syntax::{STAND_IN, gzip};

const MAX_FILES: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Plain,
    Base64,
    Gzip,
    GzipInBase64,
}

pub fn read(list: Node, reader: &mut Reader) -> Vec<File> {
    let mut entries = Vec::new();
    match list.value() {
        Value::List(items) if items.len() > MAX_FILES => {
            reader.stop_at(Limit::Size("list of files"))
        }
        Value::List(_) => entries.extend(list.items()),
        // cloudbase-init takes one entry in place of a list.
        Value::Map(_) if !reader.is_linux() => entries.push(list),
        Value::Map(pairs) if !pairs.is_empty() => {
            reader.note_shape(Shape::FilesNotAList, Some(list))
        }
        _ => reader.note_shape(Shape::NoFiles, Some(list)),
    }
    let mut files = Vec::new();
    for entry in entries {
        // Aliases can repeat one large entry, and each lookup in it takes time.
        if !reader.spend(entry.cost_of_reading(), "list of files") {
            break;
        }
        files.extend(read_entry(entry, reader));
    }
    files
}

fn read_entry(entry: Node, reader: &mut Reader) -> Option<File> {
    if !entry.is_map() {
        reader.note_shape(
            Shape::FileNotAMap {
                loses_all: reader.is_linux(),
            },
            Some(entry),
        );
        return None;
    }
    let Some(path) = entry.get("path").and_then(Node::text) else {
        reader.note_shape(Shape::FileWithoutPath, Some(entry));
        return None;
    };
    let content = entry.get("content");
    // With a source, the content is only a fallback.
    let own_content = content.filter(|_| entry.get("source").is_none());
    let encoding = encoding_of(entry);
    let body = own_content.and_then(|content| read_body(entry, path, content, encoding, reader));
    let is_appended = entry
        .get("append")
        .is_some_and(|append| !matches!(append.value(), Value::Bool(false)));
    let body = body.filter(|_| !is_appended);
    Some(File {
        path: path.to_owned(),
        line: content.map(Node::line),
        is_verbatim: body.is_some()
            && encoding == Some(Encoding::Plain)
            && content.is_some_and(Node::is_literal_block),
        body,
    })
}

/// `None` for one that the guests do not know.
fn encoding_of(entry: Node) -> Option<Encoding> {
    let name = entry
        .get("encoding")
        .and_then(Node::text)
        .unwrap_or_default();
    match name.trim().to_ascii_lowercase().as_str() {
        "" | "text/plain" => Some(Encoding::Plain),
        "b64" | "base64" => Some(Encoding::Base64),
        "gz" | "gzip" => Some(Encoding::Gzip),
        "gz+b64" | "gz+base64" | "gzip+b64" | "gzip+base64" => Some(Encoding::GzipInBase64),
        _ => None,
    }
}

/// `None` unless the body is known, and is text.
fn read_body(
    entry: Node,
    path: &str,
    content: Node,
    encoding: Option<Encoding>,
    reader: &mut Reader,
) -> Option<String> {
    let shown = || shown_path(path).to_owned();
    let line = Some(content.line());
    let text = match content.value() {
        Value::Text(text) | Value::Binary(text) => text.as_ref(),
        Value::Null => "",
        Value::Other => return None,
        _ => {
            reader.note_shape(Shape::ContentNotText { path: shown() }, Some(content));
            return None;
        }
    };
    if text.trim_ascii().is_empty() {
        reader.document.blank_files.push(BlankFile {
            path: shown(),
            line,
        });
        return None;
    }
    let Some(encoding) = encoding else {
        reader.note_shape(Shape::UnknownEncoding { path: shown() }, Some(entry));
        return None;
    };
    let is_binary = matches!(content.value(), Value::Binary(_));
    if encoding == Encoding::Plain {
        return (!is_binary).then(|| text.to_owned());
    }
    // A part of this body comes from the VM.
    if text.contains(STAND_IN) {
        return None;
    }
    match decode(text, is_binary, encoding, reader) {
        Ok(bytes) => return String::from_utf8(bytes).ok(),
        Err(Some(damage)) => {
            reader.document.corrupt_bodies.push(CorruptBody {
                name: format!("file {}", shown()),
                damage,
                line,
            });
        }
        Err(None) => reader.stop_at(Limit::Size("unpacked gzip")),
    }
    None
}

/// The error is `None` if the body is only beyond our limits.
fn decode(
    text: &str,
    is_binary: bool,
    encoding: Encoding,
    reader: &mut Reader,
) -> Result<Vec<u8>, Option<Damage>> {
    let from_base64 = |bytes: &[u8]| decode_base64_as_python(bytes).ok_or(Some(Damage::Base64));
    // YAML's `!!binary` is a layer of base64 of its own.
    let mut bytes = if is_binary {
        from_base64(text.as_bytes())?
    } else {
        text.as_bytes().to_vec()
    };
    if encoding != Encoding::Gzip {
        // cloud-init hands Python a string, which must be ASCII. cloudbase-init hands it bytes.
        if reader.is_linux() && !is_binary && !text.is_ascii() {
            return Err(Some(Damage::Base64));
        }
        bytes = from_base64(&bytes)?;
    }
    if encoding == Encoding::Base64 {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    gzip::unpack_into(&bytes, &mut reader.budget, &mut unpacked).map_err(Damage::of_gzip)?;
    Ok(unpacked)
}
