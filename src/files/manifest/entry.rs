//! One object of a manifest, with the lines that it came from.
//! The JSON and the YAML reader both make these.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::openshift;
use crate::cluster::Object;
use crate::model::{Template, kind};
use crate::syntax::yaml::Node;

/// Several times as many as fit in the largest object that an API server stores.
pub const MAX_VALUES: usize = 500_000;
pub const TOO_MANY_VALUES: &str = "more than 500,000 values, the limit for one object";
pub const MAX_LIST_DEPTH: usize = 16;

pub struct Entry {
    pub object: Object,
    pub line: usize,
    /// For an object with a config or with patches:
    /// the line of each field, such as `spec.files[0].content`.
    pub field_lines: HashMap<String, FieldLines>,
}

pub struct FieldLines {
    first: usize,
    is_literal_block: bool,
}

impl FieldLines {
    /// Only in a `|` block does each line of a value have its own line in the file.
    pub fn line_of(&self, value_line: Option<usize>) -> usize {
        self.first
            + if self.is_literal_block {
                value_line.map_or(0, |line| line - 1)
            } else {
                0
            }
    }
}

pub struct Place<'a> {
    pub node: Option<Node<'a>>,
    /// Lines of the file before the text that `node` was parsed from.
    pub offset: usize,
    pub line: usize,
}

/// The apiVersion and kind that a typed list, such as a SecretList, gives its items.
pub type ItemType<'a> = Option<(&'a str, &'a str)>;

pub fn item_type<'a>(api_version: &'a str, list_kind: &'a str) -> ItemType<'a> {
    list_kind
        .strip_suffix("List")
        .filter(|kind| !kind.is_empty())
        .map(|kind| (api_version, kind))
}

pub fn not_an_object(line: usize) -> String {
    format!("line {line}: a document is not a Kubernetes object")
}

pub fn has_config(kind: &str) -> bool {
    Template::layout_of(kind).is_some() || kind == kind::CLUSTER_CLASS.name
}

/// Most of a repository's objects are of no interest, and are not worth converting.
pub fn may_matter(api_version: &str, kind: &str) -> bool {
    let groups = [
        kind::CAPI,
        kind::OPENSHIFT,
        kind::SERVICE_OPERATOR,
        kind::RECORD.group,
    ];
    [api_version, kind].contains(&"")
        || ["Secret", "Event", "Template"].contains(&kind)
        || groups
            .iter()
            .any(|group| kind::group_of(api_version).ends_with(group))
}

/// Hands over the object, or those within it if it is an OpenShift Template.
pub fn hand_over(
    mut value: Value,
    place: Place,
    list: ItemType,
    take: &mut dyn FnMut(Entry),
) -> Result<(), String> {
    let is_openshift_s = ["v1", "template.openshift.io/v1"]
        .iter()
        .any(|version| value["apiVersion"] == *version);
    if value["kind"] != "Template" || !is_openshift_s {
        return entry(value, place, list).map(take);
    }
    let mut nodes = place
        .node
        .and_then(|node| node.get("objects"))
        .into_iter()
        .flat_map(Node::items);
    for object in openshift::objects_of(&mut value) {
        let node = nodes.next();
        let line = node.map_or(place.line, |node| node.line() + place.offset);
        take(entry(
            object,
            Place {
                node,
                line,
                ..place
            },
            None,
        )?);
    }
    Ok(())
}

fn entry(value: Value, place: Place, list: ItemType) -> Result<Entry, String> {
    let line = place.line;
    let mut object = Object::deserialize(value).map_err(|_| {
        format!("line {line}: an object's kind, name, namespace or owners have the wrong type")
    })?;
    if object.kind.is_empty()
        && let Some((api_version, kind)) = list
    {
        object.api_version = api_version.to_owned();
        object.kind = kind.to_owned();
    }
    if object.kind.is_empty() || object.api_version.is_empty() {
        return Err(format!(
            "line {line}: an object has no apiVersion or no kind"
        ));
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
    Ok(Entry {
        object,
        line,
        field_lines,
    })
}

fn note_lines(node: Node, path: String, offset: usize, lines: &mut HashMap<String, FieldLines>) {
    // No field that a finding names is longer, and aliases may nest without end.
    if path.len() > 200 || lines.len() > 20_000 {
        return;
    }
    for (key, value) in node
        .pairs()
        .filter_map(|(key, value)| Some((key.text()?, value)))
    {
        note_lines(value, format!("{path}.{key}"), offset, lines);
    }
    for (index, item) in node.items().enumerate() {
        note_lines(item, format!("{path}[{index}]"), offset, lines);
    }
    lines.insert(
        path,
        FieldLines {
            first: node.line() + offset,
            is_literal_block: node.is_literal_block(),
        },
    );
}
