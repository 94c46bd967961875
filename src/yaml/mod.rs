//! YAML 1.1 as the guests load it, on top of a YAML 1.2 parser.
//!
//! Where the two are known to differ, a fault is not `certain` and may not refuse a payload.

mod builder;
mod characters;
mod fault;
mod scalar;
mod tree;

use std::borrow::Cow;

pub use characters::first_unprintable;
pub use fault::Fault;
use fault::Stop;
pub use tree::{Node, Stream, Value};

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
    parse(text, dialect, max_nodes).map_err(|stop| stop.into_fault(text, dialect))
}

/// Like `load`, but first respells what only YAML 1.1 takes, so that the rest can still be judged.
pub fn load_as_guest<T>(
    text: &str,
    dialect: Dialect,
    max_nodes: usize,
    read: impl FnOnce(&Stream) -> T,
) -> Result<T, Fault> {
    const MAX_RESPELLINGS: usize = 8;
    const LINE_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];
    let mut text = match !text.is_ascii() && text.contains(LINE_BREAKS) {
        true => Cow::Owned(text.replace(LINE_BREAKS, "\n")),
        false => Cow::Borrowed(text),
    };
    let mut respellings = 0;
    loop {
        let stop = match parse(&text, dialect, max_nodes) {
            Ok(stream) => return Ok(read(&stream)),
            Err(stop) => stop,
        };
        match stop.respelling(&text).filter(|_| respellings < MAX_RESPELLINGS) {
            Some((offset, insertion)) => text.to_mut().insert(offset, insertion),
            None => return Err(stop.into_fault(&text, dialect)),
        }
        respellings += 1;
    }
}

fn parse(text: &str, dialect: Dialect, max_nodes: usize) -> Result<Stream<'_>, Stop> {
    match first_unprintable(text) {
        Some(offset) => Err(Stop::Unprintable(offset)),
        None => builder::build(text, dialect, max_nodes),
    }
}
