//! The gate to add, and the controllers that get it.

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Clone, Deserialize)]
pub struct Settings {
    /// All of the gate's container that does not depend on the pod.
    pub container: Map<String, Value>,
    /// Where it listens, on loopback.
    pub port: u16,
    /// Those that it decrypts besides Azure's own.
    pub hosts: Vec<String>,
    pub controllers: Vec<Controller>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Controller {
    pub namespace: String,
    pub pod_labels: Map<String, Value>,
    pub container: String,
    pub pull_secrets: Vec<Value>,
}

impl Settings {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }
}
