//! The Go templates of a ClusterClass's patches, with the functions of Sprig.
//!
//! As with jinja, a template runs only where its cost is known beforehand, since counting steps
//! bounds neither engine. A child process could be cut off too, but then the verdict on a
//! payload would depend on the load.

mod render;
pub mod size;
mod sprig;
mod version_range;

pub use render::{GoTime, from_yaml};
