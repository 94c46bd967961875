//! The entries of `write_files`, and whether their bodies decode.

use std::borrow::Cow;

use super::cloud_config::{doubtful, invalid};
use super::node::File;
use super::python::decode_base64_as_python;
use super::reading::{Reading, shown_path};
use super::{Guest, gzip};
use crate::finding::{Code, Field, Finding};
use crate::judge::yaml::{Node, Value};

const MAX_FILES: usize = 2_000;

/// Gives the files that have a path, each with its body if that is at hand.
pub fn read<'a>(files: Node<'a>, reading: &mut Reading) -> Vec<File<'a>> {
    let is_linux = reading.guest == Guest::Linux;
    let mut entries = Vec::new();
    match files.value() {
        Value::List(entries) if entries.len() > MAX_FILES => reading.unverified("it writes too many files"),
        Value::List(_) => entries.extend(files.items()),
        Value::Map(_) if !is_linux => entries.push(files),
        Value::Map(pairs) if !pairs.is_empty() => {
            reading.add(invalid("files-not-a-list", "writes no file, because write_files is not a list", files));
        }
        _ => reading.add(doubtful("no-files", "has a write_files that lists no files", files)),
    }
    let mut written = Vec::new();
    for file in entries {
        // Aliases can repeat one large entry, and each lookup in it takes time.
        if !reading.spend(file.cost_of_reading(), "its files are too large to read") {
            break;
        }
        let body = read_file(file, reading)
            .filter(|_| file.get("append").is_none_or(|it| matches!(it.value(), Value::Bool(false))));
        let content = file.get("content");
        let is_verbatim = matches!(body, Some(Cow::Borrowed(_))) && content.is_some_and(Node::is_literal_block);
        let path = file.get("path").and_then(Node::text);
        written.extend(path.map(|path| File { path, body, line: content.map(Node::line), is_verbatim }));
    }
    written
}

/// Gives its body, if that is text.
fn read_file<'a>(file: Node<'a>, reading: &mut Reading) -> Option<Cow<'a, str>> {
    body_of(file, reading).unwrap_or_else(|finding| {
        reading.add(*finding);
        None
    })
}

fn body_of<'a>(file: Node<'a>, reading: &mut Reading) -> Result<Option<Cow<'a, str>>, Box<Finding>> {
    if !file.is_map() {
        return Err(Box::new(match reading.guest {
            Guest::Linux => {
                invalid("file-not-a-map", "writes no file, because an entry of write_files is not a map", file)
            }
            _ => doubtful("file-not-a-map", "has an entry of write_files that is not a map", file),
        }));
    }
    let Some(path) = file.get("path").and_then(Node::text).map(shown_path) else {
        return Err(Box::new(doubtful(
            "no-path",
            "has an entry of write_files without a path, which is skipped",
            file,
        )));
    };
    // With a source, the content is only a fallback.
    let (Some(content), None) = (file.get("content"), file.get("source")) else { return Ok(None) };
    let (body, is_binary) = match content.value() {
        Value::Text(text) => (text.as_ref(), false),
        Value::Binary(text) => (text.as_ref(), true),
        Value::Null => ("", false),
        Value::Other => return Ok(None),
        _ => {
            return Err(Box::new(doubtful(
                "content-type",
                format!("gives file {path} content that is not text"),
                content,
            )));
        }
    };
    if body.trim_ascii().is_empty() {
        return Err(Box::new(
            Finding::warning(Code::FileEmpty, "empty-file", format!("writes file {path} with no content"))
                .at_line(content.line())
                .at(Field::Named(path.to_owned())),
        ));
    }
    let encoding = file.get("encoding").and_then(Node::text).unwrap_or_default().trim().to_ascii_lowercase();
    let (is_base64, is_gzip) = match encoding.as_str() {
        "" | "text/plain" => return Ok((!is_binary).then_some(Cow::Borrowed(body))),
        "b64" | "base64" => (true, false),
        "gz" | "gzip" => (false, true),
        "gz+b64" | "gz+base64" | "gzip+b64" | "gzip+base64" => (true, true),
        _ => {
            return Err(Box::new(doubtful(
                "unknown-encoding",
                format!("gives file {path} an unknown encoding, so it is written undecoded"),
                file,
            )));
        }
    };
    // Part of this body comes from the VM.
    if body.contains(crate::judge::jinja::STAND_IN) {
        return Ok(None);
    }
    let mut bytes = if is_binary {
        decode_base64_as_python(body.as_bytes())
    } else {
        (!is_base64 || body.is_ascii() || reading.guest != Guest::Linux).then(|| body.as_bytes().to_vec())
    };
    if is_base64 {
        bytes = bytes.and_then(|bytes| decode_base64_as_python(&bytes));
    }
    let unpack = |bytes: Vec<u8>| {
        let mut unpacked = Vec::new();
        if is_gzip {
            gzip::unpack_into(&bytes, &mut reading.budget, &mut unpacked).map(|()| unpacked)
        } else {
            Ok(bytes)
        }
    };
    let fault = match bytes.map(unpack) {
        None => "is cut or is not base64",
        Some(Err(gzip::Fault::Cut)) => "is gzip that ends early",
        Some(Err(gzip::Fault::Corrupt)) => "is not valid gzip",
        Some(Err(gzip::Fault::TooLarge)) => {
            reading.unverified("its files are too large to decode");
            return Ok(None);
        }
        Some(Ok(bytes)) => return Ok(String::from_utf8(bytes).ok().map(Cow::Owned)),
    };
    let outcome = if reading.guest == Guest::Linux { ", so neither it nor any later file is written" } else { "" };
    let message = format!("has a file {path} whose body {fault}{outcome}");
    let finding = Finding::error(Code::FileCorrupt, "file-body", message).at_line(content.line());
    Err(Box::new(finding.at(Field::Named(path.to_owned()))))
}
