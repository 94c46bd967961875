//! Changes to BootstrapRecords, as the webhook and the gate queue them.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::records::Update;
use bootcheck::finding::Finding;
use bootcheck::model::record::Submitted;
use jiff::Timestamp;

use super::admission::{Admission, Writer};
use super::machine_ref::MachineRef;
use super::queue::{Attempt, Job, Publisher};
use crate::decision::Decision;
use crate::lookup::Freshness;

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
