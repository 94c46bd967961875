//! Keeps the index current. While a kind's watch is down, its objects are left out and are read instead.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::cluster::Object;
use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::model::kind::{self, Kind};
use futures_util::TryStreamExt;
use kube::api::WatchParams;
use kube::runtime::watcher::{self, Event};
use tokio::time::timeout;

use super::Index;
use crate::metrics;

const FIRST_RETRY: Duration = Duration::from_millis(500);
/// Also how soon a new CRD or a new permission is noticed.
const LAST_RETRY: Duration = Duration::from_secs(15);
/// An upgrade may bring a better version of a kind.
const REDISCOVER_EVERY: Duration = Duration::from_secs(600);
const PAGE: u32 = 100;
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);

pub fn start_watching(index: &Arc<Index>, api: &Api, kinds: &[Kind]) {
    for &kind in kinds {
        tokio::spawn(keep_watching(Arc::clone(index), api.clone(), kind));
    }
    // These are read and not watched. Discovering them now spares a review the round trips.
    let mut groups: Vec<_> = kinds.iter().map(|kind| kind.group).chain([kind::BOOTSTRAP, kind::RECORD.group]).collect();
    groups.sort_unstable();
    groups.dedup();
    for (group, api) in groups.into_iter().map(|group| (group, api.clone())) {
        tokio::spawn(async move {
            loop {
                let is_known = api.rediscover(group).await.is_ok();
                tokio::time::sleep(if is_known { REDISCOVER_EVERY } else { LAST_RETRY }).await;
            }
        });
    }
}

async fn keep_watching(index: Arc<Index>, api: Api, kind: Kind) {
    let (mut wait, mut last_cause) = (FIRST_RETRY, String::new());
    loop {
        let error = watch(&index, &api, kind).await.err().unwrap_or(ApiError::TimedOut);
        let was_up = index.read().complete.contains(&kind);
        index.change(|tables| tables.forget_all(kind));
        api.note_failure(kind, &error);
        let is_served = !matches!(error, ApiError::NotServed(_));
        metrics::set_watch(kind, is_served.then_some(false));
        if is_served && (was_up || last_cause != error.to_string()) {
            tracing::warn!(kind = kind.name, group = kind.group, %error, "cannot watch; reading instead, which is slower");
        }
        last_cause = error.to_string();
        wait = if was_up { FIRST_RETRY } else { LAST_RETRY.min(wait * 2) };
        tokio::time::sleep(wait).await;
    }
}

async fn watch(index: &Index, api: &Api, kind: Kind) -> Result<(), ApiError> {
    let resource = api.resource(kind).await?.ok_or(ApiError::NotServed(kind.name))?;
    let objects = api.dynamic::<Object>(&resource, None);
    // Release 0.1.0's roles may list but not watch, and a whole list before each 403 would be a waste.
    let of_nothing = WatchParams::default().fields("metadata.name=-").timeout(1);
    drop(timeout(PAGE_TIMEOUT, objects.watch(&of_nothing, "0")).await.map_err(|_| ApiError::TimedOut)??);

    let mut events = std::pin::pin!(watcher::watcher(objects, watcher::Config::default().page_size(PAGE)));
    loop {
        // kube times out a silent watch, but not a list.
        let patience = if index.read().complete.contains(&kind) { Duration::MAX } else { PAGE_TIMEOUT };
        let next = timeout(patience, events.try_next()).await.map_err(|_| ApiError::TimedOut)?;
        let Some(event) = next.map_err(cause_of)? else { return Ok(()) };
        index.change(|tables| match event {
            Event::Init => tables.forget_all(kind),
            Event::InitApply(mut object) | Event::Apply(mut object) => {
                (object.api_version, object.kind) = (resource.api_version.clone(), resource.kind.clone());
                tables.insert(kind, &object);
            }
            Event::Delete(object) => tables.remove(tables.key(kind, object.namespace(), object.name())),
            Event::InitDone => {
                tables.complete.insert(kind);
                metrics::set_watch(kind, Some(true));
            }
        });
    }
}

fn cause_of(error: watcher::Error) -> ApiError {
    use watcher::Error::*;
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
        WatchError(status) => ApiError::of_status(&status),
        _ => ApiError::Malformed,
    }
}
