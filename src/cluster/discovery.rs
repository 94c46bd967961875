//! Remembers which version of each kind the API server serves.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::{Event, Secret};
use kube::core::ApiResource;
use kube::discovery::ApiGroup;

use super::error::ApiError;
use crate::model::kind::{self, Kind};

/// A provider may be installed at any moment.
const ABSENCE_LIFETIME: Duration = Duration::from_secs(5);

#[derive(Default)]
struct Group {
    read_at: Option<Instant>,
    kinds: Vec<ApiResource>,
}

impl Group {
    fn of(answer: kube::Result<ApiGroup>) -> Result<Self, ApiError> {
        let kinds = match answer {
            // Kinds of one group may differ in which versions they have.
            Ok(found) => found
                .resources_by_stability()
                .into_iter()
                .map(|(resource, _)| resource)
                .collect(),
            Err(kube::Error::Discovery(_)) => Vec::new(),
            Err(error) => return Err(error.into()),
        };
        Ok(Self {
            kinds,
            read_at: Some(Instant::now()),
        })
    }
}

type Groups = HashMap<&'static str, Arc<tokio::sync::Mutex<Group>>>;

#[derive(Default)]
pub struct Discovery(Mutex<Groups>);

impl Discovery {
    /// `None` if the cluster does not have this kind.
    pub async fn find<F>(
        &self,
        kind: Kind,
        read_group: impl FnOnce() -> F,
    ) -> Result<Option<ApiResource>, ApiError>
    where
        F: Future<Output = Result<kube::Result<ApiGroup>, ApiError>>,
    {
        match kind {
            kind::SECRET => return Ok(Some(ApiResource::erase::<Secret>(&()))),
            kind::EVENT => return Ok(Some(ApiResource::erase::<Event>(&()))),
            _ => {}
        }
        let group = Arc::clone(self.groups().entry(kind.group).or_default());
        // Held across the requests, so that concurrent callers share them.
        let mut group = group.lock().await;
        let served = |group: &Group| {
            group
                .kinds
                .iter()
                .find(|resource| resource.kind == kind.name)
                .cloned()
        };
        if served(&group).is_none()
            && group
                .read_at
                .is_none_or(|at| at.elapsed() > ABSENCE_LIFETIME)
        {
            *group = Group::of(Box::pin(read_group()).await?)?;
        }
        Ok(served(&group))
    }

    pub fn replace(
        &self,
        group: &'static str,
        answer: kube::Result<ApiGroup>,
    ) -> Result<(), ApiError> {
        self.groups()
            .insert(group, Arc::new(Group::of(answer)?.into()));
        Ok(())
    }

    pub fn forget(&self, kind: Kind) {
        self.groups().remove(kind.group);
    }

    fn groups(&self) -> MutexGuard<'_, Groups> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
