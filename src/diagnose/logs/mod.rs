//! Reads logs.
//! Each program has one file, which takes from its lines both the cause and what data arrived.
//!
//! The strings that show a cause are in that cause's file. No text of a log is kept.

mod cloud_init;
mod cloudbase;
mod control_plane;
pub mod controllers;
mod fingerprint;
mod ignition;
mod kubeadm;
mod kubelet;
mod node;
pub mod ovf;
mod search;

pub use node::read_node_log;
pub use search::Log;
