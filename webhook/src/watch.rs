//! Watches of kinds whose CRD or permission may come and go.

use std::time::Duration;

use bootcheck::cluster::Object;
use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::model::kind::{self, Kind};
use futures_util::stream::select_all;
use futures_util::{StreamExt, TryStreamExt};
use kube::api::WatchParams;
use kube::runtime::watcher::{self, Event};
use tokio::time::timeout;

use crate::metrics;

const FIRST_RETRY: Duration = Duration::from_millis(500);
/// Also how soon a new CRD or a new permission is noticed.
pub const LAST_RETRY: Duration = Duration::from_secs(15);
/// How soon a namespace that appears is noticed.
const RETRY_FORBIDDEN: Duration = Duration::from_secs(5);
const PAGE: u32 = 100;
const PAGE_TIMEOUT: Duration = Duration::from_secs(60);

pub enum Change<'a> {
    /// All of the kind's objects follow.
    Listing,
    Listed,
    Applied(&'a Object),
    Deleted(&'a Object),
    Down,
    /// The cluster does not have the kind.
    Absent,
}

/// `while_down` is for the log, and says what is done meanwhile.
pub async fn keep_watching(api: Api, kind: Kind, while_down: &'static str, take: impl Fn(Change)) {
    let mut wait = FIRST_RETRY;
    let mut last_cause = String::new();
    loop {
        let mut was_up = false;
        let Err(error) = watch(&api, kind, &mut was_up, &take).await else {
            tokio::time::sleep(FIRST_RETRY).await;
            continue;
        };
        let is_served = !matches!(error, ApiError::NotServed(_));
        take(if is_served {
            Change::Down
        } else {
            Change::Absent
        });
        api.note_failure(kind, &error);
        metrics::set_watch(kind, is_served.then_some(false));
        if is_served && (was_up || last_cause != error.to_string()) {
            tracing::warn!(kind = kind.name, group = kind.group, %error, "cannot watch; {while_down}");
        }
        last_cause = error.to_string();
        wait = if was_up {
            FIRST_RETRY
        } else {
            LAST_RETRY.min(wait * 2)
        };
        tokio::time::sleep(wait).await;
    }
}

async fn watch(
    api: &Api,
    kind: Kind,
    is_up: &mut bool,
    take: &impl Fn(Change),
) -> Result<(), ApiError> {
    let resource = api
        .resource(kind)
        .await?
        .ok_or(ApiError::NotServed(kind.name))?;
    let config = watcher::Config::default().page_size(PAGE);
    let config = if kind == kind::EVENT {
        config.fields("type=Warning")
    } else {
        config
    };
    let mut streams = Vec::new();
    let mut forbidden = Vec::new();
    for namespace in api.scope().parts() {
        let objects = api.dynamic::<Object>(&resource, namespace);
        match may_watch(&objects).await {
            Ok(()) => streams.push(watcher::watcher(objects, config.clone()).boxed()),
            // Deleting a namespace deletes our role in it,
            // and the other namespaces must still be watched.
            Err(error) if error.is(http::StatusCode::FORBIDDEN) => forbidden.push((objects, error)),
            Err(error) => return Err(error),
        }
    }
    if let Some((_, error)) = forbidden.first().filter(|_| streams.is_empty()) {
        return Err(error.clone());
    }
    let count = streams.len();
    let mut begun = 0;
    let mut listed = 0;
    let one_is_allowed = async {
        for (objects, _) in forbidden.iter().cycle() {
            tokio::time::sleep(RETRY_FORBIDDEN / forbidden.len() as u32).await;
            if may_watch(objects).await.is_ok() {
                return;
            }
        }
        std::future::pending().await
    };
    let mut events = std::pin::pin!(select_all(streams).take_until(one_is_allowed));
    take(Change::Listing);
    let typed = |mut object: Object| {
        object.api_version = resource.api_version.clone();
        object.kind = resource.kind.clone();
        object
    };
    loop {
        // kube times out a silent watch, but not a list.
        let patience = if *is_up { Duration::MAX } else { PAGE_TIMEOUT };
        let next = timeout(patience, events.try_next())
            .await
            .map_err(|_| ApiError::TimedOut)?;
        match next.map_err(cause_of)? {
            None => return Ok(()),
            // One that lists anew has missed deletions, so all start over.
            Some(Event::Init) if begun == count => return Ok(()),
            Some(Event::Init) => begun += 1,
            Some(Event::InitApply(object) | Event::Apply(object) | Event::Delete(object))
                if !api.scope().has(object.namespace()) => {}
            Some(Event::InitApply(object) | Event::Apply(object)) => {
                take(Change::Applied(&typed(object)))
            }
            Some(Event::Delete(object)) => take(Change::Deleted(&typed(object))),
            Some(Event::InitDone) => {
                listed += 1;
                if listed == count {
                    *is_up = true;
                    take(Change::Listed);
                    metrics::set_watch(kind, Some(true));
                }
            }
        }
    }
}

/// Asked first, since a whole list before each 403 would be a waste.
async fn may_watch(objects: &kube::Api<Object>) -> Result<(), ApiError> {
    let of_nothing = WatchParams::default().fields("metadata.name=-").timeout(1);
    let opened = timeout(PAGE_TIMEOUT, objects.watch(&of_nothing, "0"))
        .await
        .map_err(|_| ApiError::TimedOut)?;
    Ok(opened.map(drop)?)
}

fn cause_of(error: watcher::Error) -> ApiError {
    use watcher::Error::*;
    match error {
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => error.into(),
        WatchError(status) => ApiError::of_status(&status),
        _ => ApiError::Malformed,
    }
}
