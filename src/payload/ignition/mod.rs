//! Ignition configs, 2.x and 3.x, with those nested in them.

mod config;
pub mod container_linux;
mod read;
mod resource;
pub mod schema;

pub use config::IgnitionConfig;
pub(super) use read::read;
