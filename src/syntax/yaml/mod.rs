//! YAML 1.1 as the guests load it, on top of a YAML 1.2 parser.
//!
//! Where the two are known to differ, an error is not `certain` and may not refuse a payload.
//! No crate matches PyYAML, so run `make differential` before you change the parser's version.

mod builder;
mod characters;
mod error;
mod load;
mod quirks;
mod scalar;
mod tree;

pub use builder::{Next, Piece};
pub use characters::first_unprintable;
pub use error::LoadError;
pub use load::{load, load_as_guest, load_in_pieces};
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
