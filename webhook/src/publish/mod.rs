//! Records and events, written off the request path through a bounded queue.

mod event;
mod joined;
mod record;
mod refusal;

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
pub use refusal::{Caller, Refusal, RefusedWrite};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::decision::Decision;
use crate::lookup::{Freshness, Lookups};
use crate::metrics;

const QUEUE: u32 = 8_192;
const WORKERS: usize = 8;
/// The gate's unfinished checks hold their payloads, so they have room of their own, in bytes.
const ROOM_FOR_CHECKS: u32 = 64 << 20;
/// So there is room for 2,048 checks, or for 1,024 with the largest payload.
const LEAST_ROOM_FOR_CHECK: usize = 32 << 10;
/// An admitted write takes a moment to be stored, and may never be.
const WAITS_MS: [u64; 7] = [50, 150, 400, 1_000, 2_000, 4_000, 8_000];
/// While the API server fails, a job goes on at the last wait for about an hour more.
const MAX_ATTEMPTS: usize = 450;
/// Controllers retry a refused write many times a minute.
const QUIET_PERIOD: Duration = Duration::from_secs(60);

type Task = Box<dyn Fn() -> BoxFuture<'static, Result<Attempt, ApiError>> + Send + Sync>;

enum Job {
    Record(Change),
    Refusal(Refusal),
    Event(Warning),
    DeploymentEvent(ForDeployment),
    /// With the bytes that it holds.
    Check(Task, usize),
    /// An event about a write, once that write is stored.
    LaterEvent(Task),
}

/// How an attempt ended, short of an error.
#[derive(PartialEq, Eq)]
pub enum Attempt {
    Done,
    NotStoredYet,
}

struct Inner {
    lookups: Lookups,
    queue: Arc<Semaphore>,
    room_for_checks: Arc<Semaphore>,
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
        tokio::spawn(joined::keep_noting(lookups.with_own_limit(WORKERS)));
        Self(Arc::new(Inner {
            lookups: lookups.with_own_limit(2 * WORKERS),
            queue: Arc::new(Semaphore::new(QUEUE as usize)),
            room_for_checks: Arc::new(Semaphore::new(ROOM_FOR_CHECKS as usize)),
            workers: Semaphore::new(WORKERS),
            hasher: RandomState::new(),
            pending: Mutex::default(),
            recent_refusals: Cache::builder().max_capacity(QUEUE.into()).time_to_live(QUIET_PERIOD).build(),
        }))
    }

    pub async fn flush(&self) {
        drop(self.0.room_for_checks.acquire_many(ROOM_FOR_CHECKS).await);
        // A job may add others, which waiting for all the places at once would keep out.
        while self.0.queue.available_permits() < QUEUE as usize {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub fn lookups(&self) -> &Lookups {
        &self.0.lookups
    }

    pub fn record(&self, change: Change) {
        let key = match &change {
            Change::Admitted { admission, decision, .. } => Some(self.0.hasher.hash_one((admission, decision))),
            Change::Submitted { .. } => None,
        };
        if key.is_none_or(|key| self.0.pending().insert(key)) {
            self.enqueue(Job::Record(change), key);
        }
    }

    pub fn refuse(&self, refusal: Refusal) {
        if self.is_news(refusal.sameness()) {
            self.enqueue(Job::Refusal(refusal), None);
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
    pub fn check_later<F>(&self, payload_bytes: usize, check: impl Fn() -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<Attempt, ApiError>> + Send + 'static,
    {
        self.enqueue(Job::Check(Box::new(move || Box::pin(check())), payload_bytes), None);
    }

    /// Runs `announce` again while it says that the write which it is about has not been stored.
    pub fn once_stored<F>(&self, announce: impl Fn() -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<Attempt, ApiError>> + Send + 'static,
    {
        self.enqueue(Job::LaterEvent(Box::new(move || Box::pin(announce()))), None);
    }

    fn place_for(&self, job: &Job) -> Option<OwnedSemaphorePermit> {
        let (room, needed) = match job {
            Job::Check(_, bytes) => (&self.0.room_for_checks, LEAST_ROOM_FOR_CHECK.max(*bytes).try_into().ok()?),
            _ => (&self.0.queue, 1),
        };
        Arc::clone(room).try_acquire_many_owned(needed).ok()
    }

    fn is_news(&self, what: impl Hash) -> bool {
        self.0.recent_refusals.entry(self.0.hasher.hash_one(what)).or_insert(()).is_fresh()
    }

    fn enqueue(&self, job: Job, key: Option<u64>) {
        let is_event = matches!(job, Job::Event(_) | Job::DeploymentEvent(_) | Job::LaterEvent(_));
        let kind = if is_event { "event" } else { "record" };
        let Some(place) = self.place_for(&job) else {
            self.0.forget(key);
            // No record will ever show a dropped check, so each is logged.
            if matches!(job, Job::Check(..)) {
                tracing::warn!("dropped a check, because too many are waiting for the API server");
            } else if self.is_news(("queue-full", kind)) {
                tracing::warn!(kind, "dropping writes, because too many are waiting for the API server");
            }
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
                Job::Refusal(refusal) => Box::pin(refusal.write(self)).await.map(|()| Attempt::Done),
                Job::Check(task, _) | Job::LaterEvent(task) => task().await,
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
