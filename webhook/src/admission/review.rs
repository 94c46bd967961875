//! What a request asks to have judged, and what came of it.

use std::fmt;
use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::template::Template;
use bootcheck::cluster::{Identity, Machine, Object, Secret, kind};
use bootcheck::examine::{Case, Ignore, Vantage};
use bootcheck::finding::{Finding, Severity, has_error};
use bootcheck::payload::Fingerprint;

use super::machine::MachineWrite;
use super::secret::SecretWrite;
use super::wire::Request;
use crate::decision::{Decision, unchecked};
use crate::lookup::Lookups;
use crate::publish::{Admission, Change, Publisher};

pub enum Review {
    Secret(Box<SecretWrite>),
    Machine(MachineWrite),
    /// A kubeadm config or template, with its warnings.
    Template(Identity, Vec<Finding>),
    /// A write that is none of our business.
    Other,
    Unreadable,
}

impl Review {
    /// Repeats the chart's filter, so that the answer is right even where the filter is absent.
    pub fn of(request: Request) -> Self {
        let is_write = ["CREATE", "UPDATE"].contains(&request.operation.as_str())
            && request.sub_resource.unwrap_or_default().is_empty();
        let Some(object) = request.object.filter(|object| is_write && !object.is_deleting()) else {
            return Self::Other;
        };
        let old = request.old_object;
        let is_restore = old.is_none() && object.is_restored();
        if object.is(kind::SECRET) {
            let (secret, old) = (Secret::parse(&object), old.as_ref().map(Secret::parse));
            return match old.as_ref().is_some_and(|old| old.has_same_data(&secret)) {
                true => Self::Other,
                false => Self::Secret(Box::new(SecretWrite { secret, old, is_restore })),
            };
        }
        if let Some(machine) = Machine::parse(&object).filter(|machine| machine.is_azure) {
            let old = old.as_ref().and_then(Machine::parse);
            let is_unchanged =
                old.as_ref().is_some_and(|old| old.secret_name == machine.secret_name && old.inline == machine.inline);
            // A Cluster API machine gets its Secret's name later; the others never do.
            let awaits_name = machine.infra.is_some() && machine.secret_name.is_none();
            return match is_unchanged || awaits_name {
                true => Self::Other,
                false => Self::Machine(MachineWrite { machine: Arc::new(machine), old: old.map(Box::new), is_restore }),
            };
        }
        Self::of_template(&object).unwrap_or(Self::Other)
    }

    /// Only ever warnings, since patches may still change a template.
    fn of_template(object: &Object) -> Option<Self> {
        let template = Template::of(object).filter(|template| !template.is_for_other_infrastructure())?;
        let predictions = template.predict(None, Ignore::default()).into_iter();
        Some(Self::Template(
            object.identity(),
            predictions.map(|it| Finding { severity: Severity::Warning, ..it.finding }).collect(),
        ))
    }

    pub fn source(&self) -> &'static str {
        match self {
            Self::Secret(_) => "secret",
            Self::Machine(_) => "machine",
            Self::Template(..) => "template",
            Self::Other | Self::Unreadable => "other",
        }
    }

    pub async fn rule(&self, lookups: &Lookups) -> Result<Ruling, ApiError> {
        match self {
            Self::Secret(write) => write.rule(lookups).await,
            Self::Machine(write) => Box::pin(write.rule(lookups)).await,
            Self::Template(_, warnings) => Ok(Ruling::of(warnings.clone())),
            Self::Other => Ok(Ruling::default()),
            Self::Unreadable => {
                Ok(Ruling::of(vec![unchecked("the object is too complex or is not of the expected form")]))
            }
        }
    }

    /// What the payload alone shows, for when its machine cannot be read.
    pub fn suspicions(&self, lookups: &Lookups) -> Vec<Finding> {
        let case = match self {
            Self::Secret(write) if write.secret.is_meant_for_bootstrap() => {
                Case { secret: Some(&write.secret), ..Case::default() }
            }
            _ => return Vec::new(),
        };
        let mut findings = case.examine(Vantage::Write, lookups.judge()).findings;
        findings.retain(Finding::is_error);
        findings.iter_mut().for_each(|finding| {
            finding.excuse("It is let through, because a refusal needs a live read of its machine.")
        });
        findings
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Secret(write) => write.secret.id.fmt(f),
            Self::Machine(write) => write.machine.id.fmt(f),
            Self::Template(id, _) => id.fmt(f),
            Self::Other | Self::Unreadable => f.write_str("another object"),
        }
    }
}

#[derive(Default)]
pub struct Ruling {
    pub findings: Vec<Finding>,
    /// To be recorded if the write goes through.
    pub admission: Option<Admission>,
    faulted: Vec<Faulted>,
}

/// A machine whose payload has an error.
struct Faulted {
    machine: Arc<Machine>,
    exists: bool,
    fingerprint: Option<Fingerprint>,
    findings: Vec<Finding>,
}

impl Ruling {
    pub fn of(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }

    /// Adds one machine's findings. `exists` is false while the machine itself is being created.
    pub fn add(
        &mut self,
        machine: Option<&Arc<Machine>>,
        exists: bool,
        fingerprint: Option<&Fingerprint>,
        findings: Vec<Finding>,
    ) {
        for finding in &findings {
            // Machines that share a Secret mostly share its faults.
            if !self.findings.iter().any(|known| known.message == finding.message) {
                self.findings.push(finding.clone());
            }
        }
        if let Some(machine) = machine.filter(|_| has_error(&findings)) {
            self.faulted.push(Faulted {
                machine: Arc::clone(machine),
                exists,
                fingerprint: fingerprint.cloned(),
                findings,
            });
        }
    }

    pub fn publish(self, decision: Decision, publisher: &Publisher) {
        let is_refused = decision == Decision::Refused;
        for Faulted { machine, exists, fingerprint, findings } in self.faulted {
            publisher.announce(&machine, exists || !is_refused, decision, &findings);
            if is_refused && exists {
                publisher.record(Change::Refused { machine: machine.as_ref().into(), fingerprint, findings });
            }
        }
        if let Some(admission) = self.admission.filter(|_| !is_refused) {
            publisher.record(Change::Admitted(admission));
        }
    }
}
