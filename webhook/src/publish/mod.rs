//! Records and events, written off the request path through a bounded queue.

mod event;
mod record;

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bootcheck::cluster::Machine;
use bootcheck::cluster::api::ApiError;
use bootcheck::finding::Finding;
use event::Notice;
use moka::sync::Cache;
pub use record::{Admission, Change};
use tokio::sync::Semaphore;

use crate::decision::Decision;
use crate::lookup::{Freshness, Lookups};
use crate::metrics;

const QUEUE: u32 = 4_096;
const WORKERS: usize = 4;
/// An admitted write takes a moment to be stored, and may never be.
const WAITS_MS: [u64; 7] = [50, 150, 400, 1_000, 2_000, 4_000, 8_000];
/// Controllers retry a refused write many times a minute.
const QUIET_PERIOD: Duration = Duration::from_secs(60);

enum Job {
    Record(Change),
    Event(Notice),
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

    pub fn record(&self, change: Change) {
        let key = match &change {
            Change::Admitted(admission) => Some(self.0.hasher.hash_one(admission)),
            Change::Refused { machine, findings, .. } if !self.is_news((machine, messages(findings))) => return,
            _ => None,
        };
        if key.is_none_or(|key| self.0.pending().insert(key)) {
            self.enqueue(Job::Record(change), key);
        }
    }

    /// Says on the machine, and on what made it, why it is or would be refused.
    pub fn announce(&self, machine: &Machine, exists: bool, decision: Decision, findings: &[Finding]) {
        if matches!(decision, Decision::Refused | Decision::WouldRefuse) {
            for notice in Notice::all_for(machine, exists, decision, findings) {
                if self.is_news(&notice.name) {
                    self.enqueue(Job::Event(notice), None);
                }
            }
        }
    }

    fn is_news(&self, what: impl Hash) -> bool {
        self.0.recent_refusals.entry(self.0.hasher.hash_one(what)).or_insert(()).is_fresh()
    }

    fn enqueue(&self, job: Job, key: Option<u64>) {
        let kind = if matches!(job, Job::Record(_)) { "record" } else { "event" };
        let inner = Arc::clone(&self.0);
        let Ok(place) = Arc::clone(&inner.queue).try_acquire_owned() else {
            inner.forget(key);
            return metrics::count_dropped_write(kind, "queue-full");
        };
        metrics::add_pending_writes(1);
        let job = Box::new(job);
        tokio::spawn(async move {
            if let Err(error) = inner.persist(&job).await {
                metrics::count_dropped_write(kind, "api-error");
                tracing::warn!(kind, %error, "dropped a write");
            }
            inner.forget(key);
            metrics::add_pending_writes(-1);
            drop(place);
        });
    }
}

fn messages(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| finding.message.as_str()).collect()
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

    async fn persist(&self, job: &Job) -> Result<(), ApiError> {
        let mut outcome = Ok(Attempt::NotStoredYet);
        for wait in WAITS_MS {
            // Taken before the wait, so that jobs which queue together share their reads.
            let freshness = Freshness::cached();
            tokio::time::sleep(Duration::from_millis(wait)).await;
            let _worker = self.workers.acquire().await;
            // Boxed, so that a waiting job is small.
            outcome = match job {
                Job::Record(change) => Box::pin(change.write(&self.lookups, freshness)).await,
                Job::Event(notice) => Box::pin(notice.write(&self.lookups.api)).await.map(|()| Attempt::Done),
            };
            if outcome.as_ref().map_or_else(is_final, |attempt| *attempt == Attempt::Done) {
                break;
            }
        }
        outcome.map(drop)
    }
}

fn is_final(error: &ApiError) -> bool {
    matches!(error, ApiError::NotServed(_))
        || error.is(http::StatusCode::FORBIDDEN)
        || error.is(http::StatusCode::UNPROCESSABLE_ENTITY)
}
