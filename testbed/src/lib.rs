//! A real etcd and kube-apiserver on loopback, the shipped manifests, and a stand-in for Azure.
//!
//! Everything here panics on failure, with what a person needs to see why.

mod api_proxy;
pub mod azure;
pub mod bombs;
pub mod client;
pub mod consoles;
mod control_plane;
pub mod crds;
mod fixture;
pub mod namespace;
pub mod pki;
pub mod process;
pub mod proxies;
mod relay;
pub mod rollouts;
pub mod servers;

use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use api_proxy::ApiProxy;
use base64::Engine;
pub use control_plane::{Account, ControlPlane};
pub use fixture::Fixture;
pub use namespace::Namespace;
pub use process::Output;
pub use relay::Relay;
use serde_json::Value;

/// A path within the repository.
pub fn repository(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).with_file_name(path)
}

/// Fails if the file differs, unless snapshots are being accepted: then it writes the file.
pub fn assert_generated(file: &str, wanted: &str) {
    let path = repository(file);
    if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
        std::fs::write(&path, wanted).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == wanted,
        "{file} is out of date; run `make accept`"
    );
}

pub fn to_yaml(document: &Value) -> String {
    serde_saphyr::to_string(document).unwrap()
}

pub fn yaml_documents(text: &str) -> Vec<Value> {
    let documents: Vec<Value> = serde_saphyr::from_multiple(text).expect("valid YAML");
    documents
        .into_iter()
        .filter(|document| !document.is_null())
        .collect()
}

pub fn manifest(path: &str) -> Vec<Value> {
    yaml_documents(
        &std::fs::read_to_string(repository(path))
            .unwrap_or_else(|error| panic!("{path}: {error}")),
    )
}

pub fn to_base64(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

pub fn from_base64(value: &Value) -> Vec<u8> {
    base64::engine::general_purpose::STANDARD
        .decode(value.as_str().expect("a string"))
        .expect("base64")
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Polls until `attempt` gives a value. The limit only keeps a broken run from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(
            began.elapsed() < Duration::from_secs(90),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(40));
    }
}
