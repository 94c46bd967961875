//! A ClusterClass's patches, applied to its templates as Cluster API applies them. No I/O.

mod class;
mod go_template;
mod patching;
mod size;
mod sprig;
mod variables;

pub use class::{Class, Part, Topology};
pub use go_template::GoTime;
pub use patching::{Patched, Source, patch};
