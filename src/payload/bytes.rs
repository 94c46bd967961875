//! Payload bytes that cannot be printed, and their fingerprint that can.

use std::fmt;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use crate::text::{encode_base64, escaped, grouped, sha256_hex};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    pub bytes: usize,
    pub sha256: String,
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} bytes, sha256 {:.12}",
            grouped(self.bytes),
            escaped(&self.sha256)
        )
    }
}

/// Bootstrap data holds keys and tokens, so `Debug` and `Display` show only its fingerprint.
#[derive(Clone)]
pub struct Payload {
    bytes: Bytes,
    fingerprint: Fingerprint,
}

impl Payload {
    pub fn new(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        let fingerprint = Fingerprint {
            bytes: bytes.len(),
            sha256: sha256_hex(&bytes),
        };
        Self { bytes, fingerprint }
    }

    /// The secret bytes. They must not reach a message, a log or a record.
    pub fn expose(&self) -> &[u8] {
        &self.bytes
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        &self.fingerprint
    }

    /// What CAPZ puts in a scale set's `capz-custom-data-hash` tag: the hash of the base64 text.
    pub fn capz_hash(&self) -> String {
        sha256_hex(encode_base64(&self.bytes))
    }

    /// Whether `other` is the fingerprint of a shorter start of these bytes.
    pub fn continues(&self, other: &Fingerprint) -> bool {
        other.bytes < self.bytes.len()
            && Self::new(self.bytes.slice(..other.bytes)).fingerprint == *other
    }
}

impl PartialEq for Payload {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl fmt::Display for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fingerprint.fmt(f)
    }
}

impl fmt::Debug for Payload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Payload({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_fingerprint_is_printed() {
        let payload = Payload::new("abc");
        assert_eq!(
            format!("{payload:?}"),
            "Payload(3 bytes, sha256 ba7816bf8f01)"
        );
    }

    #[test]
    fn only_a_shorter_start_is_continued() {
        let continues =
            |other: &'static str| Payload::new("abc").continues(Payload::new(other).fingerprint());
        assert_eq!(
            ["ab", "abc", "ax", "abcd"].map(continues),
            [true, false, false, false]
        );
    }
}
