//! Records a request to Azure, however it ends.

use std::sync::Arc;

use bootcheck::finding::Waiver;
use bootcheck::model::azure::VmRequest;
use bootcheck::model::record::{Seen, Submitted};
use bootcheck::payload::kubeadm::join_token_id;
use http::StatusCode;
use jiff::Timestamp;

use super::inspect::{Inspection, inspect};
use crate::decision::Decision;
use crate::lookup::Lookups;
use crate::publish::{Answer, Attempt, Change, Publisher};

/// Writes its record when it is dropped.
pub struct Submission(Option<Pending>);

struct Pending {
    lookups: Lookups,
    publisher: Publisher,
    request: VmRequest,
    /// `None` if it could not be made in time.
    inspection: Option<Inspection>,
    decision: Decision,
    time: Timestamp,
    answer: Answer,
}

impl Submission {
    pub fn new(
        cluster: Option<(Lookups, Publisher)>,
        request: VmRequest,
        inspection: Option<Inspection>,
        decision: Decision,
    ) -> Self {
        let time = Timestamp::now();
        let answer = if decision == Decision::Refused {
            Answer::Refused
        } else {
            Answer::Unknown
        };
        Self(cluster.map(|(lookups, publisher)| Pending {
            lookups,
            publisher,
            request,
            inspection,
            decision,
            time,
            answer,
        }))
    }

    pub fn answered(&mut self, status: StatusCode) {
        if let Some(pending) = &mut self.0 {
            let token_id = || join_token_id(pending.request.payload().expose());
            pending.answer = if status.is_success() {
                Answer::Accepted(token_id())
            } else {
                Answer::Declined(status.as_u16())
            };
        }
    }

    pub fn never_sent(&mut self) {
        self.0 = None;
    }
}

impl Drop for Submission {
    fn drop(&mut self) {
        let Some(mut pending) = self.0.take() else {
            return;
        };
        if let Some(inspection) = pending.inspection.take() {
            return pending.publish(inspection);
        }
        let publisher = pending.publisher.clone();
        let pending = Arc::new(pending);
        publisher.check_later(pending.request.payload().fingerprint().bytes, move |_| {
            let pending = Arc::clone(&pending);
            async move {
                let mut inspection =
                    inspect(&pending.request, &pending.lookups, pending.time).await?;
                // The VM that exists by now was made from this very request.
                for finding in &mut inspection.findings {
                    finding.waiver.take_if(|waiver| *waiver == Waiver::VmExists);
                }
                pending.publish(inspection);
                Ok(Attempt::Done)
            }
        });
    }
}

impl Pending {
    fn publish(
        &self,
        Inspection {
            machine_ref,
            machine,
            comparison,
            fault,
            findings,
            ..
        }: Inspection,
    ) {
        if let Some(machine) = machine {
            self.publisher
                .announce(&machine, true, self.decision, &findings);
        }
        let Some(machine) = machine_ref else { return };
        let seen = Seen::new(self.request.payload().fingerprint(), self.time, fault);
        let submitted = Submitted::new(seen, self.decision != Decision::Refused, comparison);
        self.publisher.record(Change::Submitted {
            machine,
            submitted,
            answer: self.answer.clone(),
            findings,
        });
    }
}
