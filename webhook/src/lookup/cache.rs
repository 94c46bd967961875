//! A bounded cache of reads, in which concurrent readers of one key share one request.

use std::hash::Hash;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bootcheck::cluster::api::ApiError;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use tokio::sync::Mutex;

const LIFETIME: Duration = Duration::from_secs(30);
const CAPACITY_BYTES: u64 = 2 << 20;
/// About what moka and a small object take for each entry.
const ENTRY_BYTES: usize = 1_500;

/// How old an answer may be.
#[derive(Clone, Copy)]
pub struct Freshness {
    /// A read that began at or after this is live.
    since: Instant,
    takes_cached: bool,
}

impl Freshness {
    /// Good enough to admit.
    pub fn cached() -> Self {
        Self {
            since: Instant::now(),
            takes_cached: true,
        }
    }

    /// Good enough to refuse.
    pub fn live() -> Self {
        Self::cached().made_live()
    }

    /// Keeps its start time. Reads that began after that time count as live, and can be shared.
    pub fn made_live(self) -> Self {
        Self {
            takes_cached: false,
            ..self
        }
    }

    pub fn is_live(self) -> bool {
        !self.takes_cached
    }
}

pub type Found<V> = Result<Option<Arc<V>>, ApiError>;
type Slot<V> = Arc<Mutex<Option<Answer<V>>>>;

struct Answer<V> {
    began: Instant,
    /// False if the API server may have answered from its own cache.
    is_live: bool,
    found: Found<V>,
}

pub struct ReadCache<K, V> {
    name: &'static str,
    slots: Cache<K, (Slot<V>, u32)>,
    /// The heap that a value holds beyond `ENTRY_BYTES`.
    extra_bytes: fn(&V) -> usize,
}

impl<K: Clone + Eq + Hash + Send + Sync + 'static, V: Send + Sync + 'static> ReadCache<K, V> {
    pub fn new(name: &'static str, extra_bytes: fn(&V) -> usize) -> Self {
        let slots = Cache::builder()
            .eviction_policy(EvictionPolicy::lru())
            .max_capacity(CAPACITY_BYTES);
        Self {
            name,
            slots: slots
                .weigher(|_, (_, weight)| *weight)
                .time_to_live(LIFETIME)
                .build(),
            extra_bytes,
        }
    }

    pub async fn get<F>(&self, key: K, freshness: Freshness, read: impl FnOnce() -> F) -> Found<V>
    where
        F: Future<Output = Result<Option<V>, ApiError>>,
    {
        let (slot, _) = self
            .slots
            .get_with_by_ref(&key, || (Slot::default(), ENTRY_BYTES as u32));
        let mut held = slot.lock().await;
        // An absence or a failure is shared only with those who were already waiting.
        let usable = held.as_ref().filter(
            |Answer {
                 began,
                 is_live,
                 found,
             }| {
                if freshness.takes_cached {
                    *began >= freshness.since
                        || (matches!(found, Ok(Some(_))) && began.elapsed() < LIFETIME)
                } else {
                    *began >= freshness.since && *is_live
                }
            },
        );
        crate::metrics::count_cache(self.name, usable.is_some());
        if let Some(Answer { found, .. }) = usable {
            return found.clone();
        }
        let began = Instant::now();
        // Boxed, so that the futures of hits stay small.
        let found = Box::pin(read()).await.map(|value| value.map(Arc::new));
        *held = Some(Answer {
            began,
            is_live: freshness.is_live(),
            found: found.clone(),
        });
        self.keep(key, Arc::clone(&slot), &found);
        found
    }

    pub async fn get_or_refresh<F>(
        &self,
        key: K,
        freshness: Freshness,
        read: impl FnOnce() -> F,
    ) -> Found<V>
    where
        F: Future<Output = Result<Option<V>, ApiError>>,
    {
        if freshness.is_live() {
            self.refresh(key, read).await
        } else {
            self.get(key, freshness, read).await
        }
    }

    /// Reads at once.
    /// Waiting for a read that began too early to be live would cost a second round trip.
    pub async fn refresh<F>(&self, key: K, read: impl FnOnce() -> F) -> Found<V>
    where
        F: Future<Output = Result<Option<V>, ApiError>>,
    {
        let began = Instant::now();
        let found = Box::pin(read()).await.map(|value| value.map(Arc::new));
        self.keep(
            key,
            Arc::new(Mutex::new(Some(Answer {
                began,
                is_live: true,
                found: found.clone(),
            }))),
            &found,
        );
        found
    }

    pub fn contains(&self, key: &K) -> bool {
        self.slots.contains_key(key)
    }

    fn keep(&self, key: K, slot: Slot<V>, found: &Found<V>) {
        let extra = found
            .iter()
            .flatten()
            .map(|value| (self.extra_bytes)(value))
            .sum::<usize>();
        self.slots.insert(
            key,
            (slot, (ENTRY_BYTES + extra).try_into().unwrap_or(u32::MAX)),
        );
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use futures_util::future::join_all;

    use super::*;

    async fn get(
        cache: &ReadCache<(), u32>,
        freshness: Freshness,
        reads: &Cell<u32>,
        exists: bool,
    ) -> Option<u32> {
        let read = async || {
            reads.set(reads.get() + 1);
            tokio::task::yield_now().await;
            Ok(exists.then(|| reads.get()))
        };
        cache
            .get((), freshness, read)
            .await
            .unwrap()
            .as_deref()
            .copied()
    }

    #[tokio::test]
    async fn concurrent_readers_share_one_read_and_a_later_live_one_does_not() {
        let cache = ReadCache::new("test", |_| 0);
        let reads = Cell::new(0);
        let now = Freshness::live();
        assert_eq!(
            join_all((0..20).map(|_| get(&cache, now, &reads, true))).await,
            [Some(1); 20]
        );
        assert_eq!(
            get(&cache, Freshness::cached(), &reads, true).await,
            Some(1)
        );
        assert_eq!(get(&cache, Freshness::live(), &reads, true).await, Some(2));
    }

    #[tokio::test]
    async fn a_read_that_may_lag_never_serves_as_a_live_one() {
        let cache = ReadCache::new("test", |_| 0);
        let reads = Cell::new(0);
        let now = Freshness::cached();
        assert_eq!(get(&cache, now, &reads, true).await, Some(1));
        assert_eq!(get(&cache, now.made_live(), &reads, true).await, Some(2));
    }

    #[tokio::test]
    async fn an_absence_is_not_remembered() {
        let cache = ReadCache::new("test", |_| 0);
        let reads = Cell::new(0);
        assert_eq!(get(&cache, Freshness::cached(), &reads, false).await, None);
        assert_eq!(
            get(&cache, Freshness::cached(), &reads, true).await,
            Some(2)
        );
    }
}
