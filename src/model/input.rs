//! All that the judgement of a payload depends on.

use super::version::KubernetesVersion;
use crate::payload::{Declared, Fingerprint, Guest, Provenance, Provider};

#[derive(Clone, Copy, Default)]
pub struct Input<'a> {
    pub bytes: &'a [u8],
    /// `None` if it is not known.
    pub guest: Option<Guest>,
    /// Who rendered the bytes, and so how they must end.
    pub provider: Option<&'static Provider>,
    pub declared: Option<&'a Declared>,
    /// The version of the node's kubelet, and of its control plane if it has one.
    pub version: Option<KubernetesVersion>,
}

/// Equal for inputs that get the same judgement. It holds none of their text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct InputKey {
    bytes: Fingerprint,
    guest: Option<Guest>,
    provider: Option<&'static str>,
    declared: Option<u64>,
    version: Option<KubernetesVersion>,
}

impl<'a> Input<'a> {
    /// A payload of unknown origin.
    pub fn new(bytes: &'a [u8], guest: Option<Guest>) -> Self {
        Self {
            bytes,
            guest,
            ..Self::default()
        }
    }

    pub fn provenance(&self) -> Provenance<'a> {
        Provenance {
            provider: self.provider,
            declared: self.declared,
        }
    }

    /// `fingerprint` is that of the bytes, which the caller has already.
    pub fn key(&self, fingerprint: &Fingerprint) -> InputKey {
        // Every field is named, so that a new one cannot be left out.
        let Self {
            bytes: _,
            guest,
            provider,
            declared,
            version,
        } = *self;
        InputKey {
            bytes: fingerprint.clone(),
            guest,
            provider: provider.map(|provider| provider.kind),
            declared: declared.map(Declared::identity),
            version,
        }
    }
}
