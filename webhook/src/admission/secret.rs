//! A write to a Secret that may be bootstrap data.

use std::time::Duration;

use bootcheck::cluster::api::ApiError;
use bootcheck::finding::{Finding, Rule, Waiver, has_error};
use bootcheck::judge::{Examination, Occasion, Request, Waivers};
use bootcheck::model::Input;
use bootcheck::model::{Data, Facts, Machine, Secret, SecretKey, Source};
use bootcheck::payload::{Guest, Payload};
use bootcheck::payload::{PROVIDERS, has_known_header, is_talos};
use bootcheck::rules::path::changed_after_release;
use futures_util::future::try_join_all;

use super::outcome::Outcome;
use crate::index::View;
use crate::lookup::{Clue, Freshness, Interruption, Links, Lookups, Objects, Wanted};
use crate::metrics;
use crate::publish::{Admission, RefusedWrite};

/// How long an answer waits for the read that confirms what a rewrite replaces.
const WAIT_FOR_OLD: Duration = Duration::from_millis(250);

pub struct SecretWrite {
    pub secret: Secret,
    pub old: Option<Secret>,
    pub request: Request,
    /// Whether `old` needs no read: the API server sent it, or nothing will be recorded.
    pub trusts_old: bool,
}

/// How much must be known of a Secret's machines to answer for it.
#[derive(PartialEq)]
enum Need {
    /// It is no payload, or is one that is fine for every guest.
    Nothing,
    Cached,
    Live,
}

impl SecretWrite {
    pub async fn judge(&self, lookups: &Lookups) -> Result<Outcome, ApiError> {
        let (outcome, is_old_stored) =
            tokio::join!(self.judge_new(lookups), self.is_old_stored(lookups));
        let mut outcome = outcome?;
        if !is_old_stored {
            outcome
                .admission
                .iter_mut()
                .for_each(Admission::forget_replaced);
        }
        if !has_error(&outcome.findings) {
            lookups.refusals().forget(&self.secret);
        }
        Ok(outcome)
    }

    /// The gate lets replaced bytes through for a while, so they must be what the API server held.
    async fn is_old_stored(&self, lookups: &Lookups) -> bool {
        let Some(old) = self.old.as_ref().filter(|_| !self.trusts_old) else {
            return true;
        };
        let id = &self.secret.id;
        let read = lookups.secret(&id.namespace, Some(&id.name), Freshness::live());
        let stored = tokio::time::timeout(WAIT_FOR_OLD, read).await;
        matches!(stored, Ok(Ok(Some(stored))) if stored.has_same_data(old))
    }

    /// With the index this takes at most two rounds of reads:
    /// one that may admit, and one that may refuse.
    async fn judge_new(&self, lookups: &Lookups) -> Result<Outcome, ApiError> {
        let need = self.need(lookups).await;
        let cached = Freshness::cached();
        if need == Need::Nothing {
            let payload = self
                .secret
                .data(SecretKey::Value)
                .payload()
                .filter(|payload| looks_like_payload(payload));
            return Ok(Outcome::admitting(
                payload.map(|payload| self.admission(Some(payload), None)),
            ));
        }
        let known = lookups.indexed(Clue::Secret(&self.secret), View::Current);
        if need == Need::Cached
            && let Some(users) = self.users_from_caches(&known, lookups, cached).await?
        {
            let examined = self.examine(&users, lookups).await;
            if examined
                .iter()
                .all(|examination| examination.faults.is_empty())
            {
                return Ok(self.outcome(&users, examined, lookups).await);
            }
        }
        // Boxed, so that the future of an admission stays small.
        Box::pin(self.judge_live(&known, lookups, cached.made_live())).await
    }

    async fn judge_live(
        &self,
        known: &[Links],
        lookups: &Lookups,
        live: Freshness,
    ) -> Result<Outcome, ApiError> {
        let id = &self.secret.id;
        let stored = lookups.secret(&id.namespace, self.old.is_none().then_some(&id.name), live);
        let (stored, users) = tokio::try_join!(stored, self.users(known, lookups, live))?;
        // Rotation tries a CREATE first. It is bound to fail, and the UPDATE after it is judged.
        if stored.is_some() {
            return Ok(Outcome::default());
        }
        let all_facts: Vec<_> = users
            .iter()
            .map(|objects| objects.facts_with(&self.secret))
            .collect();
        let examined = all_facts
            .iter()
            .map(|facts| lookups.examine_to_refuse(facts, Occasion::SecretWrite));
        Ok(self
            .outcome(&users, try_join_all(examined).await?, lookups)
            .await)
    }

    /// Finding a hand-made Secret's machines may take a list, so its bytes are judged first.
    async fn need(&self, lookups: &Lookups) -> Need {
        let secret = &self.secret;
        if secret.rendered_by.is_some() {
            return Need::Cached;
        }
        let Data::Bytes(payload) = secret.data(SecretKey::Value) else {
            // A config's CA Secrets have neither key, and come in numbers.
            let never_held_payload =
                self.old.is_none() && *secret.data(secret.likely_key()) == Data::Missing;
            return if never_held_payload && secret.has_owner {
                Need::Nothing
            } else {
                Need::Live
            };
        };
        let mut findings = Vec::new();
        for guest in [Guest::Linux, Guest::Windows] {
            let judgement = lookups
                .verdicts()
                .judge(payload, Input::new(payload.expose(), Some(guest)))
                .await;
            findings.extend(judgement.findings());
        }
        let has_user_data = *secret.data(SecretKey::UserData) != Data::Missing;
        let replaces_payload = self.old.as_ref().is_some_and(|old| {
            let old_payload = old.data(old.likely_key()).payload();
            old.likely_key() == SecretKey::UserData
                || old_payload
                    .into_iter()
                    .chain([payload])
                    .any(looks_like_payload)
        });
        // A Secret that has lost its owner is still compared with its config.
        let may_be_rendered = PROVIDERS
            .iter()
            .any(|provider| provider.could_have_written(payload.expose()));
        if has_user_data || replaces_payload || may_be_rendered || has_error(&findings) {
            Need::Live
        } else if looks_like_payload(payload) && !findings.is_empty() {
            Need::Cached
        } else {
            Need::Nothing
        }
    }

    /// Like `users`, but from caches. `None` if it is already clear that live reads are needed.
    async fn users_from_caches(
        &self,
        known: &[Links],
        lookups: &Lookups,
        cached: Freshness,
    ) -> Result<Option<Vec<Objects>>, ApiError> {
        let secret = &self.secret;
        let cluster = secret.cluster.as_deref().unwrap_or_default();
        let guest = match known {
            [] if secret.rendered_by.is_some()
                && lookups
                    .index
                    .is_on_other_infrastructure(&secret.id.namespace, cluster) =>
            {
                return Ok(Some(Vec::new()));
            }
            [links] if !links.is_azure => return Ok(Some(Vec::new())),
            // What a rewrite means for a single machine depends on its VM.
            [links] if self.old.is_some() && links.kind.is_single() => return Ok(None),
            [links] if secret.rendered_by.is_some() => lookups.index.guest_of(links),
            _ => None,
        };
        let mut objects = Objects {
            guest: guest.flatten(),
            version: known.first().and_then(Links::version),
            ..Objects::default()
        };
        // Most faults show without the config. Finding one now saves a round of reads.
        if secret.rendered_by.is_some() && !lookups.has_config_of(secret) {
            let alone = lookups
                .examine(&objects.facts_with(secret), Occasion::SecretWrite)
                .await;
            if !alone.faults.is_empty() {
                return Ok(None);
            }
        }
        if guest.is_none() {
            return Box::pin(self.users(known, lookups, cached)).await.map(Some);
        }
        objects.config = lookups.config_of(secret, cached).await?;
        Ok(Some(vec![objects]))
    }

    /// The Azure machines that the Secret is for. Empty if it is not bootstrap data for Azure.
    async fn users(
        &self,
        known: &[Links],
        lookups: &Lookups,
        freshness: Freshness,
    ) -> Result<Vec<Objects>, ApiError> {
        let secret = &self.secret;
        let wanted = Wanted {
            cluster: self.request == Request::Create && freshness.is_live(),
            ..Wanted::default()
        };
        let mut users = lookups
            .find(Clue::Secret(secret), known, wanted, freshness)
            .await?;
        // A rendered Secret is judged even before its machine exists,
        // unless its cluster is elsewhere.
        if users.is_empty() && secret.rendered_by.is_some() {
            let cluster =
                lookups.cluster(&secret.id.namespace, secret.cluster.as_deref(), freshness);
            let (config, cluster) =
                tokio::try_join!(lookups.config_of(secret, freshness), cluster)?;
            let is_elsewhere = cluster
                .as_ref()
                .and_then(|it| it.infra.as_ref())
                .is_some_and(|infra| !infra.is_azure());
            return Ok(if is_elsewhere {
                Vec::new()
            } else {
                vec![Objects {
                    config,
                    cluster,
                    ..Objects::default()
                }]
            });
        }
        users.retain(|objects| {
            objects
                .machine
                .as_ref()
                .is_some_and(|machine| machine.is_azure)
        });
        Ok(users)
    }

    async fn examine(&self, users: &[Objects], lookups: &Lookups) -> Vec<Examination> {
        let mut examined = Vec::new();
        for objects in users {
            examined.push(
                lookups
                    .examine(&objects.facts_with(&self.secret), Occasion::SecretWrite)
                    .await,
            );
        }
        examined
    }

    async fn outcome(
        &self,
        users: &[Objects],
        examined: Vec<Examination>,
        lookups: &Lookups,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        for (objects, examination) in users.iter().zip(examined) {
            let facts = objects.facts_with(&self.secret);
            let mut waivers =
                Waivers::for_request(&facts, self.request).lowering(&lookups.warn_only);
            let mut old_fault = None;
            let old = self.old.as_ref().map(|old| Facts {
                source: Source::Secret(old),
                ..facts
            });
            if let Some(old) = &old {
                waivers.old_faults = lookups.examine(old, Occasion::SecretWrite).await.faults;
                old_fault = lookups.examine(old, Occasion::BeforeVm).await.first_fault();
            }
            let mut findings = waivers.apply(examination.findings);
            if !has_error(&findings)
                && facts.is_single()
                && old.is_some_and(|old| old.data() != facts.data())
            {
                findings.push(changed_after_release::of_write(&facts));
            }
            let fingerprint = facts.payload().map(Payload::fingerprint);
            if has_error(&findings) {
                lookups
                    .refusals()
                    .note(&facts, fingerprint, false, &findings);
            }
            if outcome.admission.is_none() && (fingerprint.is_some() || has_error(&findings)) {
                outcome.admission = Some(self.admission(facts.payload(), old_fault));
            }
            outcome.add(
                objects.machine.as_ref(),
                self.as_refused(),
                fingerprint,
                findings,
            );
        }
        outcome
    }

    pub async fn judge_by_last_seen(
        &self,
        lookups: &Lookups,
        interruption: &Interruption,
    ) -> Outcome {
        let judged = interruption.in_time(async {
            let mut users = self.last_seen_users(lookups);
            for objects in &mut users {
                objects.config = lookups.config_just_read(&self.secret);
            }
            if users.is_empty() {
                return Outcome::of(self.suspicions(lookups).await);
            }
            let mut examined = Vec::new();
            for objects in &users {
                examined.push(
                    lookups
                        .examine_by_last_seen(
                            &objects.facts_with(&self.secret),
                            Occasion::SecretWrite,
                        )
                        .await,
                );
            }
            self.outcome(&users, examined, lookups).await
        });
        let outcome = judged.await;
        let was_too_busy = outcome.is_none();
        let mut outcome = outcome.unwrap_or_default();
        outcome.was_too_busy = was_too_busy;
        let payload = self.secret.data(self.secret.likely_key()).payload();
        let admission = outcome
            .admission
            .get_or_insert_with(|| self.admission(payload, None));
        if !self.trusts_old {
            admission.forget_replaced();
        }
        outcome
    }

    /// As `users`, from what the watches last showed.
    /// Empty if that does not show that a VM will get these bytes.
    fn last_seen_users(&self, lookups: &Lookups) -> Vec<Objects> {
        let secret = &self.secret;
        let mut users = lookups.find_last_seen(Clue::Secret(secret));
        if users.is_empty() && secret.rendered_by.is_some() {
            let cluster = secret
                .cluster
                .as_ref()
                .and_then(|name| lookups.index.last_seen_cluster(&secret.id.namespace, name));
            let on_azure = cluster
                .filter(|cluster| cluster.infra.as_ref().is_some_and(|infra| infra.is_azure()));
            return Vec::from_iter(on_azure.map(|cluster| Objects {
                cluster: Some(cluster),
                ..Objects::default()
            }));
        }
        // A pool names its rendered Secret once that exists.
        // So this is the first half of a rotation, which must fail as a duplicate:
        // after a refusal the controller would not try the update for minutes.
        let is_rotation = |machine: &Machine| {
            let is_create_of_rendered = self.old.is_none() && secret.rendered_by.is_some();
            is_create_of_rendered && !machine.kind.is_single() && machine.secret_name().is_some()
        };
        users.retain(|objects| {
            objects
                .machine
                .as_ref()
                .is_some_and(|machine| machine.is_azure && !is_rotation(machine))
        });
        users
    }

    /// The errors that the payload shows by itself, as warnings.
    async fn suspicions(&self, lookups: &Lookups) -> Vec<Finding> {
        if !self.secret.is_meant_for_bootstrap() {
            return Vec::new();
        }
        let facts = Facts {
            source: Source::Secret(&self.secret),
            ..Facts::default()
        };
        let mut findings = lookups
            .examine(&facts, Occasion::AfterSecretWrite)
            .await
            .findings;
        findings.retain(Finding::is_error);
        Waivers::all(Waiver::NotConfirmed).apply(findings)
    }

    fn as_refused(&self) -> RefusedWrite {
        match &self.old {
            Some(old) => {
                let old = old.data(old.likely_key()).payload();
                RefusedWrite::SecretUpdate {
                    old: old.map(|payload| payload.fingerprint().clone()),
                }
            }
            None => {
                let owner = self.secret.rendered_by.as_ref();
                RefusedWrite::SecretCreate {
                    owner_uid: owner.map(|(_, owner)| owner.uid.clone()),
                }
            }
        }
    }

    fn admission(&self, payload: Option<&Payload>, old_fault: Option<&'static Rule>) -> Admission {
        payload.inspect(|payload| metrics::observe_payload(payload.fingerprint().bytes));
        let replaced = self
            .old
            .as_ref()
            .and_then(|old| old.data(old.likely_key()).payload())
            .filter(|old| Some(*old) != payload);
        Admission::Secret {
            namespace: self.secret.id.namespace.clone(),
            name: self.secret.id.name.clone(),
            fingerprint: payload.map(|payload| payload.fingerprint().clone()),
            replaced: replaced.map(|old| (old.fingerprint().clone(), old_fault)),
        }
    }
}

fn looks_like_payload(payload: &Payload) -> bool {
    has_known_header(payload.expose()) || is_talos(payload.expose())
}
