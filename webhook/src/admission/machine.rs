//! A machine that gets or changes its payload.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::finding::{Finding, has_error};
use bootcheck::judge::{Occasion, Request, Waivers};
use bootcheck::model::{Facts, Machine};
use bootcheck::payload::Payload;

use super::outcome::Outcome;
use crate::lookup::{Freshness, Interruption, Links, Lookups, Objects, Wanted};
use crate::publish::{Admission, RefusedWrite};

pub struct MachineWrite {
    pub machine: Arc<Machine>,
    pub old: Option<Box<Machine>>,
    pub request: Request,
}

impl MachineWrite {
    pub async fn judge(&self, lookups: &Lookups) -> Result<Outcome, ApiError> {
        let links = Links::of(&self.machine);
        let cached = Freshness::cached();
        let secret = lookups.secret(
            &links.namespace,
            self.machine.secret_name(),
            cached.made_live(),
        );
        let around = async {
            let Some(guest) = lookups.index.guest_of(&links) else {
                return lookups.read_around(&links, Wanted::default(), cached).await;
            };
            Ok(Objects {
                config: lookups.linked_config(&links, cached).await?,
                guest,
                ..Objects::default()
            })
        };
        let (secret, around) = tokio::try_join!(secret, around)?;
        let mut objects = Objects {
            machine: Some(Arc::clone(&self.machine)),
            secret,
            ..around
        };
        let mut examination = lookups.examine(&objects.facts(), Occasion::BeforeVm).await;
        // Read live before refusing.
        // The record may show that what looks like a cut is only a changed config.
        if !examination.faults.is_empty() || examination.may_predate_config {
            let wanted = Wanted {
                cluster: self.request == Request::Create,
                record: true,
                secret: false,
            };
            let around = lookups
                .read_around(&links, wanted, cached.made_live())
                .await?;
            objects = Objects {
                machine: objects.machine,
                secret: objects.secret,
                ..around
            };
            examination = lookups
                .examine_to_refuse(&objects.facts(), Occasion::BeforeVm)
                .await?;
        }

        let facts = objects.facts();
        let findings = self
            .waivers(&facts, lookups)
            .await
            .apply(examination.findings);
        let fingerprint = facts.payload().map(Payload::fingerprint);
        lookups
            .refusals()
            .note(&facts, fingerprint, true, &findings);
        fingerprint.inspect(|fingerprint| crate::metrics::observe_payload(fingerprint.bytes));
        let is_worth_a_record = fingerprint.is_some() || has_error(&findings);
        let mut outcome = self.outcome(&facts, findings);
        outcome.admission.take_if(|_| !is_worth_a_record);
        Ok(outcome)
    }

    pub async fn judge_by_last_seen(
        &self,
        lookups: &Lookups,
        interruption: &Interruption,
    ) -> Outcome {
        let secret = interruption
            .secret(
                lookups,
                &self.machine.id.namespace,
                self.machine.secret_name(),
            )
            .await;
        let objects = Objects {
            secret,
            ..lookups.index.last_seen_around(Arc::clone(&self.machine))
        };
        let facts = objects.facts();
        let judged = interruption.in_time(async {
            let findings = match facts.data() {
                Some(_) => {
                    lookups
                        .examine_by_last_seen(&facts, Occasion::BeforeVm)
                        .await
                        .findings
                }
                None => lookups.refusals().of_stored(&facts),
            };
            self.waivers(&facts, lookups).await.apply(findings)
        });
        let findings = judged.await;
        let was_too_busy = findings.is_none();
        let mut outcome = self.outcome(&facts, findings.unwrap_or_default());
        outcome.was_too_busy = was_too_busy;
        outcome
    }

    async fn waivers(&self, facts: &Facts<'_>, lookups: &Lookups) -> Waivers {
        let mut waivers = Waivers::for_request(facts, self.request).lowering(&lookups.warn_only);
        // A fault in another Secret is a new fault.
        // A payload in the spec is rewritten in place, so its fault may be an old one.
        if let Some(old) = self
            .old
            .as_deref()
            .filter(|old| old.custom_data().is_some())
        {
            waivers.old_faults = lookups
                .examine(
                    &Facts {
                        machine: Some(old),
                        ..*facts
                    },
                    Occasion::BeforeVm,
                )
                .await
                .faults;
        }
        waivers
    }

    fn outcome(&self, facts: &Facts, findings: Vec<Finding>) -> Outcome {
        let fingerprint = facts.payload().map(Payload::fingerprint);
        let write = if self.old.is_some() {
            RefusedWrite::MachineUpdate
        } else {
            RefusedWrite::MachineCreate
        };
        let mut outcome = Outcome::admitting(Some(Admission::of_machine(
            &self.machine,
            fingerprint.cloned(),
        )));
        outcome.add(Some(&self.machine), write, fingerprint, findings);
        outcome
    }
}
