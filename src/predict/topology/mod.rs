//! A ClusterClass's patches, applied to its templates as Cluster API applies them. No I/O.

mod class;
mod fields;
mod patching;
mod variables;

pub use class::{Class, Member, Part, Topology};
pub use patching::{Patched, Patcher, Source};
