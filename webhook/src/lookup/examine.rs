//! Examines a machine's payload, with the cached judgements and the proofs of what has joined.

use bootcheck::cluster::api::ApiError;
use bootcheck::judge::{Examination, Occasion, examine_stored};
use bootcheck::model::Facts;

use super::lookups::Lookups;

impl Lookups {
    /// It reads nothing.
    pub async fn examine(&self, facts: &Facts<'_>, occasion: Occasion) -> Examination {
        let Some(payload) = facts.payload() else {
            return examine_stored(facts, None, occasion);
        };
        let judgement = self.verdicts().judge(payload, facts.input(payload)).await;
        let examination = examine_stored(facts, Some(&judgement), occasion);
        if examination.has_guest_fault()
            && let Some(twin) = self.known_twin(facts, payload)
        {
            return examine_stored(
                &Facts {
                    joined: &[twin],
                    ..*facts
                },
                Some(&judgement),
                occasion,
            );
        }
        examination
    }

    /// As `examine`, but a guest rule's error stands only once no machine is found to have joined
    /// with the payload.
    pub async fn examine_to_refuse(
        &self,
        facts: &Facts<'_>,
        occasion: Occasion,
    ) -> Result<Examination, ApiError> {
        let examination = self.examine(facts, occasion).await;
        let Some(payload) = facts.payload().filter(|_| examination.has_guest_fault()) else {
            return Ok(examination);
        };
        Ok(match Box::pin(self.find_twin(facts, payload)).await? {
            Some(twin) => {
                self.examine(
                    &Facts {
                        joined: &[twin],
                        ..*facts
                    },
                    occasion,
                )
                .await
            }
            None => examination,
        })
    }

    /// As `examine_to_refuse`, for when there is no time to read.
    pub async fn examine_by_last_seen(&self, facts: &Facts<'_>, occasion: Occasion) -> Examination {
        let mut examination = self.examine(facts, occasion).await;
        if examination.has_guest_fault() {
            self.find_twin_later(facts);
        }
        // Some faults show only against the config, which an earlier check has read.
        if let Some(payload) = facts.payload().filter(|_| examination.faults.is_empty()) {
            examination
                .findings
                .extend(self.refusals().of_bytes(facts, payload.fingerprint()));
        }
        examination
    }
}
