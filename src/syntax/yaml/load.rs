//! The ways to load a text: whole, in pieces, or as a guest does.

use std::borrow::Cow;

use super::Dialect;
use super::builder::{self, Next, Piece, Stop};
use super::error::LoadError;
use super::tree::{COST_OF_NODE, Stream};

/// Far more than fit in Azure's limit without compression.
const MAX_GUEST_NODES: usize = 50_000;
const MAX_RESPELLINGS: usize = 8;
/// YAML 1.1 takes these for line breaks, and 1.2 does not.
const LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

pub fn load(text: &str, dialect: Dialect, max_nodes: usize) -> Result<Stream<'_>, LoadError> {
    builder::build(text, dialect, max_nodes, &mut 0)
        .map_err(|stop| LoadError::of(stop, text, dialect))
}

/// Loads manifests without holding them whole. `max_nodes` bounds those that are held at once.
pub fn load_in_pieces(
    text: &str,
    max_nodes: usize,
    take: impl FnMut(Piece) -> Next,
) -> Result<(), LoadError> {
    builder::build_in_pieces(text, max_nodes, take)
        .map_err(|stop| LoadError::of(stop, text, Dialect::Go))
}

/// Like `load`, but first respells what only YAML 1.1 takes, so that the rest can still be read.
/// Each pass is taken from `budget`.
pub fn load_as_guest(
    text: &str,
    dialect: Dialect,
    budget: &mut usize,
) -> Result<Stream<'static>, LoadError> {
    let mut text = Cow::Borrowed(text);
    if !text.is_ascii() && text.contains(LINE_BREAKS) {
        text = Cow::Owned(text.replace(LINE_BREAKS, "\n"));
    }
    let mut respellings = 0;
    loop {
        *budget = budget.saturating_sub(text.len());
        let max_nodes = MAX_GUEST_NODES.min(*budget / COST_OF_NODE);
        let mut nodes = 0;
        let built = builder::build(&text, dialect, max_nodes, &mut nodes);
        *budget = budget.saturating_sub(nodes * COST_OF_NODE);
        let stop = match built {
            Ok(stream) => return Ok(stream.into_owned()),
            Err(stop) => stop,
        };
        match respelling(&stop, &text) {
            Some((offset, insertion)) if respellings < MAX_RESPELLINGS => {
                text.to_mut().insert(offset, insertion)
            }
            _ => return Err(LoadError::of(stop, &text, dialect)),
        }
        respellings += 1;
    }
}

/// A character to insert, where YAML 1.2 wants a separation that 1.1 does not.
fn respelling(stop: &Stop, text: &str) -> Option<(usize, char)> {
    use granit_parser::ErrorKind;

    let Stop::Parser(error) = stop else {
        return None;
    };
    let offset = error.marker().byte_offset()?;
    let (before, after) = text.split_at_checked(offset)?;
    match error.kind() {
        ErrorKind::CommentNotSeparated
            if before.ends_with(['"', '\'', '[', ']', '{', '}', ',', ':', '?']) =>
        {
            Some((offset, ' '))
        }
        ErrorKind::SimpleKeyExpected | ErrorKind::InvalidSimpleKey
            if after.starts_with(['|', '>']) =>
        {
            Some((offset, ' '))
        }
        ErrorKind::FlowMappingValueAdjacentCollection => {
            Some((offset + after.find(['[', '{'])?, ' '))
        }
        ErrorKind::PlainScalarStartsWithDashFlowIndicator => {
            Some((offset + after.find('-')? + 1, '_'))
        }
        _ => None,
    }
}
