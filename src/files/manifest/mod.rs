//! Tells a manifest from a raw payload, and reads its objects one at a time. No I/O.

mod from_json;
mod from_yaml;
mod openshift;

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::cluster::Object;
use crate::judge::yaml::Node;
use crate::judge::{self, Header};
use crate::model::{Template, kind};
use crate::text::decode_saved;

/// Several times as many as fit in the largest object that an API server stores.
const MAX_VALUES: usize = 500_000;
const TOO_MANY_VALUES: &str = "more than 500,000 values, the limit for one object";
const MAX_LIST_DEPTH: usize = 16;

pub struct Entry {
    pub object: Object,
    pub line: usize,
    /// For an object with a config or with patches: the line of each field, such as `spec.files[0].content`.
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
        _ => judge::has_known_header(bytes) || judge::is_talos(text.as_bytes()),
    };
    if has_payload_header || text.trim().is_empty() {
        return Ok(Content::RawPayload);
    }
    if text.contains("a\0p\0i\0V\0e\0r\0s\0i\0o\0n") {
        return Err("the manifest holds NUL bytes, as UTF-16 with no byte-order mark does; save it as UTF-8".to_owned());
    }
    if text.contains("\x1b[") && mentions_objects(&anstream::adapter::strip_str(&text).to_string(), is_json) {
        return Err("the manifest holds a terminal's colour codes; save it again without them".to_owned());
    }
    if !mentions_objects(&text, is_json) {
        let holds_nothing =
            text.lines().all(|line| matches!(line.trim(), "" | "---" | "..." | "[]") || line.starts_with("# "));
        let misplaces_header = text.contains("cloud-config");
        return Ok(if holds_nothing && !misplaces_header { Content::Objects } else { Content::RawPayload });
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
        return ["\"apiVersion\"", "\"kind\"", "apiVersion:"].iter().any(|key| text.contains(key));
    }
    text.split(['\n', '\r']).any(|line| {
        let key = line.trim_start_matches([' ', '-', '{', '"', '\'', '\u{FEFF}']);
        key.starts_with("apiVersion") || line.starts_with("kind:")
    })
}

struct Place<'a> {
    node: Option<Node<'a>>,
    /// Lines of the file before the text that `node` was parsed from.
    offset: usize,
    line: usize,
}

/// The apiVersion and kind that a typed list, such as a SecretList, gives its items.
type ItemType<'a> = Option<(&'a str, &'a str)>;

fn item_type<'a>(api_version: &'a str, list_kind: &'a str) -> ItemType<'a> {
    list_kind.strip_suffix("List").filter(|kind| !kind.is_empty()).map(|kind| (api_version, kind))
}

fn not_an_object(line: usize) -> String {
    format!("line {line}: a document is not a Kubernetes object")
}

fn has_config(kind: &str) -> bool {
    Template::layout_of(kind).is_some() || kind == kind::CLUSTER_CLASS.name
}

/// Most of a repository's objects are of no interest, and are not worth converting.
fn may_matter(api_version: &str, kind: &str) -> bool {
    let groups = [kind::CAPI, kind::OPENSHIFT, kind::SERVICE_OPERATOR, kind::RECORD.group];
    [api_version, kind].contains(&"")
        || ["Secret", "Event", "Template"].contains(&kind)
        || groups.iter().any(|group| kind::group_of(api_version).ends_with(group))
}

/// Hands over the object, or those within it if it is an OpenShift Template.
fn hand_over(mut value: Value, place: Place, list: ItemType, take: &mut dyn FnMut(Entry)) -> Result<(), String> {
    let is_openshift_s = ["v1", "template.openshift.io/v1"].iter().any(|version| value["apiVersion"] == *version);
    if value["kind"] != "Template" || !is_openshift_s {
        return entry(value, place, list).map(take);
    }
    let mut nodes = place.node.and_then(|node| node.get("objects")).into_iter().flat_map(Node::items);
    for object in openshift::objects_of(&mut value) {
        let node = nodes.next();
        let line = node.map_or(place.line, |node| node.line() + place.offset);
        take(entry(object, Place { node, line, ..place }, None)?);
    }
    Ok(())
}

fn entry(value: Value, place: Place, list: ItemType) -> Result<Entry, String> {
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
    if has_config(&object.kind)
        && let Some(spec) = place.node.and_then(|node| node.get("spec"))
    {
        note_lines(spec, "spec".to_owned(), place.offset, &mut field_lines);
    }
    Ok(Entry { object, line, field_lines })
}

fn note_lines(node: Node, path: String, offset: usize, lines: &mut HashMap<String, FieldLines>) {
    // No field that a finding names is longer, and aliases may nest without end.
    if path.len() > 200 || lines.len() > 20_000 {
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
