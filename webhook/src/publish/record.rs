//! Changes to BootstrapRecords. Each is checked against what was really stored, so replicas agree.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::{Machine, MachineKind, Object, Secret, kind};
use bootcheck::custody::{Admitted, Record, Status, Submitted};
use bootcheck::examine::Vantage;
use bootcheck::finding::Finding;
use bootcheck::payload::{Fingerprint, Payload};

use super::Attempt;
use crate::lookup::{Freshness, Lookups};

/// One Secret may serve many machines.
const MAX_MACHINES: usize = 500;

#[derive(Clone, Hash)]
pub struct MachineRef {
    kind: MachineKind,
    namespace: String,
    name: String,
    uid: String,
}

impl From<&Machine> for MachineRef {
    fn from(machine: &Machine) -> Self {
        let id = machine.id.clone();
        Self { kind: machine.kind, namespace: id.namespace, name: id.name, uid: id.uid }
    }
}

impl MachineRef {
    async fn read(&self, lookups: &Lookups, freshness: Freshness) -> Result<Option<Arc<Machine>>, ApiError> {
        let machine = lookups.machine(self.kind, &self.namespace, &self.name, freshness.live()).await?;
        Ok(machine.filter(|machine| machine.id.uid == self.uid || self.uid.is_empty()))
    }
}

#[derive(Hash)]
pub enum Admission {
    Secret { namespace: String, name: String, fingerprint: Fingerprint },
    Machine { machine: MachineRef, secret_name: Option<String>, fingerprint: Fingerprint },
}

pub enum Change {
    Admitted(Admission),
    /// `fingerprint` is `None` when the Secret has no readable payload.
    Refused {
        machine: MachineRef,
        fingerprint: Option<Fingerprint>,
        findings: Vec<Finding>,
    },
    Submitted {
        machine: MachineRef,
        submitted: Submitted,
        sent_token: Option<Option<String>>,
        findings: Vec<Finding>,
    },
}

impl Change {
    pub(super) async fn write(&self, lookups: &Lookups, freshness: Freshness) -> Result<Attempt, ApiError> {
        match self {
            Self::Admitted(Admission::Secret { namespace, name, fingerprint }) => {
                let secret = lookups.secret(namespace, name).await?;
                let Some(secret) = secret.filter(|secret| secret.holds(fingerprint)) else {
                    return Ok(Attempt::NotStoredYet);
                };
                let config = lookups.config_of(&secret, freshness).await?;
                for machine in lookups.machines_of(&secret, config.as_deref(), MAX_MACHINES, freshness.live()).await? {
                    note_admission(lookups, machine, Some(&secret), fingerprint, Vantage::Write, freshness).await?;
                }
                Ok(Attempt::Done)
            }
            Self::Admitted(Admission::Machine { machine, secret_name, fingerprint }) => {
                let machine = machine.read(lookups, freshness).await?;
                let Some(machine) = machine.filter(|machine| machine.secret_name == *secret_name) else {
                    return Ok(Attempt::NotStoredYet);
                };
                let secret = secret_of(lookups, &machine).await?;
                note_admission(lookups, machine, secret.as_ref(), fingerprint, Vantage::Report, freshness).await
            }
            Self::Refused { machine, fingerprint, findings } => {
                let Some(machine) = machine.read(lookups, freshness).await? else { return Ok(Attempt::Done) };
                let mut draft = Draft::read(lookups, &machine).await?;
                // A refused rewrite leaves the machine as it was, and a later write may have passed already.
                let stored = secret_of(lookups, &machine).await?;
                let is_what_holds_it = |secret: &Secret| {
                    let payload = machine.kind.secret_key().and_then(|key| secret.data(key).payload());
                    machine.secret_name.is_none() && payload.map(Payload::fingerprint) == fingerprint.as_ref()
                };
                if machine.inline.is_none() && stored.as_ref().is_none_or(is_what_holds_it) {
                    draft.status.note_refusal(fingerprint.clone(), findings);
                }
                draft.save(lookups, &machine).await
            }
            Self::Submitted { machine, submitted, sent_token, findings } => {
                let Some(machine) = machine.read(lookups, freshness).await? else { return Ok(Attempt::Done) };
                let mut draft = Draft::read(lookups, &machine).await?;
                draft.status.note_submission(submitted.clone(), sent_token.clone(), findings);
                draft.save(lookups, &machine).await
            }
        }
    }
}

async fn secret_of(lookups: &Lookups, machine: &Machine) -> Result<Option<Secret>, ApiError> {
    lookups.secret(&machine.id.namespace, &machine.expected_secret().unwrap_or_default()).await
}

async fn note_admission(
    lookups: &Lookups,
    machine: Arc<Machine>,
    secret: Option<&Secret>,
    fingerprint: &Fingerprint,
    vantage: Vantage,
    freshness: Freshness,
) -> Result<Attempt, ApiError> {
    if !machine.is_azure || machine.is_deleting {
        return Ok(Attempt::Done);
    }
    let mut draft = Draft::read(lookups, &machine).await?;
    let around = lookups.surround(Arc::clone(&machine), freshness).await?;
    let case = around.case(secret, draft.record.as_ref());
    if case.payload().map(Payload::fingerprint) != Some(fingerprint) {
        return Ok(Attempt::NotStoredYet);
    }
    let mut examination = case.examine(vantage, lookups.judge());
    case.ignore().apply(&mut examination.findings);
    let admitted = Admitted {
        fingerprint: fingerprint.clone(),
        time: jiff::Timestamp::now(),
        whole: examination.is_whole,
        secret_uid: secret.map(|secret| secret.id.uid.clone()).unwrap_or_default(),
        secret_resource_version: secret.map(|secret| secret.resource_version.clone()).unwrap_or_default(),
    };
    draft.status.note_admission(admitted, &examination.findings, case.has_vm());
    // The record that we read may already be of a later Secret than the one we hold.
    if secret.is_some()
        && draft.record.is_some()
        && draft.is_changed()
        && !secret_of(lookups, &machine).await?.is_some_and(|now| now.holds(fingerprint))
    {
        return Ok(Attempt::Done);
    }
    draft.save(lookups, &machine).await
}

/// A record being changed. Saving fails with a conflict if another writer came between.
struct Draft {
    stored: Option<Object>,
    record: Option<Record>,
    status: Status,
}

impl Draft {
    async fn read(lookups: &Lookups, machine: &Machine) -> Result<Self, ApiError> {
        let stored: Option<Object> =
            lookups.api.get(kind::RECORD, &machine.id.namespace, &Record::name_for(machine)).await?;
        let record = stored.as_ref().and_then(Record::parse).filter(|record| record.belongs_to(machine));
        Ok(Self { status: record.as_ref().map(|record| record.status.clone()).unwrap_or_default(), stored, record })
    }

    fn is_changed(&self) -> bool {
        self.record.as_ref().map_or(self.status != Status::default(), |record| record.status != self.status)
    }

    async fn save(self, lookups: &Lookups, machine: &Machine) -> Result<Attempt, ApiError> {
        if self.is_changed() && !machine.is_deleting {
            lookups.api.save(kind::RECORD, &Record::to_object(machine, &self.status, self.stored.as_ref())).await?;
        }
        Ok(Attempt::Done)
    }
}
