//! Records and events, written off the request path through a bounded queue.

mod event;
mod record;

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::events::Warning;
use bootcheck::finding::{Finding, has_error};
use bootcheck::model::{Identity, Machine};
use event::{ForDeployment, Notice};
use futures_util::future::BoxFuture;
use moka::sync::Cache;
pub use record::{Admission, Answer, Change, MachineRef};
use tokio::sync::Semaphore;

use crate::decision::Decision;
use crate::lookup::{Freshness, Lookups};
use crate::metrics;

const QUEUE: u32 = 4_096;
const WORKERS: usize = 8;
/// Each of the gate's unfinished checks holds a payload, so it takes this many places in the queue.
const PLACES_OF_CHECK: u32 = 16;
/// An admitted write takes a moment to be stored, and may never be.
const WAITS_MS: [u64; 7] = [50, 150, 400, 1_000, 2_000, 4_000, 8_000];
/// While the API server fails, a job goes on at the last wait for about five minutes more.
const MAX_ATTEMPTS: usize = 40;
/// Controllers retry a refused write many times a minute.
const QUIET_PERIOD: Duration = Duration::from_secs(60);

enum Job {
    Record(Change),
    Event(Warning),
    DeploymentEvent(ForDeployment),
    Check(Box<dyn Fn() -> BoxFuture<'static, Result<(), ApiError>> + Send + Sync>),
}

/// How an attempt ended, short of an error.
#[derive(PartialEq, Eq)]
enum Attempt {
    Done,
    NotStoredYet,
}

struct Inner {
    lookups: Lookups,
    queue: Arc<Semaphore>,
    workers: Semaphore,
    hasher: RandomState,
    /// The admissions that are queued, so that a repeat adds no work.
    pending: Mutex<HashSet<u64>>,
    recent_refusals: Cache<u64, ()>,
}

#[derive(Clone)]
pub struct Publisher(Arc<Inner>);

impl Publisher {
    pub fn new(lookups: &Lookups) -> Self {
        Self(Arc::new(Inner {
            lookups: lookups.with_own_limit(2 * WORKERS),
            queue: Arc::new(Semaphore::new(QUEUE as usize)),
            workers: Semaphore::new(WORKERS),
            hasher: RandomState::new(),
            pending: Mutex::default(),
            recent_refusals: Cache::builder().max_capacity(QUEUE.into()).time_to_live(QUIET_PERIOD).build(),
        }))
    }

    pub async fn flush(&self) {
        drop(self.0.queue.acquire_many(QUEUE).await);
    }

    fn lookups(&self) -> &Lookups {
        &self.0.lookups
    }

    pub fn record(&self, change: Change) {
        let key = match &change {
            Change::Admitted { admission, is_checked, .. } => Some(self.0.hasher.hash_one((admission, is_checked))),
            Change::Refused { machine, findings, .. } => {
                if !self.is_news((machine, findings.iter().map(|finding| &finding.fault).collect::<Vec<_>>())) {
                    return;
                }
                None
            }
            Change::Submitted { .. } => None,
        };
        if key.is_none_or(|key| self.0.pending().insert(key)) {
            self.enqueue(Job::Record(change), key);
        }
    }

    /// Tells the machine, and what made it, of any error among the findings.
    pub fn announce(&self, machine: &Machine, exists: bool, decision: Decision, findings: &[Finding]) {
        if !has_error(findings) {
            return;
        }
        let notice = Notice::new(decision, findings);
        notice.warnings_for(machine, exists).into_iter().for_each(|warning| self.warn(warning));
        if let Some(notice) = notice.for_deployment(machine).filter(|it| self.is_news(it.sameness())) {
            self.enqueue(Job::DeploymentEvent(notice), None);
        }
    }

    pub fn announce_upgrade(&self, rollout: Identity, findings: &[Finding]) {
        event::for_upgrade(rollout, findings).into_iter().for_each(|warning| self.warn(warning));
    }

    fn warn(&self, warning: Warning) {
        if self.is_news(&warning.name) {
            self.enqueue(Job::Event(warning), None);
        }
    }

    /// Tries a check that could not be made in time again, until the API server answers.
    pub fn check_later<F>(&self, check: impl Fn() -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<(), ApiError>> + Send + 'static,
    {
        self.enqueue(Job::Check(Box::new(move || Box::pin(check()))), None);
    }

    fn is_news(&self, what: impl Hash) -> bool {
        self.0.recent_refusals.entry(self.0.hasher.hash_one(what)).or_insert(()).is_fresh()
    }

    fn enqueue(&self, job: Job, key: Option<u64>) {
        let kind = if matches!(job, Job::Event(_) | Job::DeploymentEvent(_)) { "event" } else { "record" };
        let places = if matches!(job, Job::Check(_)) { PLACES_OF_CHECK } else { 1 };
        let Ok(place) = Arc::clone(&self.0.queue).try_acquire_many_owned(places) else {
            self.0.forget(key);
            return metrics::count_dropped_write(kind, "queue-full");
        };
        metrics::add_pending_writes(1);
        let (publisher, job) = (self.clone(), Box::new(job));
        tokio::spawn(async move {
            if let Err(error) = publisher.persist(&job).await {
                metrics::count_dropped_write(kind, "api-error");
                tracing::warn!(kind, %error, "dropped a write");
            }
            publisher.0.forget(key);
            metrics::add_pending_writes(-1);
            drop(place);
        });
    }

    async fn persist(&self, job: &Job) -> Result<(), ApiError> {
        let mut outcome = Ok(Attempt::NotStoredYet);
        for attempt in 0..MAX_ATTEMPTS {
            // Taken before the wait, so that jobs which queue together share their reads.
            let freshness = Freshness::cached();
            tokio::time::sleep(Duration::from_millis(WAITS_MS[attempt.min(WAITS_MS.len() - 1)])).await;
            let _worker = self.0.workers.acquire().await;
            // Boxed, so that a waiting job is small.
            outcome = match job {
                Job::Record(change) => Box::pin(change.write(self, freshness)).await,
                Job::Event(warning) => Box::pin(warning.write(&self.lookups().api)).await.map(|()| Attempt::Done),
                Job::DeploymentEvent(notice) => {
                    Box::pin(notice.write(&self.lookups().api)).await.map(|()| Attempt::Done)
                }
                Job::Check(check) => check().await.map(|()| Attempt::Done),
            };
            let is_over = match &outcome {
                Ok(done) => *done == Attempt::Done || attempt + 1 >= WAITS_MS.len(),
                Err(error) => is_final(error),
            };
            if is_over {
                break;
            }
        }
        outcome.map(drop)
    }
}

impl Inner {
    fn pending(&self) -> std::sync::MutexGuard<'_, HashSet<u64>> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn forget(&self, key: Option<u64>) {
        if let Some(key) = key {
            self.pending().remove(&key);
        }
    }
}

pub fn is_final(error: &ApiError) -> bool {
    matches!(error, ApiError::NotServed(_))
        || error.is(http::StatusCode::FORBIDDEN)
        || error.is(http::StatusCode::UNPROCESSABLE_ENTITY)
}
