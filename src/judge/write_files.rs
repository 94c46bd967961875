//! The entries of `write_files`, and whether their bodies decode.

use super::cloud_config::{doubtful, invalid};
use super::python::decode_base64_as_python;
use super::reading::{Reading, shown_path};
use super::{Guest, gzip};
use crate::finding::{Code, Field, Finding};
use crate::judge::yaml::{Node, Value};

const MAX_FILES: usize = 2_000;

pub fn read(files: Node, reading: &mut Reading) {
    let is_linux = reading.guest == Guest::Linux;
    match files.value() {
        Value::List(entries) if entries.len() > MAX_FILES => reading.unverified("it writes too many files"),
        Value::List(_) => {
            for file in files.items() {
                // Aliases can repeat one large entry, and each lookup in it takes time.
                if !reading.spend(file.cost_of_reading(), "its files are too large to read") {
                    return;
                }
                read_file(file, reading);
            }
        }
        Value::Map(_) if !is_linux => read_file(files, reading),
        Value::Map(pairs) if !pairs.is_empty() => {
            reading.add(invalid("files-not-a-list", "writes no file, because write_files is not a list", files));
        }
        _ => reading.add(doubtful("no-files", "has a write_files that lists no files", files)),
    }
}

fn read_file(file: Node, reading: &mut Reading) {
    if !file.is_map() {
        return reading.add(match reading.guest {
            Guest::Linux => {
                invalid("file-not-a-map", "writes no file, because an entry of write_files is not a map", file)
            }
            _ => doubtful("file-not-a-map", "has an entry of write_files that is not a map", file),
        });
    }
    let Some(path) = file.get("path").and_then(Node::text).map(shown_path) else {
        return reading.add(doubtful("no-path", "has an entry of write_files without a path, which is skipped", file));
    };
    // With a source, the content is only a fallback.
    let (Some(content), None) = (file.get("content"), file.get("source")) else { return };
    let (body, is_binary) = match content.value() {
        Value::Text(text) => (text.as_ref(), false),
        Value::Binary(text) => (text.as_ref(), true),
        Value::Null => ("", false),
        Value::Other => return,
        _ => {
            return reading.add(doubtful(
                "content-type",
                format!("gives file {path} content that is not text"),
                content,
            ));
        }
    };
    if body.trim_ascii().is_empty() {
        return reading.add(
            Finding::warning(Code::FileEmpty, "empty-file", format!("writes file {path} with no content"))
                .at_line(content.line())
                .at(Field::Named(path.to_owned())),
        );
    }
    let encoding = file.get("encoding").and_then(Node::text).unwrap_or_default().trim().to_ascii_lowercase();
    let (is_base64, is_gzip) = match encoding.as_str() {
        "" | "text/plain" => return,
        "b64" | "base64" => (true, false),
        "gz" | "gzip" => (false, true),
        "gz+b64" | "gz+base64" | "gzip+b64" | "gzip+base64" => (true, true),
        _ => {
            return reading.add(doubtful(
                "unknown-encoding",
                format!("gives file {path} an unknown encoding, so it is written undecoded"),
                file,
            ));
        }
    };
    // Part of this body comes from the VM.
    if body.contains(crate::judge::jinja::STAND_IN) {
        return;
    }
    let mut bytes = if is_binary {
        decode_base64_as_python(body.as_bytes())
    } else {
        (!is_base64 || body.is_ascii() || reading.guest != Guest::Linux).then(|| body.as_bytes().to_vec())
    };
    if is_base64 {
        bytes = bytes.and_then(|bytes| decode_base64_as_python(&bytes));
    }
    let fault = match bytes
        .map(|bytes| is_gzip.then(|| gzip::unpack_into(&bytes, &mut reading.budget, &mut std::io::sink())))
    {
        None => "is cut or is not base64",
        Some(Some(Err(gzip::Fault::Cut))) => "is gzip that ends early",
        Some(Some(Err(gzip::Fault::Corrupt))) => "is not valid gzip",
        Some(Some(Err(gzip::Fault::TooLarge))) => return reading.unverified("its files are too large to decode"),
        Some(_) => return,
    };
    let outcome = if reading.guest == Guest::Linux { ", so neither it nor any later file is written" } else { "" };
    let message = format!("has a file {path} whose body {fault}{outcome}");
    reading.add(
        Finding::error(Code::FileCorrupt, "file-body", message)
            .at_line(content.line())
            .at(Field::Named(path.to_owned())),
    );
}
