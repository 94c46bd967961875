//! All that a monitor has while it leads.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bootcheck::azure::resource_manager::ResourceManager;
use bootcheck::diagnose::Clock;
use bootcheck::model::kind::Kind;
use jiff::{SignedDuration, Timestamp};

use super::args::MonitorArgs;
use super::case::Case;
use super::queue::Queue;
use super::store::Store;
use crate::lookup::Lookups;
use crate::watch::Change;

/// For one request to a cluster or to Azure.
pub const TIMEOUT: Duration = Duration::from_secs(15);

/// What lasts from one term as leader to the next.
pub struct Monitor {
    pub args: MonitorArgs,
    pub lookups: Lookups,
    pub azure: Option<ResourceManager>,
}

pub struct Leader {
    pub monitor: Arc<Monitor>,
    pub looks: Queue,
    pub azure_reads: Queue,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub store: Store,
    /// By `Snapshot::key`.
    pub cases: HashMap<String, Case>,
}

impl Monitor {
    pub fn clock(&self) -> Clock {
        Clock {
            now: Timestamp::now(),
            stuck_after: self
                .args
                .stuck_after
                .try_into()
                .unwrap_or(SignedDuration::MAX),
        }
    }
}

impl Leader {
    pub fn new(monitor: Arc<Monitor>, looks: Queue, azure_reads: Queue) -> Self {
        Self {
            monitor,
            looks,
            azure_reads,
            state: Mutex::default(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if the case has been closed.
    pub fn with_case<T>(&self, key: &str, use_it: impl FnOnce(&mut Case) -> T) -> Option<T> {
        self.state().cases.get_mut(key).map(use_it)
    }

    /// Takes a change from a watch, and queues the machines that may need a look because of it.
    pub fn apply(&self, kind: Kind, change: Change) {
        let State { store, cases } = &mut *self.state();
        for key in store.apply(kind, change) {
            if cases.contains_key(&key) || store.may_need_case(&key) {
                self.looks.add(&key);
            }
        }
    }

    /// For a machine that is gone.
    pub fn close_for_good(&self, key: &str) {
        let mut state = self.state();
        state.cases.remove(key);
        state.store.forget(key);
        self.looks.forget(key);
        self.azure_reads.forget(key);
    }
}
