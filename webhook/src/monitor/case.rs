//! What the monitor remembers of one machine that lacks a node.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::azure::evidence::FromAzure;
use bootcheck::finding::Finding;
use tokio::time::Instant;

use super::report::Report;
use super::snapshot::Symptoms;
use crate::metrics::Counted;

const SHORTEST_PAUSE: Duration = Duration::from_secs(10);
/// A pool's instances often change in a burst.
const PAUSE_AFTER_NEW_INSTANCES: Duration = Duration::from_secs(3);

pub struct Case {
    pub opened: Instant,
    pub symptoms: Symptoms,
    /// A look is due at once when the symptoms change or a read of Azure ends.
    /// Otherwise it comes after a pause, which is short if the last look failed.
    pub next_look: Instant,
    /// Of the looks that have failed in a row.
    pub failures: u32,
    /// When its deletion was first seen.
    pub deleted: Option<Instant>,

    // What was last published.
    pub report: Option<Report>,
    pub expired_token: Option<Finding>,
    pub metrics: Vec<Counted>,

    pub azure: AzureReads,
}

pub struct AzureReads {
    pub are_wanted: bool,
    pub found: Option<Arc<FromAzure>>,
    /// When the present instances were first seen.
    pub since: Instant,
    pub next: Instant,
    /// When the last finished read began.
    pub last: Option<Instant>,
}

/// The longer nothing has changed, the less likely it is to.
pub fn pause(unchanged_since: Instant, longest: Duration) -> Duration {
    (unchanged_since.elapsed() / 4).clamp(SHORTEST_PAUSE, longest)
}

impl Case {
    pub fn open(symptoms: Symptoms) -> Self {
        let now = Instant::now();
        Self {
            opened: now,
            symptoms,
            next_look: now,
            failures: 0,
            deleted: None,
            report: None,
            expired_token: None,
            metrics: Vec::new(),
            azure: AzureReads {
                are_wanted: false,
                found: None,
                since: now,
                next: now,
                last: None,
            },
        }
    }

    /// A change makes a look due at once.
    pub fn update(&mut self, symptoms: Symptoms) {
        let now = Instant::now();
        // What was read of a pool's earlier instances says nothing of its present ones.
        if symptoms.instances != self.symptoms.instances {
            self.azure.found = None;
            self.azure.since = now;
            self.azure.next = now + PAUSE_AFTER_NEW_INSTANCES;
        }
        if symptoms.is_deleted && self.deleted.is_none() {
            self.deleted = Some(now);
            self.failures = 0;
            self.azure.next = now;
            self.metrics.clear();
        }
        if symptoms != self.symptoms {
            self.next_look = now;
        }
        self.symptoms = symptoms;
    }
}
