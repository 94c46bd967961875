//! A machine and its objects, as far as they were read.

use std::sync::Arc;

use bootcheck::model::{
    Cluster, Config, Facts, Infra, KubernetesVersion, Machine, Record, Secret, Source,
};
use bootcheck::payload::Guest;

#[derive(Default)]
pub struct Objects {
    pub machine: Option<Arc<Machine>>,
    pub infra: Option<Arc<Infra>>,
    pub config: Option<Arc<Config>>,
    pub secret: Option<Secret>,
    pub cluster: Option<Cluster>,
    pub records: Vec<Record>,
    /// From the index, in place of `infra`.
    pub guest: Option<Guest>,
    /// From the index, in place of `machine`.
    pub version: Option<KubernetesVersion>,
}

/// What to read besides a machine's infrastructure object and its config.
#[derive(Clone, Copy, Default)]
pub struct Wanted {
    pub secret: bool,
    pub cluster: bool,
    pub record: bool,
}

impl Wanted {
    /// The record can excuse a fault, so it must be read before a refusal.
    pub const SECRET_AND_RECORD: Self = Self {
        secret: true,
        record: true,
        cluster: false,
    };
}

impl Objects {
    pub fn facts(&self) -> Facts<'_> {
        let machine = self.machine.as_deref();
        Facts {
            machine,
            infra: self.infra.as_deref(),
            config: self.config.as_deref(),
            cluster: self.cluster.as_ref(),
            record: self
                .records
                .iter()
                .find(|record| machine.is_some_and(|machine| record.belongs_to(machine))),
            source: Source::from(self.secret.as_ref()),
            assumed_guest: self.guest,
            assumed_version: self.version,
            ..Facts::default()
        }
    }

    /// As if the machine's Secret were this one.
    pub fn facts_with<'a>(&'a self, secret: &'a Secret) -> Facts<'a> {
        Facts {
            source: Source::Secret(secret),
            ..self.facts()
        }
    }
}
