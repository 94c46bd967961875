//! A machine that gets or changes its payload.

use std::sync::Arc;

use bootcheck::analysis::{Moment, Request, Waivers};
use bootcheck::cluster::api::ApiError;
use bootcheck::finding::Finding;
use bootcheck::judge::Payload;
use bootcheck::model::{Facts, Machine};

use super::review::Outcome;
use crate::lookup::{Also, Freshness, Links, Lookups, Objects};
use crate::publish::Admission;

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
            examination = lookups.examine(&objects.facts(secret.as_ref()), Moment::Releasing).await;
        }

        let facts = objects.facts(secret.as_ref());
        let mut waivers = Waivers::for_request(&facts, self.request).lowering(lookups.warn_only);
        // Naming another Secret is always new, but a payload in the spec is rewritten in place.
        if let Some(old) = self.old.as_deref().filter(|old| old.custom_data().is_some()) {
            waivers.old_faults =
                lookups.examine(&Facts { machine: Some(old), ..facts }, Moment::Releasing).await.faults;
        }
        let fingerprint = facts.payload().map(Payload::fingerprint);
        let mut outcome = Outcome::default();
        outcome.add(Some(machine), self.old.is_some(), fingerprint, waivers.apply(examination.findings));
        if let Some(fingerprint) = fingerprint {
            crate::metrics::observe_payload(fingerprint.bytes);
            outcome.admission = Some(Admission::of_machine(machine, Some(fingerprint.clone())));
        }
        Ok(outcome)
    }

    /// For when its objects cannot be read: what the payload alone shows, and what to check afterwards.
    pub fn unchecked(&self) -> (Vec<Finding>, Option<Admission>) {
        let facts = Facts { machine: Some(&self.machine), ..Facts::default() };
        (super::review::suspicions(&facts), Some(Admission::of_machine(&self.machine, None)))
    }
}
