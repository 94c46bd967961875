//! Tells a manifest from a raw payload, and picks its reader.

use super::entry::Entry;
use super::{from_json, from_yaml};
use crate::payload::{Header, has_known_header, is_talos};
use crate::text::decode_saved;

pub enum Content {
    Objects,
    RawPayload,
}

/// The error says what is wrong with a file that is meant as a manifest, and quotes none of it.
/// It may come after some of the objects have been taken.
pub fn read(bytes: &[u8], take: &mut dyn FnMut(Entry)) -> Result<Content, String> {
    let text = decode_saved(bytes);
    let is_json = text.trim_start().starts_with(['{', '[']);
    let has_payload_header = match Header::of(text.as_bytes()).or(Header::of(bytes)) {
        Some(Header::Json) => false,
        _ => has_known_header(bytes) || is_talos(text.as_bytes()),
    };
    if has_payload_header || text.trim().is_empty() {
        return Ok(Content::RawPayload);
    }
    if text.contains("a\0p\0i\0V\0e\0r\0s\0i\0o\0n") {
        return Err("the manifest holds NUL bytes, as UTF-16 with no byte-order mark does; save it as UTF-8".to_owned());
    }
    if text.contains("\x1b[")
        && mentions_objects(&anstream::adapter::strip_str(&text).to_string(), is_json)
    {
        return Err(
            "the manifest holds a terminal's colour codes; save it again without them".to_owned(),
        );
    }
    if !mentions_objects(&text, is_json) {
        let holds_nothing = text
            .lines()
            .all(|line| matches!(line.trim(), "" | "---" | "..." | "[]") || line.starts_with("# "));
        let misplaces_header = text.contains("cloud-config");
        return Ok(if holds_nothing && !misplaces_header {
            Content::Objects
        } else {
            Content::RawPayload
        });
    }
    match is_json.then(|| from_json::check_syntax(&text)) {
        Some(Ok(())) => from_json::read(&text, take)?,
        // YAML's flow style also begins with a brace.
        Some(Err(cause)) => from_yaml::read(&text, take).map_err(|_| cause)?,
        None => from_yaml::read(&text, take)?,
    }
    Ok(Content::Objects)
}

/// Decided by the text alone, so that a broken manifest is still known as one.
fn mentions_objects(text: &str, is_json: bool) -> bool {
    if is_json {
        return ["\"apiVersion\"", "\"kind\"", "apiVersion:"]
            .iter()
            .any(|key| text.contains(key));
    }
    text.split(['\n', '\r']).any(|line| {
        let key = line.trim_start_matches([' ', '-', '{', '"', '\'', '\u{FEFF}']);
        key.starts_with("apiVersion") || line.starts_with("kind:")
    })
}
