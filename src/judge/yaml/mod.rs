//! YAML 1.1 as the guests load it, on top of a YAML 1.2 parser.
//!
//! Where the two are known to differ, a fault is not `certain` and may not refuse a payload.

mod builder;
mod characters;
mod fault;
mod quirks;
mod scalar;
mod tree;

use std::borrow::Cow;

pub use characters::first_unprintable;
pub use fault::Fault;
use fault::Stop;
pub use quirks::is_tab_indent;
use tree::COST_OF_NODE;
pub use tree::{JsonBudget, Node, Stream, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// PyYAML's pure-Python `safe_load`, which cloud-init calls.
    PyYaml,
    /// PyYAML over libyaml with Python tags allowed, which cloudbase-init calls.
    LibYaml,
    /// Manifests and Talos configs: several documents, and only the syntax is checked.
    Go,
}

pub fn load(text: &str, dialect: Dialect, max_nodes: usize) -> Result<Stream<'_>, Fault> {
    parse(text, dialect, max_nodes, &mut 0).map_err(|stop| stop.into_fault(text, dialect))
}

pub enum Piece<'a> {
    /// A map in a list that is a document, or is a document's `items`.
    Item(Node<'a>),
    Document(Node<'a>),
}

/// What becomes of a piece that has been handed over.
#[derive(PartialEq, Eq)]
pub enum Next {
    Forget,
    /// An item stays in its document.
    Keep,
    Stop,
}

/// Loads manifests without holding them whole. `max_nodes` bounds those that are held at once.
pub fn load_in_pieces(text: &str, max_nodes: usize, take: impl FnMut(Piece) -> Next) -> Result<(), Fault> {
    let built = match first_unprintable(text) {
        Some(offset) => Err(Stop::Unprintable(offset)),
        None => builder::build_in_pieces(text, max_nodes, take),
    };
    built.map_err(|stop| stop.into_fault(text, Dialect::Go))
}

/// Like `load`, but first respells what only YAML 1.1 takes, so that the rest can still be judged.
/// Each pass is taken from `budget`, and `read` is told what is left.
pub fn load_as_guest(
    text: &str,
    dialect: Dialect,
    mut budget: usize,
    read: impl FnOnce(Result<&Stream, Fault>, usize),
) {
    /// Far more than fit in Azure's limit without compression.
    const MAX_NODES: usize = 50_000;
    const MAX_RESPELLINGS: usize = 8;
    const LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];
    let mut text = Cow::Borrowed(text);
    if !text.is_ascii() && text.contains(LINE_BREAKS) {
        text = Cow::Owned(text.replace(LINE_BREAKS, "\n"));
    }
    for respellings in 0.. {
        budget = budget.saturating_sub(text.len());
        let max_nodes = MAX_NODES.min(budget / COST_OF_NODE);
        let mut nodes = 0;
        let parsed = parse(&text, dialect, max_nodes, &mut nodes);
        budget = budget.saturating_sub(nodes * COST_OF_NODE);
        let stop = match parsed {
            Ok(stream) => return read(Ok(&stream), budget),
            Err(stop) => stop,
        };
        match stop.respelling(&text) {
            Some((offset, insertion)) if respellings < MAX_RESPELLINGS => text.to_mut().insert(offset, insertion),
            _ => return read(Err(stop.into_fault(&text, dialect)), budget),
        }
    }
}

/// `nodes` counts those that were read, whatever the outcome.
fn parse<'t>(text: &'t str, dialect: Dialect, max_nodes: usize, nodes: &mut usize) -> Result<Stream<'t>, Stop> {
    match first_unprintable(text) {
        Some(offset) => Err(Stop::Unprintable(offset)),
        None => builder::build(text, dialect, max_nodes, nodes),
    }
}
