//! Which version of each kind the API server serves.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::api::{Api, ApiError};
use super::kind::Kind;

/// A provider may be installed at any moment.
const ABSENCE_LIFETIME: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Served {
    pub api_version: String,
    pub plural: String,
}

#[derive(Default)]
struct Group {
    read_at: Option<Instant>,
    kinds: HashMap<String, Served>,
}

#[derive(Default)]
pub struct Discovery(Mutex<HashMap<&'static str, Arc<tokio::sync::Mutex<Group>>>>);

impl Discovery {
    /// `None` if the cluster does not have this kind.
    pub async fn find(&self, api: &Api, kind: Kind) -> Result<Option<Served>, ApiError> {
        if kind.group.is_empty() {
            return Ok(Some(Served { api_version: "v1".to_owned(), plural: format!("{}s", kind.name.to_lowercase()) }));
        }
        let group = Arc::clone(self.groups().entry(kind.group).or_default());
        // Held across the requests, so that concurrent callers share them.
        let mut group = group.lock().await;
        if !group.kinds.contains_key(kind.name) && group.read_at.is_none_or(|at| at.elapsed() > ABSENCE_LIFETIME) {
            *group = Group { kinds: read_group(api, kind.group).await?, read_at: Some(Instant::now()) };
        }
        Ok(group.kinds.get(kind.name).cloned())
    }

    /// For when an upgrade has removed the version in use.
    pub fn forget(&self, kind: Kind) {
        self.groups().remove(kind.group);
    }

    fn groups(&self) -> std::sync::MutexGuard<'_, HashMap<&'static str, Arc<tokio::sync::Mutex<Group>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Versions are listed best first, and kinds of one group may differ in which they have.
async fn read_group(api: &Api, group: &str) -> Result<HashMap<String, Served>, ApiError> {
    let mut kinds = HashMap::new();
    let versions: Value = api.get_path(&format!("/apis/{group}")).await?.unwrap_or_default();
    for api_version in
        versions["versions"].as_array().into_iter().flatten().filter_map(|version| version["groupVersion"].as_str())
    {
        let resources: Value = api.get_path(&format!("/apis/{api_version}")).await?.unwrap_or_default();
        for resource in resources["resources"].as_array().into_iter().flatten() {
            if let (Some(kind), Some(plural)) = (resource["kind"].as_str(), resource["name"].as_str())
                && !plural.contains('/')
            {
                let served = Served { api_version: api_version.to_owned(), plural: plural.to_owned() };
                kinds.entry(kind.to_owned()).or_insert(served);
            }
        }
    }
    Ok(kinds)
}
