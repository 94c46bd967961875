//! Records what the webhook let through.
//! Each review is checked against what was really stored, so replicas agree.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::records::Update;
use bootcheck::finding::{Finding, Rule};
use bootcheck::judge::{Occasion, Waivers};
use bootcheck::model::record::{Admitted, Seen, Status};
use bootcheck::model::token::AdmittedToken;
use bootcheck::model::{Facts, Machine, Secret};
use bootcheck::payload::{Fingerprint, Payload};
use jiff::{SignedDuration, Timestamp};

use super::machine_ref::MachineRef;
use super::queue::{Attempt, Publisher};
use crate::decision::Decision;
use crate::lookup::{Clue, Freshness, Links, Lookups, Objects, Wanted};

/// The API server's times are in whole seconds, and its clock is not ours.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(10);

#[derive(Hash)]
pub enum Admission {
    Secret {
        namespace: String,
        name: String,
        /// `None` for a Secret that holds no payload.
        fingerprint: Option<Fingerprint>,
        /// What the API server held before, with its fault.
        replaced: Option<(Fingerprint, Option<&'static Rule>)>,
    },
    /// `fingerprint` is `None` when the Secret could not be read.
    Machine {
        machine: MachineRef,
        secret_name: Option<String>,
        fingerprint: Option<Fingerprint>,
    },
}

impl Admission {
    pub fn of_machine(machine: &Machine, fingerprint: Option<Fingerprint>) -> Self {
        Self::Machine {
            machine: machine.into(),
            secret_name: machine.secret_name().map(str::to_owned),
            fingerprint,
        }
    }

    pub fn forget_replaced(&mut self) {
        if let Self::Secret { replaced, .. } = self {
            *replaced = None;
        }
    }
}

async fn secret_of(lookups: &Lookups, machine: &Machine) -> Result<Option<Secret>, ApiError> {
    lookups
        .secret(
            &machine.id.namespace,
            machine.expected_secret().as_deref(),
            Freshness::live(),
        )
        .await
}

/// One attempt to record an admission.
pub struct Writer<'a> {
    pub publisher: &'a Publisher,
    pub time: Timestamp,
    pub decision: Decision,
    pub freshness: Freshness,
}

impl Writer<'_> {
    pub async fn write(&self, admission: &Admission) -> Result<Attempt, ApiError> {
        let lookups = self.publisher.lookups();
        match admission {
            Admission::Secret {
                namespace,
                name,
                fingerprint,
                replaced,
            } => {
                let live = self.freshness.made_live();
                let Some(secret) = lookups.secret(namespace, Some(name), live).await? else {
                    return Ok(Attempt::NotStoredYet);
                };
                // If a later write has come already, what this one replaced is still worth knowing.
                let replaced = replaced.as_ref().filter(|(old, _)| !secret.holds(old));
                let replaced = replaced.map(|(old, fault)| Seen::new(old, self.time, *fault));
                self.note_secret(&secret, fingerprint.as_ref(), replaced)
                    .await
            }
            Admission::Machine {
                machine,
                secret_name,
                fingerprint,
            } => {
                let machine = machine.read(lookups).await?;
                let names_that_secret =
                    |machine: &Arc<Machine>| machine.secret_name() == secret_name.as_deref();
                let Some(machine) = machine.filter(names_that_secret) else {
                    return Ok(Attempt::NotStoredYet);
                };
                let secret = secret_of(lookups, &machine).await?;
                self.note(
                    machine,
                    secret.as_ref(),
                    fingerprint.as_ref(),
                    None,
                    Occasion::Report,
                )
                .await
            }
        }
    }

    /// Notes a Secret's write in the record of each machine that uses it.
    async fn note_secret(
        &self,
        secret: &Secret,
        fingerprint: Option<&Fingerprint>,
        replaced: Option<Seen>,
    ) -> Result<Attempt, ApiError> {
        let is_stored = match fingerprint {
            Some(fingerprint) => secret.holds(fingerprint),
            None => secret.data(secret.likely_key()).payload().is_none(),
        };
        if !is_stored && replaced.is_none() {
            return Ok(Attempt::NotStoredYet);
        }
        // Only a hand-made Secret's machines can change, and only a list finds them all.
        let freshness = match secret.rendered_by {
            Some(_) => self.freshness,
            None => self.freshness.made_live(),
        };
        let lookups = self.publisher.lookups();
        let users = lookups
            .search(Clue::Secret(secret), usize::MAX, freshness)
            .await?;
        // One machine's failure must not keep the others' records from being written.
        let mut first_error = None;
        for links in users {
            let Some(machine) = MachineRef::from(&links).read(lookups).await? else {
                continue;
            };
            if machine.expected_secret().as_ref() == Some(&secret.id.name) {
                let occasion = Occasion::AfterSecretWrite;
                let noted = self.note(
                    machine,
                    Some(secret),
                    fingerprint,
                    replaced.clone(),
                    occasion,
                );
                first_error = first_error.or(noted.await.err());
            }
        }
        first_error.map_or(Ok(Attempt::Done), Err)
    }

    async fn note(
        &self,
        machine: Arc<Machine>,
        secret: Option<&Secret>,
        fingerprint: Option<&Fingerprint>,
        replaced: Option<Seen>,
        occasion: Occasion,
    ) -> Result<Attempt, ApiError> {
        if !machine.is_azure || machine.is_deleting {
            return Ok(Attempt::Done);
        }
        let lookups = self.publisher.lookups();
        // Whether the VM existed at a rewrite decides later which bytes it was given.
        let freshness = if replaced.is_some() || self.may_have_errors() {
            self.freshness.made_live()
        } else {
            self.freshness
        };
        let linked = lookups
            .read_around(&Links::of(&machine), Wanted::default(), freshness)
            .await?;
        let mut update = Update::begin(&lookups.api, &machine).await?;
        let objects = Objects {
            machine: Some(Arc::clone(&machine)),
            ..linked
        };
        let record = update.record.clone();
        let facts = Facts {
            record: record.as_ref(),
            source: secret.into(),
            ..objects.facts()
        };
        let stored = facts
            .payload()
            .map(Payload::fingerprint)
            .filter(|stored| fingerprint.is_none_or(|it| it == *stored));
        if self.may_have_errors() && facts.data().is_some() && facts.payload().is_none() {
            let findings = self.waived(&facts, lookups.examine(&facts, occasion).await.findings);
            update.status.note_no_payload(&findings);
            self.announce(&machine, &facts, &findings);
        } else if stored.is_none() && replaced.is_none() {
            return Ok(Attempt::NotStoredYet);
        }

        self.note_rewrites(&mut update.status, &facts, stored, replaced);
        if let Some(stored) = stored {
            let findings = self
                .note_admission(&mut update.status, &facts, stored, occasion)
                .await?;
            // The record that we read may already be of a later Secret than the one we hold.
            if secret.is_some() && update.record.is_some() && update.has_new_status() {
                let now = secret_of(lookups, &machine).await?;
                if !now.is_some_and(|now| now.holds(stored)) {
                    return Err(ApiError::conflict("the Secret changed meanwhile"));
                }
            }
            self.announce(&machine, &facts, &findings);
        }
        update.save(&lookups.api, &machine).await?;
        Ok(Attempt::Done)
    }

    /// Notes the bytes that the Secret no longer holds:
    /// those last admitted, and those that this write replaced.
    fn note_rewrites(
        &self,
        status: &mut Status,
        facts: &Facts,
        stored: Option<&Fingerprint>,
        replaced: Option<Seen>,
    ) {
        let vm_existed = facts.has_vm() || facts.progress().any(|progress| progress.is_creating);
        // A review may be replayed long after the rewrite,
        // and must not renew the grace of the earlier bytes.
        let written = facts.secret().and_then(|secret| secret.data_written);
        let time = written.map_or(self.time, |written| self.time.min(written + CLOCK_SLACK));
        let last_admitted = status.admitted.as_ref().map(|admitted| Seen {
            time,
            ..admitted.seen.clone()
        });
        let superseded =
            last_admitted.filter(|last| stored.is_some_and(|stored| *stored != last.fingerprint));
        for seen in superseded.into_iter().chain(replaced) {
            status.note_rewrite(seen, vm_existed, facts.is_pool());
        }
    }

    /// Judges the stored bytes, notes them, and gives their findings.
    async fn note_admission(
        &self,
        status: &mut Status,
        facts: &Facts<'_>,
        stored: &Fingerprint,
        occasion: Occasion,
    ) -> Result<Vec<Finding>, ApiError> {
        let examination = self
            .publisher
            .lookups()
            .examine_to_refuse(facts, occasion)
            .await?;
        let secret = facts.secret();
        let admitted = Admitted {
            seen: Seen::new(stored, self.time, examination.first_fault()),
            whole: examination.is_whole,
            secret_uid: secret.map(|it| it.id.uid.clone()).unwrap_or_default(),
            secret_resource_version: secret
                .map(|it| it.resource_version.clone())
                .unwrap_or_default(),
            unknown: Default::default(),
        };
        let findings = self.waived(facts, examination.findings);
        status.note_admission(admitted, &findings);
        if let Some(payload) = facts.payload().filter(|_| facts.is_pool()) {
            AdmittedToken::note(payload, &mut status.tokens);
        }
        Ok(findings)
    }

    fn waived(&self, facts: &Facts, findings: Vec<Finding>) -> Vec<Finding> {
        let warn_only = &self.publisher.lookups().warn_only;
        Waivers::for_report(facts)
            .lowering(warn_only)
            .apply(findings)
    }

    fn may_have_errors(&self) -> bool {
        matches!(self.decision, Decision::Unchecked | Decision::WouldRefuse)
    }

    /// Tells the machine of errors that were let through.
    fn announce(&self, machine: &Machine, facts: &Facts, findings: &[Finding]) {
        // A machine that shares the Secret and already has its node would not have been refused.
        let would_be_waived = self.decision == Decision::WouldRefuse
            && facts.has_used_its_payload()
            && facts.has_node();
        if self.may_have_errors() && !would_be_waived {
            self.publisher
                .announce(machine, true, self.decision, findings);
        }
    }
}
