//! Changes to BootstrapRecords. Each is checked against what was really stored, so replicas agree.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::records::Update;
use bootcheck::finding::{Finding, Rule};
use bootcheck::judge::{Occasion, Waivers};
use bootcheck::model::record::{Admitted, Seen, Submitted};
use bootcheck::model::{Facts, Machine, MachineKind, Secret};
use bootcheck::payload::{Fingerprint, Payload};
use jiff::{SignedDuration, Timestamp};

use super::queue::{Attempt, Job, Publisher};
use crate::decision::Decision;
use crate::lookup::{Clue, Freshness, Links, Lookups, Objects, Wanted};

/// The API server's times are in whole seconds, and its clock is not ours.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(10);

#[derive(Clone, Hash)]
pub struct MachineRef {
    kind: MachineKind,
    namespace: String,
    name: String,
    /// Empty for whichever machine has the name.
    uid: String,
}

impl From<&Machine> for MachineRef {
    fn from(machine: &Machine) -> Self {
        let id = machine.id.clone();
        Self {
            kind: machine.kind,
            namespace: id.namespace,
            name: id.name,
            uid: id.uid,
        }
    }
}

impl From<&Links> for MachineRef {
    fn from(links: &Links) -> Self {
        Self {
            kind: links.kind,
            namespace: links.namespace.to_string(),
            name: links.name.to_string(),
            uid: String::new(),
        }
    }
}

impl MachineRef {
    pub(super) async fn read(&self, lookups: &Lookups) -> Result<Option<Arc<Machine>>, ApiError> {
        let machine = lookups
            .machine(self.kind, &self.namespace, &self.name, Freshness::live())
            .await?;
        Ok(machine.filter(|machine| machine.id.uid == self.uid || self.uid.is_empty()))
    }
}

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

/// What the gate knows of the end of a request.
#[derive(Clone)]
pub enum Answer {
    /// With the ID of the payload's join token.
    Accepted(Option<String>),
    /// By the gate.
    Refused,
    /// By Azure, with this HTTP status.
    Declined(u16),
    Unknown,
}

pub enum Change {
    Admitted {
        admission: Admission,
        time: Timestamp,
        decision: Decision,
    },
    Submitted {
        machine: MachineRef,
        submitted: Submitted,
        answer: Answer,
        findings: Vec<Finding>,
    },
}

impl Publisher {
    pub fn record(&self, change: Change) {
        let job = match &change {
            Change::Admitted {
                admission,
                decision,
                ..
            } => Job::RecordOnce(self.hash((admission, decision))),
            Change::Submitted { .. } => Job::Record,
        };
        let change = Arc::new(change);
        self.enqueue(job, move |publisher, freshness| {
            let change = Arc::clone(&change);
            async move { change.write(&publisher, freshness).await }
        });
    }
}

impl Change {
    async fn write(
        &self,
        publisher: &Publisher,
        freshness: Freshness,
    ) -> Result<Attempt, ApiError> {
        let lookups = publisher.lookups();
        match self {
            Self::Admitted {
                admission,
                time,
                decision,
            } => {
                Writer {
                    publisher,
                    time: *time,
                    decision: *decision,
                    freshness,
                }
                .write(admission)
                .await
            }
            Self::Submitted {
                machine,
                submitted,
                answer,
                findings,
            } => {
                let Some(machine) = machine.read(lookups).await? else {
                    return Ok(Attempt::Done);
                };
                let mut update = Update::begin(&lookups.api, &machine).await?;
                let status = &mut update.status;
                let mut submitted = submitted.clone();
                match answer {
                    Answer::Unknown => status.note_unaccepted(submitted, findings),
                    Answer::Declined(azure_status) => {
                        submitted.azure_status = Some(*azure_status);
                        status.note_unaccepted(submitted, findings);
                    }
                    Answer::Refused => _ = status.note_submission(submitted, findings),
                    Answer::Accepted(token_id) => {
                        if status.note_submission(submitted, findings) {
                            status.sent_token_id.clone_from(token_id);
                        }
                    }
                }
                update
                    .save(&lookups.api, &machine)
                    .await
                    .map(|()| Attempt::Done)
            }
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
struct Writer<'a> {
    publisher: &'a Publisher,
    time: Timestamp,
    decision: Decision,
    freshness: Freshness,
}

impl Writer<'_> {
    async fn write(&self, admission: &Admission) -> Result<Attempt, ApiError> {
        let lookups = self.publisher.lookups();
        let live = self.freshness.made_live();
        match admission {
            Admission::Secret {
                namespace,
                name,
                fingerprint,
                replaced,
            } => {
                let Some(secret) = lookups.secret(namespace, Some(name), live).await? else {
                    return Ok(Attempt::NotStoredYet);
                };
                // If a later write has come already, what this one replaced is still worth knowing.
                let replaced = replaced.as_ref().filter(|(old, _)| !secret.holds(old));
                let is_stored = fingerprint
                    .as_ref()
                    .map_or(secret.data(secret.likely_key()).payload().is_none(), |it| {
                        secret.holds(it)
                    });
                if !is_stored && replaced.is_none() {
                    return Ok(Attempt::NotStoredYet);
                }
                let replaced = replaced.map(|(old, fault)| Seen::new(old, self.time, *fault));
                // Only a hand-made Secret's machines can change, and only a list finds them all.
                let freshness = if secret.rendered_by.is_some() {
                    self.freshness
                } else {
                    live
                };
                let mut outcome = Ok(Attempt::Done);
                for links in lookups
                    .search(Clue::Secret(&secret), usize::MAX, freshness)
                    .await?
                {
                    let Some(machine) = MachineRef::from(&links).read(lookups).await? else {
                        continue;
                    };
                    if machine.expected_secret().as_ref() == Some(name) {
                        let noted = self.note(
                            machine,
                            Some(&secret),
                            fingerprint.as_ref(),
                            replaced.clone(),
                            Occasion::AfterSecretWrite,
                        );
                        outcome = outcome.and(noted.await.map(|_| Attempt::Done));
                    }
                }
                outcome
            }
            Admission::Machine {
                machine,
                secret_name,
                fingerprint,
            } => {
                let machine = machine.read(lookups).await?;
                let Some(machine) =
                    machine.filter(|machine| machine.secret_name() == secret_name.as_deref())
                else {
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
            let findings = lookups.examine(&facts, occasion).await.findings;
            let findings = Waivers::for_report(&facts)
                .lowering(&lookups.warn_only)
                .apply(findings);
            update.status.note_no_payload(&findings);
            self.announce(&machine, &facts, &findings);
        } else if stored.is_none() && replaced.is_none() {
            return Ok(Attempt::NotStoredYet);
        }

        let vm_existed = facts.has_vm() || facts.progress().any(|progress| progress.is_creating);
        // A review may be replayed long after the rewrite, and must not renew the grace of the earlier bytes.
        let written = secret
            .and_then(|secret| secret.data_written)
            .map(|time| time + CLOCK_SLACK);
        let rewritten = written.map_or(self.time, |written| written.min(self.time));
        let last_admitted = update.status.admitted.as_ref().map(|admitted| Seen {
            time: rewritten,
            ..admitted.seen.clone()
        });
        let superseded =
            last_admitted.filter(|last| stored.is_some_and(|stored| *stored != last.fingerprint));
        for seen in superseded.into_iter().chain(replaced) {
            update
                .status
                .note_rewrite(seen, vm_existed, facts.is_pool());
        }
        if let Some(stored) = stored {
            let examination = lookups.examine_to_refuse(&facts, occasion).await?;
            let admitted = Admitted {
                seen: Seen::new(stored, self.time, examination.first_fault()),
                whole: examination.is_whole,
                secret_uid: secret
                    .map(|secret| secret.id.uid.clone())
                    .unwrap_or_default(),
                secret_resource_version: secret
                    .map(|secret| secret.resource_version.clone())
                    .unwrap_or_default(),
                unknown: Default::default(),
            };
            let findings = Waivers::for_report(&facts)
                .lowering(&lookups.warn_only)
                .apply(examination.findings);
            update.status.note_admission(admitted, &findings);
            // The record that we read may already be of a later Secret than the one we hold.
            let may_be_stale =
                secret.is_some() && update.record.is_some() && update.has_new_status();
            if may_be_stale
                && !secret_of(lookups, &machine)
                    .await?
                    .is_some_and(|now| now.holds(stored))
            {
                return Err(ApiError::conflict("the Secret changed meanwhile"));
            }
            self.announce(&machine, &facts, &findings);
        }
        update
            .save(&lookups.api, &machine)
            .await
            .map(|()| Attempt::Done)
    }

    fn may_have_errors(&self) -> bool {
        matches!(self.decision, Decision::Unchecked | Decision::WouldRefuse)
    }

    /// Tells the machine of errors that were let through.
    fn announce(&self, machine: &Machine, facts: &Facts, findings: &[Finding]) {
        // Those that share a Secret and have their VM would not have been held back.
        let would_be_waived = self.decision == Decision::WouldRefuse
            && facts.has_used_its_payload()
            && facts.has_node();
        if self.may_have_errors() && !would_be_waived {
            self.publisher
                .announce(machine, true, self.decision, findings);
        }
    }
}
