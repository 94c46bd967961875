//! What a VM is made of, as its spec says.

use crate::text::sha256_hex;

/// Settings in which a stuck machine may differ from its healthy siblings, each with its name.
pub type Hardware = Vec<(&'static str, String)>;

/// A digest of how a spec names its image. One is kept for every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImageId(u64);

impl ImageId {
    pub fn of(reference: String) -> Self {
        Self(u64::from_str_radix(&sha256_hex(reference)[..16], 16).unwrap_or_default())
    }
}

impl std::fmt::Display for ImageId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
