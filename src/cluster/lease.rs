//! Leader election by a Lease, as client-go does it. No two clocks are compared.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::GetParams;
use tokio::time::{Instant, sleep, timeout_at};

use super::api::{Api, ApiError};

const TRY_EVERY: Duration = Duration::from_secs(2);
/// A leader that cannot renew stops well before another may take over.
const GIVE_UP_AFTER: Duration = Duration::from_secs(15);
const TAKE_OVER_AFTER: Duration = Duration::from_secs(20);

pub struct Candidate {
    api: Api,
    leases: kube::Api<Lease>,
    name: String,
    identity: String,
    /// The resourceVersion of another replica's lease, and when we first saw it.
    seen: (Option<String>, Instant),
}

impl Candidate {
    pub fn new(api: &Api, namespace: &str, name: &str, identity: String) -> Self {
        let (api, leases) = (api.with_own_limit(1), api.typed(namespace));
        Self {
            api,
            leases,
            name: name.to_owned(),
            identity,
            seen: (None, Instant::now()),
        }
    }

    pub async fn become_leader(&mut self, mut on_error: impl FnMut(ApiError)) {
        loop {
            match self.claim().await {
                Ok(true) => return,
                Err(error) if !error.is(http::StatusCode::CONFLICT) => on_error(error),
                _ => {}
            }
            sleep(TRY_EVERY).await;
        }
    }

    /// Returns once the lease is lost, or may be.
    pub async fn stay_leader(&mut self) {
        let mut deadline = Instant::now() + GIVE_UP_AFTER;
        loop {
            sleep(TRY_EVERY).await;
            let began = Instant::now();
            match timeout_at(deadline, self.claim()).await {
                Ok(Ok(true)) => deadline = began + GIVE_UP_AFTER,
                Ok(Err(_)) if began < deadline => {}
                _ => return,
            }
        }
    }

    /// Lets the next one begin at once.
    pub async fn resign(&self) -> Result<(), ApiError> {
        let mut lease = self.read().await?;
        let holder = &mut lease.spec.get_or_insert_default().holder_identity;
        match holder.take_if(|holder| *holder == self.identity) {
            Some(_) => self.api.write(&self.leases, &lease).await,
            None => Ok(()),
        }
    }

    async fn read(&self) -> Result<Lease, ApiError> {
        let mut lease = self
            .api
            .read(&self.leases, &self.name, &GetParams::default())
            .await?
            .unwrap_or_default();
        lease.metadata.name = Some(self.name.clone());
        Ok(lease)
    }

    async fn claim(&mut self) -> Result<bool, ApiError> {
        let mut lease = self.read().await?;
        if self.seen.0 != lease.metadata.resource_version {
            self.seen = (lease.metadata.resource_version.clone(), Instant::now());
        }
        let spec = lease.spec.get_or_insert_default();
        let now = MicroTime(Timestamp::now());
        let holder = spec
            .holder_identity
            .replace(self.identity.clone())
            .unwrap_or_default();
        if holder != self.identity {
            if !holder.is_empty() && self.seen.1.elapsed() < TAKE_OVER_AFTER {
                return Ok(false);
            }
            spec.acquire_time = Some(now.clone());
        }
        spec.renew_time = Some(now);
        spec.lease_duration_seconds = TAKE_OVER_AFTER.as_secs().try_into().ok();
        self.api.write(&self.leases, &lease).await.map(|()| true)
    }
}
