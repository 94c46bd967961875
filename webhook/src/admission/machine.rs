//! A machine that gets or changes its payload.

use std::sync::Arc;

use bootcheck::analysis::{Moment, Request, Waivers};
use bootcheck::cluster::api::ApiError;
use bootcheck::finding::{Finding, has_error};
use bootcheck::judge::Payload;
use bootcheck::model::{Facts, Machine};

use super::outcome::Outcome;
use crate::lookup::{Also, Freshness, Interruption, Links, Lookups, Objects};
use crate::publish::{Admission, RefusedWrite};

pub struct MachineWrite {
    pub machine: Arc<Machine>,
    pub old: Option<Box<Machine>>,
    pub request: Request,
}

impl MachineWrite {
    pub async fn judge(&self, lookups: &Lookups) -> Result<Outcome, ApiError> {
        let (machine, links, cached) = (&self.machine, Links::of(&self.machine), Freshness::cached());
        let secret = lookups.secret(&links.namespace, machine.secret_name(), cached.live());
        let objects = async {
            match lookups.index.guest_of(&links) {
                Some(guest) => {
                    Ok(Objects { config: lookups.linked_config(&links, cached).await?, guest, ..Objects::default() })
                }
                None => lookups.linked(&links, Also::default(), cached).await,
            }
        };
        let (secret, mut objects) = tokio::try_join!(secret, objects)?;
        objects.machine = Some(Arc::clone(machine));
        let mut examination = lookups.examine(&objects.facts(secret.as_ref()), Moment::Releasing).await;
        // A refusal rests on live reads, and the record may show that a seeming cut is a changed config.
        if !examination.faults.is_empty() || examination.may_predate_config {
            let also = Also { cluster: self.request == Request::Create, record: true };
            objects = Objects { machine: objects.machine, ..lookups.linked(&links, also, cached.live()).await? };
            examination = lookups.examine_to_refuse(&objects.facts(secret.as_ref()), Moment::Releasing).await?;
        }

        let facts = objects.facts(secret.as_ref());
        let findings = self.waivers(&facts, lookups).await.apply(examination.findings);
        let fingerprint = facts.payload().map(Payload::fingerprint);
        lookups.refusals().note(&facts, fingerprint, true, &findings);
        fingerprint.inspect(|fingerprint| crate::metrics::observe_payload(fingerprint.bytes));
        let is_worth_a_record = fingerprint.is_some() || has_error(&findings);
        let mut outcome = self.outcome(&facts, findings);
        outcome.admission.take_if(|_| !is_worth_a_record);
        Ok(outcome)
    }

    /// Also says whether there was time to judge its payload.
    pub async fn judge_by_last_seen(&self, lookups: &Lookups, interruption: &Interruption) -> (Outcome, bool) {
        let secret = interruption.secret(lookups, &self.machine.id.namespace, self.machine.secret_name()).await;
        let objects = lookups.index.last_seen_around(Arc::clone(&self.machine));
        let facts = objects.facts(secret.as_ref());
        let judged = interruption.in_time(async {
            let mut findings = match facts.data() {
                Some(_) => lookups.examine_by_last_seen(&facts, Moment::Releasing).await.findings,
                None => lookups.refusals().of_stored(&facts),
            };
            if let Some(payload) = facts.payload().filter(|_| !has_error(&findings)) {
                findings.extend(lookups.refusals().of_bytes(&facts, payload.fingerprint()));
            }
            self.waivers(&facts, lookups).await.apply(findings)
        });
        let findings = judged.await;
        let was_judged = findings.is_some();
        (self.outcome(&facts, findings.unwrap_or_default()), was_judged)
    }

    async fn waivers(&self, facts: &Facts<'_>, lookups: &Lookups) -> Waivers {
        let mut waivers = Waivers::for_request(facts, self.request).lowering(lookups.warn_only);
        // Naming another Secret is always new, but a payload in the spec is rewritten in place.
        if let Some(old) = self.old.as_deref().filter(|old| old.custom_data().is_some()) {
            waivers.old_faults =
                lookups.examine(&Facts { machine: Some(old), ..*facts }, Moment::Releasing).await.faults;
        }
        waivers
    }

    fn outcome(&self, facts: &Facts, findings: Vec<Finding>) -> Outcome {
        let fingerprint = facts.payload().map(Payload::fingerprint);
        let write = if self.old.is_some() { RefusedWrite::MachineUpdate } else { RefusedWrite::MachineCreate };
        let mut outcome = Outcome::admitting(Some(Admission::of_machine(&self.machine, fingerprint.cloned())));
        outcome.add(Some(&self.machine), write, fingerprint, findings);
        outcome
    }
}
