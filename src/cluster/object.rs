//! Any Kubernetes object, with only the fields that bootcheck reads.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::kind::{Kind, group_of};
use crate::examine::Ignore;

pub const CLUSTER_LABEL: &str = "cluster.x-k8s.io/cluster-name";

/// May hold a payload, so it has no `Debug`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Object {
    pub api_version: String,
    pub kind: String,
    #[serde(deserialize_with = "or_default")]
    pub metadata: Metadata,
    pub spec: Value,
    pub status: Value,
    pub data: Value,
    pub string_data: Value,
    pub involved_object: Value,
    pub message: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    #[serde(deserialize_with = "or_default")]
    pub generate_name: String,
    #[serde(deserialize_with = "or_default")]
    pub namespace: String,
    #[serde(deserialize_with = "or_default")]
    pub uid: String,
    pub resource_version: Value,
    pub creation_timestamp: Value,
    pub deletion_timestamp: Value,
    pub labels: Value,
    pub annotations: Value,
    #[serde(deserialize_with = "or_default")]
    pub owner_references: Vec<Owner>,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<bool>,
}

impl Owner {
    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind.name && group_of(&self.api_version) == kind.group
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub api_version: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
}

impl Identity {
    /// A subject that is not an object, such as a file.
    pub fn named(kind: &str, name: impl Into<String>) -> Self {
        Self { kind: kind.to_owned(), name: name.into(), ..Self::default() }
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// A reference within one namespace, in either Cluster API version's form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub kind: String,
    pub name: String,
}

impl Reference {
    pub fn parse(value: &Value) -> Option<Self> {
        Some(Self { kind: text(&value["kind"])?, name: text(&value["name"])? })
    }
}

/// A string that is set and not empty.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

impl Object {
    pub fn is(&self, kind: Kind) -> bool {
        self.kind == kind.name && group_of(&self.api_version) == kind.group
    }

    pub fn identity(&self) -> Identity {
        let meta = &self.metadata;
        Identity {
            api_version: self.api_version.clone(),
            kind: self.kind.clone(),
            namespace: meta.namespace.clone(),
            name: if meta.name.is_empty() { meta.generate_name.clone() } else { meta.name.clone() },
            uid: meta.uid.clone(),
        }
    }

    pub fn label(&self, key: &str) -> Option<String> {
        text(&self.metadata.labels[key])
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.metadata.creation_timestamp.as_str()?.parse().ok()
    }

    pub fn is_deleting(&self) -> bool {
        self.metadata.deletion_timestamp.is_string()
    }

    pub fn is_restored(&self) -> bool {
        self.metadata.labels["velero.io/restore-name"].is_string()
    }

    pub fn ignore(&self) -> Ignore {
        self.metadata.annotations[Ignore::ANNOTATION].as_str().map(Ignore::parse).unwrap_or_default()
    }

    pub fn controller(&self) -> Option<&Owner> {
        self.metadata.owner_references.iter().find(|owner| owner.controller == Some(true))
    }
}
