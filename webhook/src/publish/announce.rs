//! Queues the events that tell of an error.

use std::sync::Arc;

use bootcheck::cluster::events::Warning;
use bootcheck::finding::{Finding, has_error};
use bootcheck::model::{Identity, Machine};

use super::event::{self, Notice};
use super::queue::{Attempt, Job, Publisher};
use crate::decision::Decision;

impl Publisher {
    /// Tells the machine, and what made it, of any error among the findings.
    pub fn announce(
        &self,
        machine: &Machine,
        exists: bool,
        decision: Decision,
        findings: &[Finding],
    ) {
        if !has_error(findings) {
            return;
        }
        let notice = Notice::new(decision, findings);
        for warning in notice.warnings_for(machine, exists) {
            self.warn(warning);
        }
        if let Some(notice) = notice
            .for_deployment(machine)
            .filter(|notice| self.is_news(notice.sameness()))
        {
            let notice = Arc::new(notice);
            self.enqueue(Job::Event, move |publisher, _| {
                let notice = Arc::clone(&notice);
                async move {
                    notice
                        .write(&publisher.lookups().api)
                        .await
                        .map(|()| Attempt::Done)
                }
            });
        }
    }

    pub fn announce_upgrade(&self, rollout: Identity, findings: &[Finding]) {
        if let Some(warning) = event::for_upgrade(rollout, findings) {
            self.warn(warning);
        }
    }

    fn warn(&self, warning: Warning) {
        if self.is_news(&warning.name) {
            let warning = Arc::new(warning);
            self.enqueue(Job::Event, move |publisher, _| {
                let warning = Arc::clone(&warning);
                async move {
                    warning
                        .write(&publisher.lookups().api)
                        .await
                        .map(|()| Attempt::Done)
                }
            });
        }
    }
}
