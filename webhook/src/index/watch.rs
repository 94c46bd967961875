//! Keeps the index current. While a kind's watch is down, its objects are read instead.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::cluster::api::Api;
use bootcheck::model::kind::{self, Kind};

use super::Index;
use crate::watch::{LAST_RETRY, keep_watching};

/// An upgrade may bring a better version of a kind.
const REDISCOVER_EVERY: Duration = Duration::from_secs(600);

pub fn start_watching(index: &Arc<Index>, api: &Api, kinds: &[Kind]) {
    for &kind in kinds {
        let index = Arc::clone(index);
        tokio::spawn(keep_watching(
            api.clone(),
            kind,
            "reading instead, which is slower",
            move |change| {
                index.write().apply(kind, change);
            },
        ));
    }
    // These are read and not watched. Discovering them now spares a review the round trips.
    let mut groups: Vec<_> = kinds
        .iter()
        .map(|kind| kind.group)
        .chain([kind::BOOTSTRAP, kind::RECORD.group])
        .collect();
    groups.sort_unstable();
    groups.dedup();
    for (group, api) in groups.into_iter().map(|group| (group, api.clone())) {
        tokio::spawn(async move {
            loop {
                let is_known = api.rediscover(group).await.is_ok();
                tokio::time::sleep(if is_known {
                    REDISCOVER_EVERY
                } else {
                    LAST_RETRY
                })
                .await;
            }
        });
    }
}
