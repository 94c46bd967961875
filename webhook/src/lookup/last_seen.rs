//! Decides from what is at hand, when the reads do not come in time.
//!
//! Doubt about the bytes admits. Doubt about an excuse does not: a retry costs seconds, and admitting costs a VM.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bootcheck::cluster::api::ApiError;
use bootcheck::finding::{Code, Finding, has_error};
use bootcheck::judge::Fingerprint;
use bootcheck::model::{Facts, Secret, Use};
use moka::sync::Cache;
use tokio::time::{Instant, timeout_at};

use super::{Freshness, Lookups};
use crate::decision::unchecked;

/// Longer than a controller's longest pause between retries.
const KEEP_REFUSALS: Duration = Duration::from_secs(3_600);

/// The Secrets that one request has read. They are dropped with it.
#[derive(Clone, Default)]
pub struct SecretsRead(Option<Arc<Mutex<Vec<Secret>>>>);

impl SecretsRead {
    pub fn for_request() -> Self {
        Self(Some(Arc::default()))
    }

    pub fn add(&self, secret: &Secret) {
        if let Some(secrets) = &self.0 {
            secrets.lock().unwrap_or_else(PoisonError::into_inner).push(secret.clone());
        }
    }

    fn last(&self, namespace: &str, name: &str) -> Option<Secret> {
        let secrets = self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        secrets.iter().rfind(|it| it.id.namespace == namespace && it.id.name == name).cloned()
    }
}

/// Some faults show only against the config or the Secret, which a retry may fail to read.
#[derive(Clone)]
struct Refusal {
    used: Use,
    bytes: Option<Fingerprint>,
    /// The Secret held those bytes, as against their being on their way to it or from it.
    is_stored: bool,
    errors: Vec<Finding>,
}

/// The last refusal for each Secret, by namespace and name.
pub struct Refusals(Cache<(String, String), Refusal>);

impl Default for Refusals {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(2_048).time_to_live(KEEP_REFUSALS).build())
    }
}

fn key_of(facts: &Facts) -> Option<(String, String)> {
    let machine = facts.machine?;
    Some((machine.id.namespace.clone(), machine.expected_secret()?))
}

fn use_of(facts: &Facts) -> Use {
    Use { guest: facts.guest(), version: facts.machine.and_then(|machine| machine.version()) }
}

impl Refusals {
    /// Takes the result of a full check of `bytes` for the machine in `facts`.
    pub fn note(&self, facts: &Facts, bytes: Option<&Fingerprint>, is_stored: bool, findings: &[Finding]) {
        let Some(key) = key_of(facts) else { return };
        if !has_error(findings) {
            return self.0.invalidate(&key);
        }
        let errors = findings.iter().filter(|finding| finding.is_error()).cloned().collect();
        self.0.insert(key, Refusal { used: use_of(facts), bytes: bytes.cloned(), is_stored, errors });
    }

    pub fn forget(&self, secret: &Secret) {
        let key = (secret.id.namespace.clone(), secret.id.name.clone());
        // Every sound write comes here, and looking is cheaper than removing.
        if self.0.contains_key(&key) {
            self.0.invalidate(&key);
        }
    }

    /// Without the guest rules' errors, which the bytes show by themselves, and which a node may have disproved since.
    pub fn of_bytes(&self, facts: &Facts, bytes: &Fingerprint) -> Vec<Finding> {
        let errors = self.errors(facts, |refusal| refusal.bytes.as_ref() == Some(bytes));
        errors.into_iter().filter(|error| !error.is_about_guest()).collect()
    }

    /// For a Secret that cannot be read now.
    pub fn of_stored(&self, facts: &Facts) -> Vec<Finding> {
        self.errors(facts, |refusal| refusal.is_stored)
    }

    fn errors(&self, facts: &Facts, applies: impl Fn(&Refusal) -> bool) -> Vec<Finding> {
        let refusal = key_of(facts).and_then(|key| self.0.get(&key));
        refusal.filter(|it| it.used == use_of(facts) && applies(it)).map(|it| it.errors).unwrap_or_default()
    }
}

/// Why a check was not finished, and how long the answer may still take.
pub struct Interruption {
    cause: ApiError,
    /// Reads have until then.
    deadline: Instant,
    /// Judging has until then.
    last_moment: Instant,
}

impl Interruption {
    /// The API server waits at least a third longer than `allowed`.
    pub fn new(cause: ApiError, began: std::time::Instant, allowed: Duration) -> Self {
        let deadline = Instant::from_std(began + allowed);
        Self { cause, deadline, last_moment: deadline + allowed / 6 }
    }

    /// The Secret as this request has read it. Another read may have failed first, and left time for this one.
    pub async fn secret(&self, lookups: &Lookups, namespace: &str, name: Option<&str>) -> Option<Secret> {
        if let Some(secret) = lookups.secrets_read.last(namespace, name?) {
            return Some(secret);
        }
        timeout_at(self.deadline, lookups.secret(namespace, name, Freshness::cached().live())).await.ok()?.ok()?
    }

    /// `None` if costly payloads are in the way.
    pub async fn in_time<T>(&self, judging: impl Future<Output = T>) -> Option<T> {
        timeout_at(self.last_moment, judging).await.ok()
    }

    /// What to add to the findings. `was_judged` is false if the delay is our own.
    pub fn finding(&self, findings: &[Finding], was_judged: bool) -> Finding {
        if !was_judged && !has_error(findings) {
            return unchecked("it is busy with costly payloads");
        }
        if !has_error(findings) {
            return unchecked(&self.cause);
        }
        let predicate = format!("went by what it last saw of the machine, because {}", self.cause);
        let finding = Finding::warning(Code::NotChecked, "last-seen", predicate).about("bootcheck");
        finding.with_remedy("If something excuses this, such as a new annotation, a retry may pass.")
    }
}
