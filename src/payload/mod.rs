//! The judge: bytes and a guest in, findings out. No I/O, and nothing about Kubernetes.

mod bytes;
mod cloud_config;
mod cloud_init;
mod cloudbase;
mod completeness;
mod declared;
mod gzip;
mod header;
mod ignition;
mod judge;
pub mod kubeadm;
mod multipart;
mod powershell;
mod provider;
mod reading;
mod size;
mod talos;
mod template;
mod write_files;

pub use bytes::{Fingerprint, Payload};
pub use declared::Declared;
pub use header::{Header, has_known_header};
pub use judge::{Completeness, Expectation, Guest, Judgement, judge};
pub use provider::{PROVIDERS, Provider};
pub use size::AZURE_LIMIT;
pub use talos::is_talos;
