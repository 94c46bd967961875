//! A bootstrap config, reduced to digests.

use super::{MachineKind, Object, Owner};
use crate::examine::Ignore;
use crate::payload::{Declared, Provider};

#[derive(Debug)]
pub struct Config {
    pub provider: &'static Provider,
    pub name: String,
    pub uid: String,
    pub machine: Option<(MachineKind, Owner)>,
    pub declared: Option<Declared>,
    pub ignore: Ignore,
}

impl Config {
    pub fn parse(object: &Object) -> Option<Self> {
        let provider =
            Provider::of_kind(&object.kind).filter(|provider| object.is(super::kind::config_of(provider)))?;
        Some(Self {
            provider,
            name: object.metadata.name.clone(),
            uid: object.metadata.uid.clone(),
            machine: MachineKind::owner_of(object),
            declared: Declared::of(provider, &object.spec),
            ignore: object.ignore(),
        })
    }
}
