//! The last refusal for each Secret, so that a retry whose reads fail is refused too.

use std::time::Duration;

use bootcheck::finding::{Finding, has_error};
use bootcheck::model::{Facts, Secret, Use};
use bootcheck::payload::Fingerprint;
use moka::sync::Cache;

/// Longer than a controller's longest pause between retries.
const KEEP_REFUSALS: Duration = Duration::from_secs(3_600);

/// Some faults show only against the config or the Secret, which a retry may fail to read.
#[derive(Clone)]
struct Refusal {
    used: Use,
    bytes: Option<Fingerprint>,
    /// The refused bytes were in the Secret.
    /// Otherwise they were in a write to it, or in a request to Azure.
    is_stored: bool,
    errors: Vec<Finding>,
}

/// The last refusal for each Secret, by namespace and name.
pub struct Refusals(Cache<(String, String), Refusal>);

impl Default for Refusals {
    fn default() -> Self {
        Self(
            Cache::builder()
                .max_capacity(2_048)
                .time_to_live(KEEP_REFUSALS)
                .build(),
        )
    }
}

fn key_of(facts: &Facts) -> Option<(String, String)> {
    let machine = facts.machine?;
    Some((machine.id.namespace.clone(), machine.expected_secret()?))
}

fn use_of(facts: &Facts) -> Use {
    Use {
        guest: facts.guest(),
        version: facts.machine.and_then(|machine| machine.version()),
    }
}

impl Refusals {
    /// Takes the result of a full check of `bytes` for the machine in `facts`.
    pub fn note(
        &self,
        facts: &Facts,
        bytes: Option<&Fingerprint>,
        is_stored: bool,
        findings: &[Finding],
    ) {
        let Some(key) = key_of(facts) else { return };
        if !has_error(findings) {
            return self.0.invalidate(&key);
        }
        let errors = findings
            .iter()
            .filter(|finding| finding.is_error())
            .cloned()
            .collect();
        self.0.insert(
            key,
            Refusal {
                used: use_of(facts),
                bytes: bytes.cloned(),
                is_stored,
                errors,
            },
        );
    }

    pub fn forget(&self, secret: &Secret) {
        let key = (secret.id.namespace.clone(), secret.id.name.clone());
        // Every sound write comes here, and looking is cheaper than removing.
        if self.0.contains_key(&key) {
            self.0.invalidate(&key);
        }
    }

    /// Leaves out the guest rules' errors.
    /// The bytes show those by themselves, and a node may have joined with them since.
    pub fn of_bytes(&self, facts: &Facts, bytes: &Fingerprint) -> Vec<Finding> {
        let errors = self.errors(facts, |refusal| refusal.bytes.as_ref() == Some(bytes));
        errors
            .into_iter()
            .filter(|error| !error.is_about_guest())
            .collect()
    }

    /// For a Secret that cannot be read now.
    pub fn of_stored(&self, facts: &Facts) -> Vec<Finding> {
        self.errors(facts, |refusal| refusal.is_stored)
    }

    fn errors(&self, facts: &Facts, applies: impl Fn(&Refusal) -> bool) -> Vec<Finding> {
        let refusal = key_of(facts).and_then(|key| self.0.get(&key));
        refusal
            .filter(|it| it.used == use_of(facts) && applies(it))
            .map(|it| it.errors)
            .unwrap_or_default()
    }
}
