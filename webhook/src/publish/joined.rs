//! Notes each payload that makes a node, so that the proof outlives the machine.

use std::time::Duration;

use crate::lookup::Lookups;
use crate::metrics;

const EVERY: Duration = Duration::from_millis(250);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(3);

/// A new process begins with the newest joined machine of each set,
/// which covers those from before the install.
pub async fn keep_noting(lookups: Lookups) {
    let mut last_cause = String::new();
    loop {
        tokio::time::sleep(EVERY).await;
        while let Some(links) = lookups.index.take_newly_joined() {
            let Err(error) = lookups.note_joined(&links).await else {
                continue;
            };
            if std::mem::replace(&mut last_cause, error.to_string()) != last_cause {
                tracing::warn!(%error, "cannot note that a machine has joined");
            }
            if error.is_final() {
                metrics::count_dropped_write("record", "api-error");
            } else {
                lookups.index.note_newly_joined(links);
                tokio::time::sleep(PAUSE_AFTER_ERROR).await;
            }
        }
    }
}
