//! Judgements by the digests of everything that went into them.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::examine::{Afresh, Judge};
use bootcheck::payload::{Declared, Expectation, Fingerprint, Guest, Judgement, Payload};
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

const CAPACITY_BYTES: u64 = 1 << 20;
const ENTRY_BYTES: usize = 500;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    payload: Fingerprint,
    guest: Option<Guest>,
    provider: Option<&'static str>,
    declared: Option<u64>,
}

pub struct Verdicts(Cache<Key, Arc<Judgement>>);

impl Default for Verdicts {
    fn default() -> Self {
        let weigh = |_: &Key, judgement: &Arc<Judgement>| (ENTRY_BYTES * (1 + judgement.findings.len())) as u32;
        let cache = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(CAPACITY_BYTES).weigher(weigh);
        Self(cache.time_to_live(Duration::from_secs(600)).build())
    }
}

impl Judge for Verdicts {
    fn judge(&self, payload: &Payload, guest: Option<Guest>, expectation: Expectation) -> Arc<Judgement> {
        let key = Key {
            payload: payload.fingerprint().clone(),
            guest,
            provider: expectation.provider.map(|provider| provider.kind),
            declared: expectation.declared.map(Declared::identity),
        };
        let cached = self.0.get(&key);
        crate::metrics::count_cache("verdict", cached.is_some());
        cached.unwrap_or_else(|| {
            let judgement = Afresh.judge(payload, guest, expectation);
            self.0.insert(key, Arc::clone(&judgement));
            judgement
        })
    }
}
