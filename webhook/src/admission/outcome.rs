//! What came of a review: its findings, and what to publish once it is answered.

use std::sync::Arc;

use bootcheck::finding::{Finding, has_error};
use bootcheck::model::{Identity, KubernetesVersion, Machine};
use bootcheck::payload::Fingerprint;

use crate::decision::Decision;
use crate::publish::{Admission, Caller, Change, Publisher, Refusal, RefusedWrite};

#[derive(Default)]
pub struct Outcome {
    /// There was no time to judge the payload, because costly ones were in the way.
    pub was_too_busy: bool,
    pub findings: Vec<Finding>,
    /// To be recorded if the write goes through.
    pub admission: Option<Admission>,
    /// A controller may be the writer, and then nobody reads the warnings.
    pub upgrade: Option<Upgrade>,
    faulted: Vec<Faulted>,
}

/// A rollout that is said to change to a version which its template does not fit.
#[derive(Clone)]
pub struct Upgrade {
    pub rollout: Identity,
    pub version: Option<KubernetesVersion>,
}

/// A machine whose payload has an error.
struct Faulted {
    machine: Arc<Machine>,
    write: RefusedWrite,
    fingerprint: Option<Fingerprint>,
    findings: Vec<Finding>,
}

impl Outcome {
    pub fn of(findings: Vec<Finding>) -> Self {
        Self {
            findings,
            ..Self::default()
        }
    }

    pub fn admitting(admission: Option<Admission>) -> Self {
        Self {
            admission,
            ..Self::default()
        }
    }

    /// Adds one machine's findings.
    pub fn add(
        &mut self,
        machine: Option<&Arc<Machine>>,
        write: RefusedWrite,
        fingerprint: Option<&Fingerprint>,
        findings: Vec<Finding>,
    ) {
        let earlier = self.findings.len();
        for finding in &findings {
            // Machines that share a Secret mostly share its faults.
            let is_same = |known: &Finding| {
                known.fault == finding.fault && known.severity() == finding.severity()
            };
            if !self.findings[..earlier].iter().any(is_same) {
                self.findings.push(finding.clone());
            }
        }
        if has_error(&findings)
            && let Some(machine) = machine.cloned()
        {
            self.faulted.push(Faulted {
                machine,
                write,
                fingerprint: fingerprint.cloned(),
                findings,
            });
        }
    }

    pub fn publish(self, decision: Decision, caller: Caller, publisher: &Publisher) {
        if decision == Decision::Refused {
            for Faulted {
                machine,
                write,
                fingerprint,
                findings,
            } in self.faulted
            {
                publisher.refuse(Refusal {
                    write,
                    caller,
                    machine,
                    fingerprint,
                    findings,
                });
            }
        } else if let Some(admission) = self.admission {
            publisher.record(Change::Admitted {
                admission,
                time: jiff::Timestamp::now(),
                decision,
            });
        }
    }
}
