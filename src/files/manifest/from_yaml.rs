//! A stream of YAML documents, each an object or a list.

use std::borrow::Cow;

use super::entry::{
    Entry, ItemType, MAX_LIST_DEPTH, MAX_VALUES, Place, TOO_MANY_VALUES, hand_over, item_type,
    may_matter, not_an_object,
};
use crate::syntax::yaml::{self, JsonBudget, LoadError, Next, Node, Piece, Value};

/// If a list's items name no kind, we hold the whole list, since the list's own kind may come last.
const MAX_HELD_NODES: usize = 3_000_000;

pub fn read(text: &str, take: &mut dyn FnMut(Entry)) -> Result<(), String> {
    // Joining saved files leaves their byte-order marks at the starts of lines.
    let text = if text.contains("\n\u{FEFF}") {
        Cow::from(text.replace("\n\u{FEFF}", "\n"))
    } else {
        Cow::from(text)
    };
    let mut reader = Reader {
        bytes_left: (1 << 20) + 20 * text.len(),
        take,
    };
    let mut outcome = Ok(());
    let loaded = yaml::load_in_pieces(&text, MAX_HELD_NODES, |piece| {
        outcome = match piece {
            Piece::Item(item) if item.get("kind").and(item.get("apiVersion")).is_none() => {
                return Next::Keep;
            }
            Piece::Item(node) | Piece::Document(node) => reader.add(node, None, 0),
        };
        if outcome.is_ok() {
            Next::Forget
        } else {
            Next::Stop
        }
    });
    outcome?;
    loaded.map_err(|fault| match fault {
        LoadError::Invalid { reason, line, .. } => {
            format!("line {line}: the manifest is not valid YAML, because {reason}")
        }
        LoadError::TooComplex => {
            "the manifest's YAML nests too deeply, or one document has too many nodes".to_owned()
        }
    })
}

struct Reader<'a> {
    /// For the whole file, so that aliases cannot make the work more than linear.
    bytes_left: usize,
    take: &'a mut dyn FnMut(Entry),
}

impl Reader<'_> {
    fn add(&mut self, node: Node, list: ItemType, depth: usize) -> Result<(), String> {
        let line = node.line();
        let too_large = || {
            format!(
                "line {line}: the YAML nests too deeply, its aliases expand too far, or it has {TOO_MANY_VALUES}"
            )
        };
        self.bytes_left = self
            .bytes_left
            .checked_sub(1 + node.pairs().count())
            .ok_or_else(too_large)?;
        if node
            .pairs()
            .filter(|(key, _)| key.text() == Some("kind"))
            .count()
            > 1
        {
            return Err(format!(
                "line {line}: one document has two kinds; put a line of --- between objects"
            ));
        }
        let [api_version, kind] = ["apiVersion", "kind"]
            .map(|key| node.get(key).and_then(Node::text).unwrap_or_default());
        match (node.value(), node.get("items")) {
            _ if depth > MAX_LIST_DEPTH => Err(too_large()),
            (Value::Null | Value::Other, _) => Ok(()),
            (Value::List(_), _) => node
                .items()
                .try_for_each(|item| self.add(item, None, depth + 1)),
            (Value::Map(_), Some(items)) if kind.ends_with("List") => items
                .items()
                .try_for_each(|item| self.add(item, item_type(api_version, kind), depth + 1)),
            (Value::Map(_), _) if !may_matter(api_version, kind) => Ok(()),
            (Value::Map(_), _) => {
                let mut budget = JsonBudget {
                    bytes: self.bytes_left,
                    values: MAX_VALUES,
                };
                let value = node.to_json(&mut budget).ok_or_else(too_large)?;
                self.bytes_left = budget.bytes;
                hand_over(
                    value,
                    Place {
                        node: Some(node),
                        offset: 0,
                        line,
                    },
                    list,
                    self.take,
                )
            }
            _ => Err(not_an_object(line)),
        }
    }
}
