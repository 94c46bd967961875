//! A write to a Secret that may be bootstrap data.

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::{Data, Secret, SecretKey};
use bootcheck::examine::{Case, Exemption, Judge, Vantage, excuse_old_errors};
use bootcheck::finding::{Code, Finding, has_error};
use bootcheck::payload::{self, Expectation, Guest, Payload};

use super::review::Ruling;
use crate::lookup::{Freshness, Lookups, Surroundings};
use crate::metrics;
use crate::publish::Admission;

/// Of the machines that share a Secret, those that still need it come first.
const MAX_MACHINES: usize = 8;

pub struct SecretWrite {
    pub secret: Secret,
    pub old: Option<Secret>,
    pub is_restore: bool,
}

/// How much must be known of a Secret's machines to answer for it.
enum Need {
    /// It is no payload, or is one that is fine for every guest.
    Nothing,
    Cached,
    Live,
}

impl SecretWrite {
    pub async fn rule(&self, lookups: &Lookups) -> Result<Ruling, ApiError> {
        let cached = Freshness::cached();
        let mut users = match self.need(lookups) {
            Need::Nothing => {
                let payload =
                    self.secret.data(SecretKey::Value).payload().filter(|payload| looks_like_payload(payload));
                let mut ruling = Ruling::default();
                ruling.admission = payload.map(|payload| self.admission(payload));
                return Ok(ruling);
            }
            Need::Cached => self.users(lookups, cached).await?,
            Need::Live => Box::pin(self.users(lookups, cached.live())).await?,
        };
        let mut examined = self.examine(&users, lookups);
        let mut exemption = None;
        if examined.iter().any(|findings| has_error(findings)) {
            // The cache may admit, but a refusal rests on live reads.
            users = Box::pin(self.users(lookups, cached.live())).await?;
            examined = self.examine(&users, lookups);
            // Rotation tries a CREATE first. It is bound to fail, and the UPDATE after it is judged.
            if self.old.is_none() && lookups.secret(&self.secret.id.namespace, &self.secret.id.name).await?.is_some() {
                return Ok(Ruling::default());
            }
            exemption = self.exemption(&users, lookups).await?;
        }

        let mut ruling = Ruling::default();
        for (around, mut findings) in users.iter().zip(examined) {
            let case = around.case(Some(&self.secret), None);
            self.weigh(&case, exemption, &mut findings, lookups);
            ruling.admission = ruling.admission.or_else(|| case.payload().map(|payload| self.admission(payload)));
            ruling.add(around.machine.as_ref(), true, case.payload().map(Payload::fingerprint), findings);
        }
        Ok(ruling)
    }

    /// Finding a hand-made Secret's machines takes a list, so its bytes are judged first.
    fn need(&self, lookups: &Lookups) -> Need {
        if self.secret.rendered_by.is_some() {
            return Need::Cached;
        }
        let Data::Bytes(payload) = self.secret.data(SecretKey::Value) else {
            // A config's CA Secrets have neither key, and come in numbers.
            let never_held_payload = self.old.is_none() && *self.secret.data(self.secret.likely_key()) == Data::Missing;
            return if never_held_payload && self.secret.has_owner { Need::Nothing } else { Need::Live };
        };
        let judged = [Guest::Linux, Guest::Windows]
            .map(|guest| lookups.judge().judge(payload, Some(guest), Expectation::default()));
        let has_user_data = *self.secret.data(SecretKey::UserData) != Data::Missing;
        let replaces_payload = self.old.as_ref().is_some_and(|old| {
            let old_payload = old.data(old.likely_key()).payload();
            old.likely_key() == SecretKey::UserData || old_payload.into_iter().chain([payload]).any(looks_like_payload)
        });
        // A Secret that has lost its owner is still compared with its config.
        let may_be_rendered = payload::PROVIDERS.iter().any(|provider| provider.could_have_written(payload.expose()));
        if has_user_data
            || replaces_payload
            || may_be_rendered
            || judged.iter().any(|judgement| has_error(&judgement.findings))
        {
            Need::Live
        } else if looks_like_payload(payload) && judged.iter().any(|judgement| !judgement.findings.is_empty()) {
            Need::Cached
        } else {
            Need::Nothing
        }
    }

    /// The Azure machines that the Secret is for. Empty if it is not bootstrap data for Azure.
    async fn users(&self, lookups: &Lookups, freshness: Freshness) -> Result<Vec<Surroundings>, ApiError> {
        let config = lookups.config_of(&self.secret, freshness).await?;
        let machines = lookups.machines_of(&self.secret, config.as_deref(), MAX_MACHINES, freshness).await?;
        if machines.is_empty() && self.secret.rendered_by.is_some() {
            let cluster = lookups.cluster(&self.secret.id.namespace, self.secret.cluster.as_deref()).await?;
            let is_elsewhere =
                cluster.and_then(|cluster| cluster.infra).is_some_and(|infra| !infra.kind.starts_with("Azure"));
            return Ok(Vec::from_iter((!is_elsewhere).then(|| Surroundings { config, ..Surroundings::default() })));
        }
        let mut users = Vec::new();
        for machine in machines.into_iter().filter(|machine| machine.is_azure) {
            let around = lookups.surround(machine, freshness).await?;
            users.push(Surroundings { config: config.clone().or(around.config), ..around });
        }
        Ok(users)
    }

    fn examine(&self, users: &[Surroundings], lookups: &Lookups) -> Vec<Vec<Finding>> {
        users
            .iter()
            .map(|around| around.case(Some(&self.secret), None).examine(Vantage::Write, lookups.judge()).findings)
            .collect()
    }

    async fn exemption(&self, users: &[Surroundings], lookups: &Lookups) -> Result<Option<Exemption>, ApiError> {
        if self.is_restore || self.old.is_some() {
            return Ok(self.is_restore.then_some(Exemption::Restoring));
        }
        let of_machine = users.iter().find_map(|around| around.machine.as_ref()?.cluster.as_deref());
        let cluster = lookups.cluster(&self.secret.id.namespace, of_machine.or(self.secret.cluster.as_deref())).await?;
        Ok(cluster.filter(|cluster| cluster.is_paused).map(|_| Exemption::Moving))
    }

    fn weigh(&self, case: &Case, exemption: Option<Exemption>, findings: &mut Vec<Finding>, lookups: &Lookups) {
        case.ignore().apply(findings);
        exemption.or(Exemption::of(case)).inspect(|exemption| exemption.apply(findings));
        let Some(old) = self.old.as_ref().map(|old| Case { secret: Some(old), ..*case }) else { return };
        excuse_old_errors(findings, case, &old, lookups.judge());
        if !has_error(findings)
            && old.data() != case.data()
            && case.machine.is_some_and(|machine| machine.kind.is_single())
        {
            let message =
                format!("{} is rewritten, and a VM that was already created keeps the earlier bytes.", case.holder());
            findings.push(
                Finding::warning(Code::ChangedAfterRelease, message)
                    .with_remedy("Replace the machine if its VM exists and needs the new ones."),
            );
        }
    }

    fn admission(&self, payload: &Payload) -> Admission {
        metrics::observe_payload(payload.fingerprint().bytes);
        let id = &self.secret.id;
        Admission::Secret {
            namespace: id.namespace.clone(),
            name: id.name.clone(),
            fingerprint: payload.fingerprint().clone(),
        }
    }
}

fn looks_like_payload(payload: &Payload) -> bool {
    payload::has_known_header(payload.expose()) || payload::is_talos(payload.expose())
}
