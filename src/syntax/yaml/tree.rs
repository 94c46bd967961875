//! Loaded YAML. An alias is a second reference to a node, so it costs nothing until it is expanded.

use std::borrow::Cow;

/// The work that one node is, in bytes of plain text.
pub const COST_OF_NODE: usize = 32;
const MAX_JSON_DEPTH: usize = 100;
/// Maps that one lookup follows through `<<`.
const MAX_MERGES: usize = 64;

pub enum Value<'a> {
    Null,
    Bool(bool),
    Number(Cow<'a, str>),
    Date(Cow<'a, str>),
    Text(Cow<'a, str>),
    /// The base64 text of a `!!binary`.
    Binary(Cow<'a, str>),
    MergeKey,
    /// A tagged value whose type we do not model.
    Other,
    List(Vec<usize>),
    /// Keys and values by turns.
    Map(Vec<usize>),
}

/// What is left for expanding aliases.
pub struct JsonBudget {
    pub bytes: usize,
    pub values: usize,
}

#[derive(Default)]
pub struct Stream<'a> {
    /// Each value with its line.
    pub(super) nodes: Vec<(Value<'a>, usize)>,
    pub(super) roots: Vec<usize>,
    /// The nodes written as `|` blocks, in order.
    pub(super) literal_blocks: Vec<usize>,
    /// Why the guest's loader fails on this valid YAML, and the line.
    pub quirk: Option<(&'static str, usize)>,
}

impl Value<'_> {
    fn into_owned(self) -> Value<'static> {
        let owned = |text: Cow<str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => Value::Bool(value),
            Self::Number(text) => Value::Number(owned(text)),
            Self::Date(text) => Value::Date(owned(text)),
            Self::Text(text) => Value::Text(owned(text)),
            Self::Binary(text) => Value::Binary(owned(text)),
            Self::MergeKey => Value::MergeKey,
            Self::Other => Value::Other,
            Self::List(items) => Value::List(items),
            Self::Map(pairs) => Value::Map(pairs),
        }
    }
}

impl Stream<'_> {
    /// The same tree, which can outlive its text.
    pub(super) fn into_owned(self) -> Stream<'static> {
        let nodes = self
            .nodes
            .into_iter()
            .map(|(value, line)| (value.into_owned(), line))
            .collect();
        Stream {
            nodes,
            roots: self.roots,
            literal_blocks: self.literal_blocks,
            quirk: self.quirk,
        }
    }

    pub fn documents(&self) -> impl Iterator<Item = Node<'_>> {
        self.roots.iter().map(|&index| self.node(index))
    }

    pub(super) fn node(&self, index: usize) -> Node<'_> {
        Node {
            stream: self,
            index,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    stream: &'a Stream<'a>,
    index: usize,
}

impl<'a> Node<'a> {
    pub fn value(self) -> &'a Value<'a> {
        &self.stream.nodes[self.index].0
    }

    pub fn line(self) -> usize {
        self.stream.nodes[self.index].1
    }

    pub fn text(self) -> Option<&'a str> {
        match self.value() {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn is_literal_block(self) -> bool {
        self.stream
            .literal_blocks
            .binary_search(&self.index)
            .is_ok()
    }

    pub fn is_map(self) -> bool {
        matches!(self.value(), Value::Map(_))
    }

    pub fn items(self) -> impl DoubleEndedIterator<Item = Node<'a>> {
        let items = match self.value() {
            Value::List(items) => items.as_slice(),
            _ => &[],
        };
        items.iter().map(move |&index| self.stream.node(index))
    }

    /// A map's pairs as written: duplicates stay, and merges are not followed.
    pub fn pairs(self) -> impl DoubleEndedIterator<Item = (Node<'a>, Node<'a>)> {
        let pairs = match self.value() {
            Value::Map(children) => children.as_chunks().0,
            _ => &[],
        };
        pairs
            .iter()
            .map(move |&[key, value]| (self.stream.node(key), self.stream.node(value)))
    }

    /// This map and those that it merges, those that win first.
    fn with_merged(self) -> Vec<Node<'a>> {
        let mut pending = vec![self];
        let mut maps = Vec::<Node>::new();
        while maps.len() < MAX_MERGES
            && let Some(map) = pending.pop()
        {
            if maps.iter().any(|known| known.index == map.index) {
                continue;
            }
            maps.push(map);
            let merges = map
                .pairs()
                .filter(|(key, _)| matches!(key.value(), Value::MergeKey));
            let merged = merges.flat_map(|(_, merged)| {
                merged
                    .items()
                    .rev()
                    .chain(merged.is_map().then_some(merged))
            });
            pending.extend(merged.take(MAX_MERGES));
        }
        maps
    }

    fn resolved_pairs(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let pairs = self
            .with_merged()
            .into_iter()
            .flat_map(|map| map.pairs().rev());
        pairs.filter(|(key, _)| !matches!(key.value(), Value::MergeKey))
    }

    /// About the work, in bytes, of looking up a few of its keys and reading their text.
    pub fn cost_of_reading(self) -> usize {
        let length = |node: Node| match node.value() {
            Value::Text(text) | Value::Binary(text) => text.len(),
            Value::List(items) => COST_OF_NODE * items.len().min(MAX_MERGES),
            _ => 0,
        };
        let maps = self.with_merged();
        let pairs = maps
            .iter()
            .flat_map(|map| map.pairs())
            .map(|(_, value)| COST_OF_NODE + length(value));
        length(self) + maps.len() * pairs.sum::<usize>()
    }

    pub fn get(self, name: &str) -> Option<Node<'a>> {
        let named =
            |(key, value): (Node<'a>, Node<'a>)| (key.text() == Some(name)).then_some(value);
        let merges = || {
            self.pairs()
                .any(|(key, _)| matches!(key.value(), Value::MergeKey))
        };
        self.pairs()
            .rev()
            .find_map(named)
            .or_else(|| merges().then(|| self.resolved_pairs().find_map(named))?)
    }

    /// The value as kubectl would send it, or `None` if it expands beyond `budget`.
    pub fn to_json(self, budget: &mut JsonBudget) -> Option<serde_json::Value> {
        self.json_at_depth(budget, 0)
    }

    fn json_at_depth(self, budget: &mut JsonBudget, depth: usize) -> Option<serde_json::Value> {
        use serde_json::Value as Json;
        if depth == MAX_JSON_DEPTH {
            return None;
        }
        budget.values = budget.values.checked_sub(1)?;
        budget.bytes = budget.bytes.checked_sub(size_of::<Json>())?;
        Some(match self.value() {
            Value::Null | Value::Other | Value::MergeKey => Json::Null,
            Value::Bool(value) => Json::Bool(*value),
            Value::Number(text) | Value::Date(text) | Value::Text(text) | Value::Binary(text) => {
                budget.bytes = budget.bytes.checked_sub(text.len())?;
                let number = matches!(self.value(), Value::Number(_)).then(|| text.parse().ok());
                number
                    .flatten()
                    .map_or_else(|| Json::String(text.to_string()), Json::Number)
            }
            Value::List(_) => self
                .items()
                .map(|item| item.json_at_depth(budget, depth + 1))
                .collect::<Option<_>>()?,
            Value::Map(_) => {
                let mut map = serde_json::Map::new();
                for (key, value) in self.resolved_pairs() {
                    let key = match key.json_at_depth(budget, depth + 1)? {
                        Json::String(key) => key,
                        other => other.to_string(),
                    };
                    if !map.contains_key(&key) {
                        map.insert(key, value.json_at_depth(budget, depth + 1)?);
                    }
                }
                Json::Object(map)
            }
        })
    }
}
