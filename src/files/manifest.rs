//! Tells a manifest from a raw payload, and reads its objects. No I/O.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::cluster::Object;
use crate::judge::yaml::{self, Dialect, Fault, Node};
use crate::judge::{self, Header};
use crate::text::{decode_saved, line_at};

const MAX_NODES: usize = 5_000_000;

pub struct Entry {
    pub object: Object,
    pub line: usize,
    /// For an object with a kubeadm config: the line of each field, such as `spec.files[0].content`.
    pub field_lines: HashMap<String, FieldLines>,
}

pub struct FieldLines {
    first: usize,
    is_literal_block: bool,
}

impl FieldLines {
    /// Only in a `|` block does each line of a value have its own line in the file.
    pub fn line_of(&self, value_line: Option<usize>) -> usize {
        self.first + if self.is_literal_block { value_line.map_or(0, |line| line - 1) } else { 0 }
    }
}

pub enum Content {
    Objects(Vec<Entry>),
    RawPayload,
}

/// The error says what is wrong with a file that is meant as a manifest, and quotes none of it.
pub fn read(bytes: &[u8]) -> Result<Content, String> {
    let text = decode_saved(bytes);
    let is_json = text.trim_start().starts_with(['{', '[']);
    let has_payload_header = match Header::of(text.as_bytes()).or(Header::of(bytes)) {
        Some(Header::Json) => false,
        _ => judge::has_known_header(bytes) || judge::is_talos(text.as_bytes()),
    };
    if has_payload_header || text.trim().is_empty() {
        return Ok(Content::RawPayload);
    }
    if text.contains('\0') && text.replace('\0', "").contains("apiVersion") {
        return Err("the manifest holds NUL bytes, as UTF-16 with no byte-order mark does; save it as UTF-8".to_owned());
    }
    if !mentions_objects(&text, is_json) {
        let holds_nothing =
            text.lines().all(|line| matches!(line.trim(), "" | "---" | "..." | "[]") || line.starts_with("# "));
        let misplaces_header = text.contains("cloud-config");
        return Ok(if holds_nothing && !misplaces_header { Content::Objects(Vec::new()) } else { Content::RawPayload });
    }
    let mut entries = Vec::new();
    match is_json.then(|| read_json(&text, &mut entries)) {
        Some(Ok(())) => {}
        // YAML's flow style also begins with a brace.
        Some(Err(cause)) => {
            entries.clear();
            read_yaml(&text, &mut entries).map_err(|_| cause)?;
        }
        None => read_yaml(&text, &mut entries)?,
    }
    Ok(Content::Objects(entries))
}

/// Decided by the text alone, so that a broken manifest is still known as one.
fn mentions_objects(text: &str, is_json: bool) -> bool {
    if is_json {
        return ["\"apiVersion\"", "\"kind\"", "apiVersion:"].iter().any(|key| text.contains(key));
    }
    text.split(['\n', '\r']).any(|line| {
        let key = line.trim_start_matches([' ', '-', '{', '"', '\'', '\u{FEFF}']);
        key.starts_with("apiVersion") || line.starts_with("kind:")
    })
}

fn read_json(text: &str, entries: &mut Vec<Entry>) -> Result<(), String> {
    let (mut stream, mut start, mut line) = (serde_json::Deserializer::from_str(text).into_iter::<Value>(), 0, 1);
    while let Some(value) = stream.next() {
        let value = value.map_err(|error| match error.is_eof() {
            true => "the JSON ends before it closes".to_owned(),
            false => format!("line {}, column {}: the JSON is not valid", error.line(), error.column()),
        })?;
        let source = &text[start..stream.byte_offset()];
        // JSON is YAML, whose parser knows lines. Only kubeadm configs are worth a second parse.
        let located = source.contains("\"Kubeadm").then(|| yaml::load(source, Dialect::Go, MAX_NODES).ok()).flatten();
        let node = located.as_ref().and_then(|stream| stream.documents().next());
        let first_line = line + line_at(source.as_bytes(), source.len() - source.trim_start().len()) - 1;
        add(value, Place { node, offset: line - 1, line: first_line }, None, entries)?;
        line += source.matches('\n').count();
        start = stream.byte_offset();
    }
    Ok(())
}

fn read_yaml(text: &str, entries: &mut Vec<Entry>) -> Result<(), String> {
    // Joining saved files leaves their byte-order marks at the starts of lines.
    let text = text.replace("\n\u{FEFF}", "\n");
    let stream = yaml::load(&text, Dialect::Go, MAX_NODES).map_err(|fault| match fault {
        Fault::Invalid { reason, line, .. } => format!("line {line}: the manifest is not valid YAML, because {reason}"),
        Fault::TooComplex => "the manifest's YAML nests too deeply or has too many nodes".to_owned(),
    })?;
    let mut budget = (1 << 20) + 20 * text.len();
    for document in stream.documents() {
        let line = document.line();
        if document.pairs().filter(|(key, _)| key.text() == Some("kind")).count() > 1 {
            return Err(format!("line {line}: one document has two kinds; put a line of --- between objects"));
        }
        let value = document
            .to_json(&mut budget)
            .ok_or(format!("line {line}: the YAML nests too deeply, or its aliases expand too far"))?;
        add(value, Place { node: Some(document), offset: 0, line }, None, entries)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Place<'a> {
    node: Option<Node<'a>>,
    /// Lines of the file before the text that `node` was parsed from.
    offset: usize,
    line: usize,
}

/// `list` is the apiVersion and kind that a typed list, such as a SecretList, gives its items.
fn add(mut value: Value, place: Place, list: Option<(&str, &str)>, entries: &mut Vec<Entry>) -> Result<(), String> {
    let line = place.line;
    let [api_version, kind] = ["apiVersion", "kind"].map(|key| value[key].as_str().unwrap_or_default().to_owned());
    let (items, nodes) = match &mut value {
        Value::Null => return Ok(()),
        Value::Array(items) => (items, place.node),
        Value::Object(fields) if kind.ends_with("List") && fields.contains_key("items") => match &mut fields["items"] {
            Value::Array(items) => (items, place.node.and_then(|node| node.get("items"))),
            _ => return Ok(()),
        },
        Value::Object(_) => return entry(value, place, list).map(|entry| entries.push(entry)),
        _ => return Err(format!("line {line}: a document is not a Kubernetes object")),
    };
    let item_type = kind.strip_suffix("List").filter(|kind| !kind.is_empty()).map(|kind| (api_version.as_str(), kind));
    let mut nodes = nodes.into_iter().flat_map(Node::items);
    items.drain(..).try_for_each(|item| {
        let node = nodes.next();
        add(
            item,
            Place { node, line: node.map_or(line, |node| node.line() + place.offset), ..place },
            item_type,
            entries,
        )
    })
}

fn entry(value: Value, place: Place, list: Option<(&str, &str)>) -> Result<Entry, String> {
    let line = place.line;
    let mut object = Object::deserialize(value)
        .map_err(|_| format!("line {line}: an object's kind, name, namespace or owners have the wrong type"))?;
    if object.kind.is_empty()
        && let Some((api_version, kind)) = list
    {
        (object.api_version, object.kind) = (api_version.to_owned(), kind.to_owned());
    }
    if object.kind.is_empty() || object.api_version.is_empty() {
        return Err(format!("line {line}: an object has no apiVersion or no kind"));
    }
    if object.namespace().is_empty() {
        object.metadata.namespace = Some("default".to_owned());
    }
    let mut field_lines = HashMap::new();
    if object.kind.starts_with("Kubeadm")
        && let Some(spec) = place.node.and_then(|node| node.get("spec"))
    {
        note_lines(spec, "spec".to_owned(), place.offset, &mut field_lines);
    }
    Ok(Entry { object, line, field_lines })
}

fn note_lines(node: Node, path: String, offset: usize, lines: &mut HashMap<String, FieldLines>) {
    // No field that a finding names is longer, and aliases may nest without end.
    if path.len() > 100 || lines.len() > 20_000 {
        return;
    }
    for (key, value) in node.pairs().filter_map(|(key, value)| Some((key.text()?, value))) {
        note_lines(value, format!("{path}.{key}"), offset, lines);
    }
    for (index, item) in node.items().enumerate() {
        note_lines(item, format!("{path}[{index}]"), offset, lines);
    }
    lines.insert(path, FieldLines { first: node.line() + offset, is_literal_block: node.is_literal_block() });
}
