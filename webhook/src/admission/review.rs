//! What a request asks to have judged, and what came of it.

use std::fmt;
use std::sync::Arc;

use bootcheck::analysis::{Moment, Request, Waivers, examine_stored};
use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::{Object, objects};
use bootcheck::finding::{Finding, Waiver, has_error};
use bootcheck::judge::{self, Fingerprint};
use bootcheck::model::{Facts, Identity, Machine};

use super::class::ClassWrite;
use super::machine::MachineWrite;
use super::secret::SecretWrite;
use super::template::TemplateWrite;
use super::wire;
use crate::decision::{Decision, unchecked};
use crate::lookup::Lookups;
use crate::publish::{Admission, Change, Publisher};

pub enum Review {
    Secret(Box<SecretWrite>),
    Machine(MachineWrite),
    Template(Box<TemplateWrite>),
    Class(ClassWrite),
    /// A write that is none of our business.
    Other,
    Unreadable,
}

impl Review {
    /// Repeats the chart's filter, so that the answer is right even where the filter is absent.
    pub fn of(request: wire::Request) -> Self {
        let is_write = ["CREATE", "UPDATE"].contains(&request.operation.as_str())
            && request.sub_resource.unwrap_or_default().is_empty();
        match request.object {
            Some(object) if object.kind.is_empty() => Self::Unreadable,
            Some(object) if is_write && !object.is_deleting() => Self::of_write(&object, request.old_object.as_ref()),
            _ => Self::Other,
        }
    }

    fn of_write(object: &Object, old: Option<&Object>) -> Self {
        let request = match old {
            Some(_) => Request::Update,
            None if object.is_restored() => Request::Restore,
            None => Request::Create,
        };
        if let Some(secret) = objects::secret(object) {
            let old = old.and_then(objects::secret);
            if old.as_ref().is_some_and(|old| old.has_same_data(&secret)) {
                return Self::Other;
            }
            return Self::Secret(Box::new(SecretWrite { secret, old, request }));
        }
        if let Some(machine) = objects::machine(object).filter(|machine| machine.is_azure) {
            let old = old.and_then(objects::machine);
            let is_unchanged = old.as_ref().is_some_and(|old| {
                old.secret_name() == machine.secret_name() && old.custom_data() == machine.custom_data()
            });
            // A Cluster API machine gets its Secret's name later; the others never do.
            if !is_unchanged && (!machine.is_cluster_api() || machine.secret_name().is_some()) {
                return Self::Machine(MachineWrite { machine: Arc::new(machine), old: old.map(Box::new), request });
            }
        }
        let class = || ClassWrite::of(object).map_or(Self::Other, Self::Class);
        TemplateWrite::of(object, old).map(Box::new).map_or_else(class, Self::Template)
    }

    pub fn source(&self) -> &'static str {
        match self {
            Self::Secret(_) => "secret",
            Self::Machine(_) => "machine",
            Self::Template(_) | Self::Class(_) => "template",
            Self::Other | Self::Unreadable => "other",
        }
    }

    pub async fn judge(&self, lookups: &Lookups) -> Result<Outcome, ApiError> {
        let findings = match self {
            Self::Secret(write) => return write.judge(lookups).await,
            Self::Machine(write) => return Box::pin(write.judge(lookups)).await,
            Self::Class(write) => return Ok(Box::pin(write.judge(lookups.warn_only)).await),
            Self::Template(write) => return Box::pin(write.judge(lookups)).await,
            Self::Other => Vec::new(),
            Self::Unreadable => vec![unchecked("the object is too complex or is not of the expected form")],
        };
        Ok(Outcome { findings, ..Outcome::default() })
    }

    /// Admits, says what is suspected, and has the check finished afterwards.
    pub fn unchecked(&self, cause: &ApiError) -> Outcome {
        let (suspicions, admission) = match self {
            Self::Secret(write) => write.unchecked(),
            Self::Machine(write) => write.unchecked(),
            _ => (Vec::new(), None),
        };
        Outcome {
            findings: [unchecked(cause)].into_iter().chain(suspicions).collect(),
            admission,
            ..Outcome::default()
        }
    }
}

/// The errors that the payload shows at once and by itself.
pub fn suspicions(facts: &Facts) -> Vec<Finding> {
    let judgement = facts.payload().and_then(|payload| judge::judge_quickly(facts.input(payload)));
    let mut findings = examine_stored(facts, judgement.as_ref(), Moment::Writing).findings;
    findings.retain(Finding::is_error);
    Waivers::all(Waiver::NotConfirmed).apply(findings)
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(write) => write.secret.id.fmt(f),
            Self::Machine(write) => write.machine.id.fmt(f),
            Self::Template(write) => write.id.fmt(f),
            Self::Class(write) => write.class.id.fmt(f),
            Self::Other | Self::Unreadable => f.write_str("another object"),
        }
    }
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    /// To be recorded if the write goes through.
    pub admission: Option<Admission>,
    faulted: Vec<Faulted>,
    /// What is being upgraded. A controller may be the writer, and then nobody reads the warnings.
    upgraded: Option<Identity>,
}

/// A machine whose payload has an error.
struct Faulted {
    machine: Arc<Machine>,
    exists: bool,
    fingerprint: Option<Fingerprint>,
    findings: Vec<Finding>,
}

impl Outcome {
    pub fn admitting(admission: Option<Admission>) -> Self {
        Self { admission, ..Self::default() }
    }

    pub fn of_template(findings: Vec<Finding>, upgraded: Option<Identity>) -> Self {
        Self { findings, upgraded, ..Self::default() }
    }

    /// Adds one machine's findings. `exists` is false while the machine itself is being created.
    pub fn add(
        &mut self,
        machine: Option<&Arc<Machine>>,
        exists: bool,
        fingerprint: Option<&Fingerprint>,
        findings: Vec<Finding>,
    ) {
        let earlier = self.findings.len();
        for finding in &findings {
            // Machines that share a Secret mostly share its faults.
            let is_same = |known: &Finding| known.fault == finding.fault && known.severity() == finding.severity();
            if !self.findings[..earlier].iter().any(is_same) {
                self.findings.push(finding.clone());
            }
        }
        if has_error(&findings)
            && let Some(machine) = machine.cloned()
        {
            self.faulted.push(Faulted { machine, exists, fingerprint: fingerprint.cloned(), findings });
        }
    }

    pub fn publish(self, decision: Decision, publisher: &Publisher) {
        let is_refused = decision == Decision::Refused;
        if let Some(rollout) = self.upgraded {
            publisher.announce_upgrade(rollout, &self.findings);
        }
        for Faulted { machine, exists, fingerprint, findings } in self.faulted {
            publisher.announce(&machine, exists || !is_refused, decision, &findings);
            if is_refused && exists {
                publisher.record(Change::Refused { machine: machine.as_ref().into(), fingerprint, findings });
            }
        }
        if !is_refused && let Some(admission) = self.admission {
            let (time, is_checked) = (jiff::Timestamp::now(), decision != Decision::Unchecked);
            publisher.record(Change::Admitted { admission, time, is_checked });
        }
    }
}
