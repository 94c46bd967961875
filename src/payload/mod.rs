//! Reads a payload as its guest does. Bytes in, facts out.
//!
//! `read` gives a `Document`: what the payload holds, and where and why reading stopped.
//! `Boot::follow` then follows the document's commands as far as kubeadm. Neither makes a finding.

pub mod boot;
mod bytes;
mod cloud_config;
mod cloud_init;
mod cloudbase;
mod commands;
mod completeness;
pub mod declared;
mod document;
pub mod flaws;
mod header;
pub mod ignition;
pub mod kubeadm;
pub mod largest;
mod multipart;
mod paths;
mod powershell;
mod provider;
mod read;
mod reader;
mod script;
mod setup;
mod talos;
mod template;
mod unrecognized;
mod write_files;

pub use bytes::{Fingerprint, Payload};
pub use declared::Declared;
pub use document::{Completeness, Document, Jinja, Part, Rendering};
pub use header::{Header, has_known_header};
pub use paths::{has_drive_letter, shown_path};
pub use provider::{PROVIDERS, Provider};
pub use read::{AZURE_LIMIT, implied_guest, read};
pub use reader::{Assumptions, Guest, Provenance};
pub use setup::{File, Setup};
pub use talos::is_talos;
