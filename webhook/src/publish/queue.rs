//! A bounded queue of writes. Each is tried again until it is done, or cannot be.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bootcheck::cluster::api::ApiError;
use moka::sync::Cache;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::joined;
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

/// What sort of write a task makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Job {
    Record,
    /// A record's write that is not queued again while it waits.
    /// The number is from `Publisher::hash`.
    RecordOnce(u64),
    Event,
    /// A check of the gate's, with the bytes of the payload that it holds.
    Check(usize),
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
    recent: Cache<u64, ()>,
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
            recent: Cache::builder()
                .max_capacity(QUEUE.into())
                .time_to_live(QUIET_PERIOD)
                .build(),
        }))
    }

    pub async fn flush(&self) {
        drop(self.0.room_for_checks.acquire_many(ROOM_FOR_CHECKS).await);
        // A running job may queue another. So this must not reserve the whole queue while it waits.
        while self.0.queue.available_permits() < QUEUE as usize {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    pub fn lookups(&self) -> &Lookups {
        &self.0.lookups
    }

    /// Tries a check that could not be made in time again, until the API server answers.
    pub fn check_later<F>(
        &self,
        payload_bytes: usize,
        check: impl Fn(Self) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<Attempt, ApiError>> + Send,
    {
        self.enqueue(Job::Check(payload_bytes), move |publisher, _| {
            check(publisher)
        });
    }

    /// Runs `announce` again while it says that the write which it is about has not been stored.
    pub fn once_stored<F>(&self, announce: impl Fn(Self) -> F + Send + Sync + 'static)
    where
        F: Future<Output = Result<Attempt, ApiError>> + Send,
    {
        self.enqueue(Job::Event, move |publisher, _| announce(publisher));
    }

    pub(super) fn hash(&self, value: impl Hash) -> u64 {
        self.0.hasher.hash_one(value)
    }

    /// False if the same has been asked about within the quiet period.
    pub(super) fn is_news(&self, what: impl Hash) -> bool {
        self.0
            .recent
            .entry(self.hash(what))
            .or_insert(())
            .is_fresh()
    }

    /// `task` makes one attempt.
    pub(super) fn enqueue<F>(
        &self,
        job: Job,
        task: impl Fn(Self, Freshness) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<Attempt, ApiError>> + Send,
    {
        if matches!(job, Job::RecordOnce(key) if !self.pending().insert(key)) {
            return;
        }
        let kind = if job == Job::Event { "event" } else { "record" };
        let Some(place) = self.place_for(job) else {
            self.finish(job);
            // No record will ever show a dropped check, so each is logged.
            if matches!(job, Job::Check(_)) {
                tracing::warn!("dropped a check, because too many are waiting for the API server");
            } else if self.is_news(("queue-full", kind)) {
                tracing::warn!(
                    kind,
                    "dropping writes, because too many are waiting for the API server"
                );
            }
            return metrics::count_dropped_write(kind, "queue-full");
        };
        metrics::add_pending_writes(1);
        let publisher = self.clone();
        tokio::spawn(async move {
            if let Err(error) = publisher.persist(&task).await {
                metrics::count_dropped_write(kind, "api-error");
                tracing::warn!(kind, %error, "dropped a write");
            }
            publisher.finish(job);
            metrics::add_pending_writes(-1);
            drop(place);
        });
    }

    fn place_for(&self, job: Job) -> Option<OwnedSemaphorePermit> {
        let (room, needed) = match job {
            Job::Check(bytes) => (
                &self.0.room_for_checks,
                LEAST_ROOM_FOR_CHECK.max(bytes).try_into().ok()?,
            ),
            _ => (&self.0.queue, 1),
        };
        Arc::clone(room).try_acquire_many_owned(needed).ok()
    }

    async fn persist<F>(&self, task: &impl Fn(Self, Freshness) -> F) -> Result<(), ApiError>
    where
        F: Future<Output = Result<Attempt, ApiError>>,
    {
        let mut outcome = Ok(Attempt::NotStoredYet);
        for attempt in 0..MAX_ATTEMPTS {
            // Taken before the wait, so that jobs which queue together share their reads.
            let freshness = Freshness::cached();
            tokio::time::sleep(Duration::from_millis(
                WAITS_MS[attempt.min(WAITS_MS.len() - 1)],
            ))
            .await;
            let _worker = self.0.workers.acquire().await;
            // Boxed, so that a waiting job is small.
            outcome = Box::pin(task(self.clone(), freshness)).await;
            let is_over = match &outcome {
                Ok(Attempt::Done) => true,
                Ok(Attempt::NotStoredYet) => attempt + 1 >= WAITS_MS.len(),
                Err(error) => error.is_final(),
            };
            if is_over {
                break;
            }
        }
        outcome.map(drop)
    }

    fn pending(&self) -> MutexGuard<'_, HashSet<u64>> {
        self.0
            .pending
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn finish(&self, job: Job) {
        if let Job::RecordOnce(key) = job {
            self.pending().remove(&key);
        }
    }
}
