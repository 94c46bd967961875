//! A Secret that may hold bootstrap data.

use jiff::Timestamp;
use serde_json::Value;

use super::kind::{BOOTSTRAP, group_of};
use super::{CLUSTER_LABEL, Identity, Object, Owner};
use crate::examine::Ignore;
use crate::payload::{Fingerprint, Payload, Provider};
use crate::text::decode_base64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SecretKey {
    /// Read by CAPZ.
    Value,
    /// Read by OpenShift's Machine API.
    UserData,
}

impl SecretKey {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::UserData => "userData",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Missing,
    NotBase64,
    Bytes(Payload),
}

impl Data {
    pub fn from_base64(value: Option<&Value>) -> Self {
        let bytes = match value {
            None => return Self::Missing,
            // Go writes an empty value that it holds as nil.
            Some(Value::Null) => Some(Vec::new()),
            Some(value) => value.as_str().and_then(|text| decode_base64(text.as_bytes())),
        };
        bytes.map_or(Self::NotBase64, |bytes| Self::Bytes(Payload::new(bytes)))
    }

    pub fn payload(&self) -> Option<&Payload> {
        match self {
            Self::Bytes(payload) => Some(payload),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Secret {
    pub id: Identity,
    pub resource_version: String,
    pub created: Option<Timestamp>,
    pub cluster: Option<String>,
    pub ignore: Ignore,
    /// The config that stores its payload here, if it is of a provider that we know.
    pub rendered_by: Option<(&'static Provider, Owner)>,
    pub has_owner: bool,
    value: Data,
    user_data: Data,
}

impl Secret {
    pub fn parse(object: &Object) -> Self {
        let data = |key: SecretKey| match object.string_data.get(key.as_str()) {
            Some(text) => Data::Bytes(Payload::new(text.as_str().unwrap_or_default().to_owned())),
            None => Data::from_base64(object.data.get(key.as_str())),
        };
        let owners = object.metadata.owner_references.iter();
        let rendered_by = owners.filter(|owner| group_of(&owner.api_version) == BOOTSTRAP).find_map(|owner| {
            let provider = Provider::of_kind(&owner.kind)?;
            provider.stores_payload_in(&owner.name, &object.metadata.name).then(|| (provider, owner.clone()))
        });
        Self {
            id: object.identity(),
            resource_version: object.metadata.resource_version.as_str().unwrap_or_default().to_owned(),
            created: object.created(),
            cluster: object.label(CLUSTER_LABEL),
            ignore: object.ignore(),
            rendered_by,
            has_owner: !object.metadata.owner_references.is_empty(),
            value: data(SecretKey::Value),
            user_data: data(SecretKey::UserData),
        }
    }

    pub fn data(&self, key: SecretKey) -> &Data {
        match key {
            SecretKey::Value => &self.value,
            SecretKey::UserData => &self.user_data,
        }
    }

    /// The key to judge when no machine says which one it reads.
    pub fn likely_key(&self) -> SecretKey {
        let only_user_data = self.value == Data::Missing && self.user_data != Data::Missing;
        if only_user_data && self.rendered_by.is_none() { SecretKey::UserData } else { SecretKey::Value }
    }

    pub fn holds(&self, fingerprint: &Fingerprint) -> bool {
        [&self.value, &self.user_data].iter().any(|data| data.payload().map(Payload::fingerprint) == Some(fingerprint))
    }

    pub fn has_same_data(&self, other: &Self) -> bool {
        self.value == other.value && self.user_data == other.user_data
    }

    /// Whether a Secret that no machine refers to is still plainly meant as bootstrap data.
    /// Kubeconfigs and tokens have the same type, label and key.
    pub fn is_meant_for_bootstrap(&self) -> bool {
        const LOOKALIKES: [&str; 5] = ["kubeconfig", "token", "-talos", "-talosconfig", "-ca"];
        let data = self.data(self.likely_key());
        let has_header = data.payload().is_some_and(|payload| crate::payload::has_known_header(payload.expose()));
        let is_lookalike = self.has_owner || LOOKALIKES.iter().any(|suffix| self.id.name.ends_with(suffix));
        self.rendered_by.is_some() || has_header || (*data != Data::Missing && !is_lookalike)
    }
}
