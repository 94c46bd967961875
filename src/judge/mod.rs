//! The judge: an `Input` in, findings out. No I/O, and nothing about Kubernetes.

mod bytes;
mod cloud_config;
mod cloud_init;
mod cloudbase;
mod completeness;
mod declared;
mod entry;
mod gzip;
mod header;
mod ignition;
mod jinja;
pub mod kubeadm;
mod multipart;
mod powershell;
mod provider;
mod python;
mod reading;
mod size;
mod talos;
mod template;
mod write_files;
pub mod yaml;

pub use bytes::{Fingerprint, Payload};
pub use declared::{Declared, LACKS_DECLARED};
pub use entry::{Completeness, Guest, Input, InputKey, Judgement, judge, judge_length, judge_quickly};
pub use header::{Header, has_known_header};
pub use provider::{PROVIDERS, Provider};
pub use size::AZURE_LIMIT;
pub use talos::is_talos;
