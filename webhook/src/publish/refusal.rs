//! Tells a machine of a refused write, once the API server's own objects bear the refusal out.
//!
//! A refused write is never stored,
//! and anyone who reaches a server that was started by hand can send a review.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::objects;
use bootcheck::cluster::records::Update;
use bootcheck::finding::{Finding, has_error};
use bootcheck::judge::{Occasion, Request, Waivers};
use bootcheck::model::{Facts, Machine, MachineKind, kind};
use bootcheck::payload::{Fingerprint, Payload};

use super::queue::{Attempt, Job, Publisher};
use crate::decision::Decision;
use crate::lookup::{Freshness, Links, Lookups, Wanted};

/// Who sent a review.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// It knew the secret path, or showed a client certificate.
    ApiServer,
    Unknown,
}

pub enum RefusedWrite {
    /// `owner_uid` is that of the config which is said to have rendered it.
    SecretCreate {
        owner_uid: Option<String>,
    },
    /// `old` is what the Secret is said to hold now.
    SecretUpdate {
        old: Option<Fingerprint>,
    },
    MachineCreate,
    MachineUpdate,
}

pub struct Refusal {
    pub write: RefusedWrite,
    pub caller: Caller,
    /// For a write to a machine, as the review has it.
    pub machine: Arc<Machine>,
    /// `None` when the Secret has no readable payload.
    pub fingerprint: Option<Fingerprint>,
    pub findings: Vec<Finding>,
}

impl Publisher {
    pub fn refuse(&self, refusal: Refusal) {
        if self.is_news(refusal.sameness()) {
            let refusal = Arc::new(refusal);
            self.enqueue(Job::Record, move |publisher, _| {
                let refusal = Arc::clone(&refusal);
                async move { refusal.write(&publisher).await.map(|()| Attempt::Done) }
            });
        }
    }
}

impl Refusal {
    /// Equal for a controller's repeats.
    fn sameness(&self) -> impl std::hash::Hash {
        let faults: Vec<_> = self
            .findings
            .iter()
            .filter(|it| it.is_error())
            .map(|it| &it.fault)
            .collect();
        // A machine that is never created comes back under a new UID,
        // and from a set under a new name.
        let machine = &self.machine;
        let is_unborn = matches!(self.write, RefusedWrite::MachineCreate);
        let set = machine
            .controller
            .as_ref()
            .filter(|_| is_unborn)
            .map(|set| &set.uid);
        let own = (
            &machine.id.name,
            Some(&machine.id.uid).filter(|_| !is_unborn),
        );
        (
            &machine.id.namespace,
            machine.kind,
            set.ok_or(own),
            std::mem::discriminant(&self.write),
            faults,
        )
    }

    async fn write(&self, publisher: &Publisher) -> Result<(), ApiError> {
        let lookups = publisher.lookups();
        if let RefusedWrite::MachineCreate = self.write {
            if self.caller == Caller::ApiServer || self.is_made_by_its_set(lookups).await? {
                publisher.announce(&self.machine, false, Decision::Refused, &self.findings);
            }
            return Ok(());
        }
        let found = lookups
            .read_machine(
                &Links::of(&self.machine),
                Wanted::SECRET_AND_RECORD,
                Freshness::live(),
            )
            .await?;
        let objects = found.unwrap_or_default();
        let facts = objects.facts();
        // Another machine may have taken its name.
        let uid = &self.machine.id.uid;
        let Some(machine) = facts
            .machine
            .filter(|machine| uid.is_empty() || machine.id.uid == *uid)
        else {
            return Ok(());
        };
        if facts.has_used_its_payload() {
            return Ok(());
        }

        let stored = facts.payload().map(Payload::fingerprint);
        let mut findings = self.findings.clone();
        let is_borne_out = match &self.write {
            _ if self.caller == Caller::ApiServer => true,
            // Only one who may read the config knows its UID.
            RefusedWrite::SecretCreate { owner_uid } => {
                objects.secret.is_none()
                    && facts
                        .config
                        .is_some_and(|config| Some(&config.uid) == owner_uid.as_ref())
            }
            RefusedWrite::SecretUpdate { old } => old.is_some() && old.as_ref() == stored,
            _ => {
                findings = judge_stored(lookups, &facts).await?;
                machine.expected_secret() == self.machine.expected_secret() && has_error(&findings)
            }
        };
        if !is_borne_out {
            return Ok(());
        }
        // A refused rewrite leaves the machine as it was,
        // and a later write may have passed already.
        let is_refused_as_stored =
            machine.secret_name().is_none() && stored == self.fingerprint.as_ref();
        let mut saved = Ok(());
        if machine.custom_data().is_none() && (objects.secret.is_none() || is_refused_as_stored) {
            let mut update = Update::begin(&lookups.api, machine).await?;
            update
                .status
                .note_refusal(self.fingerprint.clone(), &findings);
            saved = update.save(&lookups.api, machine).await;
        }
        publisher.announce(machine, true, Decision::Refused, &findings);
        saved
    }

    /// Whether its controller is a set that exists, and that gives its machines this Secret.
    async fn is_made_by_its_set(&self, lookups: &Lookups) -> Result<bool, ApiError> {
        let Some(owner) = &self.machine.controller else {
            return Ok(false);
        };
        let kinds = [kind::MACHINE_SET, MachineKind::OpenShiftMachineSet.kind()];
        let Some(kind) = kinds.into_iter().find(|kind| owner.is(*kind)) else {
            return Ok(false);
        };
        let Some(set) = lookups
            .api
            .get(kind, &self.machine.id.namespace, &owner.name)
            .await?
        else {
            return Ok(false);
        };
        let secret = objects::rollout(&set)
            .filter(|it| it.may_be_on_azure())
            .and_then(|it| it.secret)
            .or_else(|| objects::machine(&set)?.expected_secret());
        Ok(set.uid() == owner.uid
            && secret.is_some()
            && secret.as_deref() == self.machine.secret_name())
    }
}

async fn judge_stored(lookups: &Lookups, facts: &Facts<'_>) -> Result<Vec<Finding>, ApiError> {
    let examination = lookups.examine_to_refuse(facts, Occasion::BeforeVm).await?;
    Ok(Waivers::for_request(facts, Request::Update)
        .lowering(&lookups.warn_only)
        .apply(examination.findings))
}
