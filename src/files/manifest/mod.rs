//! Reads the objects of a manifest, one at a time. No I/O.

mod entry;
mod from_json;
mod from_yaml;
mod openshift;
mod read;

pub use entry::{Entry, FieldLines};
pub use read::{Content, read};
