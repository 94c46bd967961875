//! What a key of a Secret, or a VM's customData, holds.

use crate::payload::Payload;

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
    /// must-gather keeps only the length of a value.
    Redacted(usize),
    /// What a file holds in its place, such as "a variable".
    Withheld(&'static str),
    Bytes(Payload),
}

impl Data {
    pub fn from_base64(text: &str) -> Self {
        crate::text::decode_base64(text.as_bytes())
            .map_or(Self::NotBase64, |bytes| Self::Bytes(Payload::new(bytes)))
    }

    pub fn payload(&self) -> Option<&Payload> {
        match self {
            Self::Bytes(payload) => Some(payload),
            _ => None,
        }
    }
}
