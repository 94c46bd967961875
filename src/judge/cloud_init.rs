//! A payload as a Linux guest takes it: cloud-init's formats, or else Ignition or Talos.

use super::header::{self, Header};
use super::node::{self, Commands, Interpreter, Setup};
use super::parts::Parts;
use super::reading::Reading;
use super::{Completeness, cloud_config, completeness, gzip, ignition, multipart, talos, template};
use crate::finding::{Code, Finding};
use crate::judge::yaml::{Dialect, Value};
use crate::text::starts_with_any_case;

/// How far cloud-init looks for `MIME-Version:`.
const MIME_WINDOW: usize = 4096;

const TYPE_REMEDY: &str = "Give it a type such as text/cloud-config or text/x-shellscript.";

pub fn read(bytes: &[u8], reading: &mut Reading) {
    match Header::of(bytes) {
        Some(Header::Json) if ignition::is_ignition(bytes) => ignition::read(bytes, reading),
        Some(Header::Gzip) => read_gzip(bytes, reading, read_unpacked),
        None if talos::is_talos(bytes) => talos::read(bytes, reading),
        _ => read_message(bytes, reading),
    }
}

pub fn read_gzip(bytes: &[u8], reading: &mut Reading, read_inner: fn(&[u8], &mut Reading)) {
    match gzip::unpack(bytes, &mut reading.budget) {
        Ok(inner) => {
            reading.prove(Completeness::Proved);
            match super::entry::blank(&inner) {
                Some(_) => reading.error(Code::Empty, "gzip-empty", "is gzip that is empty inside"),
                None => read_inner(&inner, reading),
            }
        }
        Err(gzip::Fault::Cut) => {
            reading.error(Code::Truncated, "gzip-cut", "is gzip that ends early, so none of it is read")
        }
        Err(gzip::Fault::Corrupt) => {
            reading.error(Code::EncodingInvalid, "gzip-corrupt", "is gzip that does not unpack")
        }
        Err(gzip::Fault::TooLarge) => reading.unverified("it unpacks to more than 1 MiB"),
    }
}

fn read_unpacked(bytes: &[u8], reading: &mut Reading) {
    match Header::of(bytes) {
        Some(Header::Gzip) => {
            reading.error(Code::EncodingInvalid, "gzip-twice", "is compressed twice, and cloud-init unpacks it once")
        }
        Some(Header::Json) if ignition::is_ignition(bytes) => {
            reading.error(
                Code::EncodingInvalid,
                "gzip-ignition",
                "is a compressed Ignition config, which Ignition does not unpack on Azure",
            );
        }
        _ => read_message(bytes, reading),
    }
}

fn read_message(bytes: &[u8], reading: &mut Reading) {
    let window = &bytes[..bytes.len().min(MIME_WINDOW)];
    let mentions_mime = memchr::memchr_iter(b':', window)
        .any(|colon| colon.checked_sub(12).is_some_and(|start| starts_with_any_case(&window[start..], "mime-version")));
    if mentions_mime && multipart::begins_with_headers(bytes) {
        return multipart::read(bytes, reading, read_mime_part);
    }
    if Header::of(bytes) == Some(Header::Mime) {
        let message =
            "is MIME that cloud-init misses, since it needs MIME-Version among headers that begin at the first byte";
        return reading.error(Code::HeaderUnrecognized, "mime-version-missing", message);
    }
    if mentions_mime && !bytes.is_ascii() {
        report_misread_as_mime(bytes, reading);
    }
    if !completeness::is_cut(bytes, reading) {
        read_by_header(bytes, reading);
    }
}

/// Read as mail, Latin-1 letters become bytes that YAML refuses, and other characters become escapes.
fn report_misread_as_mime(bytes: &[u8], reading: &mut Reading) {
    let has_latin_1 = bytes.iter().any(|byte| matches!(byte, 0xC2 | 0xC3));
    let is_plain_cloud_config = Header::of(bytes) == Some(Header::CloudConfig);
    let message =
        "mentions MIME-Version in its first 4,096 bytes, so cloud-init reads it as mail and garbles its non-ASCII text";
    let report = if has_latin_1 && is_plain_cloud_config { Finding::error } else { Finding::warning };
    reading.add(
        report(Code::EncodingInvalid, "misread-as-mime", message)
            .with_remedy("Encode the content of the file that mentions it, and set `encoding: base64`."),
    );
}

fn read_by_header(bytes: &[u8], reading: &mut Reading) {
    match Header::of(bytes) {
        Some(Header::Jinja) => read_template(bytes, reading),
        Some(Header::CloudConfig) => cloud_config::read(bytes, reading),
        Some(Header::Shebang | Header::Boothook) => read_executable(bytes, reading),
        Some(Header::PartHandler) => read_script(bytes, reading),
        Some(Header::Include) => read_include(bytes, reading),
        Some(Header::Archive) => read_archive(bytes, reading),
        Some(Header::JsonPatch) => read_json_patch(bytes, reading),
        _ => {
            header::report_unrecognized(bytes, reading);
            if !reading.is_outermost() {
                reading.skip(
                    "no-header",
                    "cloud-init skips, because neither its type nor a header says what it is",
                    TYPE_REMEDY,
                );
            }
        }
    }
}

fn read_template(bytes: &[u8], reading: &mut Reading) {
    if header::template_engine(bytes).as_deref() != Some("jinja") {
        return header::report_unrecognized(bytes, reading);
    }
    let Some(text) = reading.text(bytes) else { return };
    template::read(text, reading, |rendered, reading| match Header::of(rendered) {
        Some(Header::CloudConfig) => cloud_config::read(rendered, reading),
        Some(Header::JsonPatch) => read_json_patch(rendered, reading),
        Some(Header::Shebang | Header::Boothook) => read_executable(rendered, reading),
        _ => reading.error(
            Code::HeaderUnrecognized,
            "jinja-only",
            "has no #cloud-config or #! line after its jinja header, so cloud-init does not run it",
        ),
    });
}

/// A script or a boothook, which cloud-init hands straight to the kernel.
fn read_executable(bytes: &[u8], reading: &mut Reading) {
    let findings = reading.findings_of(|reading| read_script(bytes, reading));
    let (true, Ok(text)) = (findings.is_empty(), std::str::from_utf8(bytes)) else {
        return findings.into_iter().for_each(|finding| reading.add(finding));
    };
    let is_dos = header::first_line(bytes).ends_with(b"\r");
    let text = if is_dos { text.replace("\r\n", "\n") } else { text.to_owned() };
    let script = text.strip_prefix("#cloud-boothook").map_or(text.as_str(), str::trim_start);
    if !script.trim_start().starts_with("#!") {
        let message = "is a script or a boothook with no #! line, which cloud-init cannot start";
        return reading.skip("no-shebang", message, "Begin the script with a line such as #!/bin/sh.");
    }
    let commands = Commands { interpreter: Interpreter::of_script(script), text, ..Commands::default() };
    node::follow(&Setup { commands, ..Setup::default() }, reading);
}

pub fn read_script(bytes: &[u8], reading: &mut Reading) {
    // An interpreter that is not a shell may do all the work itself.
    let first_line = header::first_line(bytes.trim_ascii_start()).trim_ascii_end();
    let needs_commands = !first_line.starts_with(b"#!") || first_line.ends_with(b"sh") || first_line == b"#!";
    if needs_commands && header::has_only_comments(bytes) {
        reading.error(Code::Empty, "script-empty", "is a script with no commands");
    } else if Header::of(bytes) == Some(Header::Shebang) && !bytes.starts_with(b"#!") {
        reading.warning(
            Code::HeaderUnrecognized,
            "indented-shebang",
            "has white space before #!, so the script may not start",
        );
    } else if std::str::from_utf8(bytes).is_err() {
        reading.warning(
            Code::EncodingInvalid,
            "script-not-utf8",
            "is a script that is not UTF-8, which cloud-init may not write out",
        );
    }
}

fn read_include(bytes: &[u8], reading: &mut Reading) {
    let text = String::from_utf8_lossy(bytes);
    let mut sources =
        text.lines().map(|line| line.trim().trim_start_matches("#include-once").trim_start_matches("#include").trim());
    let is_source = |line: &&str| !line.is_empty() && !line.starts_with('#');
    if !sources.clone().any(|line| is_source(&line)) {
        reading.error(Code::Empty, "include-empty", "is an #include that lists nothing");
    } else if let Some(index) =
        sources.position(|line| is_source(&line) && !line.contains("://") && !line.starts_with('/'))
    {
        reading.add(
            Finding::warning(Code::ConfigInvalid, "include-not-url", "includes something that is not a URL")
                .at_line(index + 1),
        );
    }
}

fn read_json_patch(bytes: &[u8], reading: &mut Reading) {
    let body = bytes.trim_ascii_start().get("#cloud-config-jsonp".len()..).unwrap_or_default();
    match serde_json::from_slice::<serde::de::IgnoredAny>(body) {
        Ok(_) => reading.prove(Completeness::Proved),
        Err(_) if body.trim_ascii().is_empty() => {
            reading.error(Code::Empty, "header-only", "is empty after its header")
        }
        Err(error) if error.is_eof() => {
            reading.error(Code::Truncated, "json-patch-cut", "is a JSON patch that never closes")
        }
        // Python also takes NaN and Infinity.
        Err(_) => reading.warning(Code::SyntaxInvalid, "json-patch-syntax", "is a JSON patch that is not valid JSON"),
    }
}

fn read_archive(bytes: &[u8], reading: &mut Reading) {
    cloud_config::load(bytes, Dialect::PyYaml, reading, |documents, reading| {
        let Some(&root) = documents.first().filter(|root| !matches!(root.value(), Value::Null)) else {
            return reading.error(Code::Empty, "header-only", "is empty after its header");
        };
        if !matches!(root.value(), Value::List(_)) {
            return reading.add(cloud_config::invalid("archive-not-a-list", "is an archive that is not a list", root));
        }
        let mut parts = Parts::default();
        for (index, entry) in root.items().enumerate() {
            if index == multipart::MAX_PARTS || !reading.spend(2 * entry.cost_of_reading(), "its archive is too large")
            {
                return parts.abandon(reading);
            }
            let Some(content) = entry.text().or_else(|| entry.get("content")?.text()).map(str::as_bytes) else {
                continue;
            };
            let kind = entry.get("type").and_then(|kind| kind.text());
            parts.read(&format!("an entry ({})", index + 1), kind.unwrap_or_default(), content, reading, |reading| {
                match kind {
                    Some(kind) => read_typed(kind, content, reading),
                    None if Header::of(content).is_some_and(|header| header != Header::Json) => {
                        read_by_header(content, reading)
                    }
                    None => cloud_config::read(content, reading),
                }
            });
        }
        parts.finish(reading);
    });
}

fn read_mime_part(content_type: &str, body: &[u8], reading: &mut Reading) {
    let is_application = content_type.starts_with("application/");
    match content_type {
        "text/plain" | "text/x-not-multipart" => read_by_header(body, reading),
        "text/x-shellscript" if header::has_known_header(body) && Header::of(body) != Some(Header::Mime) => {
            read_by_header(body, reading);
        }
        _ if is_application && ["gzip", "gunzip", "compress"].iter().any(|name| content_type.contains(name)) => {
            read_gzip(body, reading, read_by_header);
        }
        _ => read_typed(content_type, body, reading),
    }
}

/// A declared type needs no header.
fn read_typed(content_type: &str, body: &[u8], reading: &mut Reading) {
    match content_type {
        "text/cloud-config" => cloud_config::read(body, reading),
        "text/cloud-config-archive" => read_archive(body, reading),
        "text/jinja2" if header::template_engine(body).is_some() => read_template(body, reading),
        "text/x-include-url" | "text/x-include-once-url" => read_include(body, reading),
        _ if content_type.starts_with("text/x-shellscript") || content_type == "text/cloud-boothook" => {
            read_executable(body, reading);
        }
        "text/jinja2" => reading.skip(
            "no-jinja-header",
            "cloud-init skips, because it lacks a template's first line",
            "Begin it with the line `## template: jinja`.",
        ),
        "text/cloud-config-jsonp" | "text/part-handler" | "text/upstart-job" => {}
        _ => reading.skip("unknown-type", "cloud-init skips, because it does not know its type", TYPE_REMEDY),
    }
}
