//! Decides from what is at hand, when the reads do not come in time.
//!
//! If we are unsure that the bytes are broken, we admit.
//! If they are broken and we are only unsure of a waiver, we refuse.
//! A retry costs seconds, and admitting costs a VM.

use std::time::Duration;

use bootcheck::cluster::api::ApiError;
use bootcheck::finding::{Finding, has_error};
use bootcheck::model::Secret;
use bootcheck::rules::limits::not_checked;
use tokio::time::{Instant, timeout_at};

use super::cache::Freshness;
use super::lookups::Lookups;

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
        Self {
            cause,
            deadline,
            last_moment: deadline + allowed / 6,
        }
    }

    /// The Secret as this request has read it.
    /// Another read may have failed first, and left time for this one.
    pub async fn secret(
        &self,
        lookups: &Lookups,
        namespace: &str,
        name: Option<&str>,
    ) -> Option<Secret> {
        if let Some(secret) = lookups.already_read.secret(namespace, name?) {
            return Some(secret);
        }
        timeout_at(
            self.deadline,
            lookups.secret(namespace, name, Freshness::live()),
        )
        .await
        .ok()?
        .ok()?
    }

    /// `None` if costly payloads are in the way.
    pub async fn in_time<T>(&self, judging: impl Future<Output = T>) -> Option<T> {
        timeout_at(self.last_moment, judging).await.ok()
    }

    /// What to add to the findings. `was_judged` is false if the delay is our own.
    pub fn finding(&self, findings: &[Finding], was_judged: bool) -> Finding {
        if has_error(findings) {
            not_checked::went_by_last_seen(&self.cause)
        } else if was_judged {
            not_checked::gave_up(&self.cause)
        } else {
            not_checked::gave_up("it is busy with costly payloads")
        }
    }
}
