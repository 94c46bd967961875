//! Reads of single objects, and the caches in front of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::cluster::{Object, objects};
use bootcheck::finding::RuleSet;
use bootcheck::model::kind::{self, Kind};
use bootcheck::model::{Cluster, Config, Infra, Joined, Machine, MachineKind, Secret};
use bootcheck::payload::{Declared, Provider};
use moka::sync::Cache;

use super::already_read::AlreadyRead;
use super::cache::{Found, Freshness, ReadCache};
use super::links::Links;
use super::referrers::Referrers;
use super::refusals::Refusals;
use super::verdicts::Verdicts;
use crate::index::Index;

/// The reads that confirm a refusal have their own limit,
/// so that they never queue behind admissions.
const LIVE_CONCURRENCY: usize = 160;

/// A kind, a namespace and a name.
type Key = (Kind, String, String);

pub(super) struct Caches {
    machines: ReadCache<Key, Machine>,
    infra: ReadCache<Key, Infra>,
    configs: ReadCache<Key, Config>,
    referrers: ReadCache<String, Referrers>,
    verdicts: Verdicts,
    refusals: Refusals,
    pub joined_by_digest: Cache<String, Joined>,
    pub joined_by_machine: ReadCache<Key, Option<Joined>>,
    /// The namespaces that have a cluster, by its name, subscription and resource group.
    pub namespaces: ReadCache<[String; 3], Vec<String>>,
    /// A shortened Windows name can be traced only through a list,
    /// so one list serves a whole scale-out.
    pub listings: ReadCache<Listing, Vec<Listed>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Listing {
    pub kind: Kind,
    pub namespace: Option<String>,
    pub labels: Option<String>,
    pub fields: Option<String>,
}

/// An infrastructure object.
#[derive(Clone)]
pub(super) struct Listed {
    pub namespace: String,
    pub name: String,
    pub name_on_windows: String,
}

#[derive(Clone)]
pub struct Lookups {
    pub api: Api,
    pub live_api: Api,
    pub index: Arc<Index>,
    /// A waiver that every machine has.
    pub warn_only: RuleSet,
    pub(super) caches: Arc<Caches>,
    pub(super) already_read: AlreadyRead,
}

impl Lookups {
    pub fn new(api: Api, warn_only: RuleSet) -> Self {
        let caches = Caches {
            machines: ReadCache::new("machine", |_| 0),
            infra: ReadCache::new("infrastructure", |_| 0),
            configs: ReadCache::new("config", |config| {
                config.declared.as_ref().map_or(0, Declared::memory)
            }),
            referrers: ReadCache::new("index", Referrers::memory),
            verdicts: Verdicts::default(),
            joined_by_digest: Cache::builder().max_capacity(4_096).build(),
            joined_by_machine: ReadCache::new("joined", |_| 0),
            namespaces: ReadCache::new("cluster", |_| 0),
            listings: ReadCache::new("listing", |listed| {
                listed.len() * (size_of::<Listed>() + 80)
            }),
            refusals: Refusals::default(),
        };
        Self {
            live_api: api.with_own_limit(LIVE_CONCURRENCY),
            api,
            index: Arc::default(),
            warn_only,
            caches: Arc::new(caches),
            already_read: AlreadyRead::default(),
        }
    }

    /// The same caches, with all requests under one limit of their own.
    pub fn with_own_limit(&self, concurrency: usize) -> Self {
        let api = self.api.with_own_limit(concurrency);
        Self {
            live_api: api.clone(),
            api,
            ..self.clone()
        }
    }

    /// These keep the Secrets and configs that they read,
    /// so that a request which runs out of time can still judge them.
    pub fn for_request(&self) -> Self {
        Self {
            already_read: AlreadyRead::for_request(),
            ..self.clone()
        }
    }

    pub fn refusals(&self) -> &Refusals {
        &self.caches.refusals
    }

    pub fn verdicts(&self) -> &Verdicts {
        &self.caches.verdicts
    }

    pub async fn read<T>(
        &self,
        (kind, namespace, name): (Kind, &str, &str),
        freshness: Freshness,
        parse: fn(&Object) -> Option<T>,
    ) -> Result<Option<T>, ApiError> {
        // Boxed, so that the futures of reviews which read nothing stay small.
        let object = if name.is_empty() {
            None
        } else if freshness.is_live() {
            Box::pin(self.live_api.get(kind, namespace, name)).await?
        } else {
            Box::pin(self.api.get_recent(kind, namespace, name)).await?
        };
        Ok(object.as_ref().and_then(parse))
    }

    async fn read_through<T: Send + Sync + 'static>(
        &self,
        cache: &ReadCache<Key, T>,
        object @ (kind, namespace, name): (Kind, &str, &str),
        freshness: Freshness,
        parse: fn(&Object) -> Option<T>,
    ) -> Found<T> {
        let key = (kind, namespace.into(), name.into());
        let read = || self.read(object, freshness, parse);
        cache.get_or_refresh(key, freshness, read).await
    }

    pub async fn secret(
        &self,
        namespace: &str,
        name: Option<&str>,
        freshness: Freshness,
    ) -> Result<Option<Secret>, ApiError> {
        let secret = self
            .read(
                (kind::SECRET, namespace, name.unwrap_or_default()),
                freshness,
                objects::secret,
            )
            .await?;
        Ok(secret.inspect(|secret| self.already_read.add_secret(secret)))
    }

    pub async fn cluster(
        &self,
        namespace: &str,
        name: Option<&str>,
        freshness: Freshness,
    ) -> Result<Option<Cluster>, ApiError> {
        self.read(
            (kind::CLUSTER, namespace, name.unwrap_or_default()),
            freshness,
            objects::cluster,
        )
        .await
    }

    pub async fn machine(
        &self,
        kind: MachineKind,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Found<Machine> {
        let object = (kind.kind(), namespace, name);
        match kind.secret_key() {
            Some(_) => {
                self.read_through(&self.caches.machines, object, freshness, objects::machine)
                    .await
            }
            // These hold their payload themselves.
            None => Ok(self
                .read(object, freshness, objects::machine)
                .await?
                .map(Arc::new)),
        }
    }

    pub async fn infra(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Found<Infra> {
        self.read_through(
            &self.caches.infra,
            (kind, namespace, name),
            freshness,
            objects::infra,
        )
        .await
    }

    async fn config(
        &self,
        provider: &Provider,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Found<Config> {
        let kind = kind::config_of(provider);
        let key = (kind, namespace.into(), name.into());
        let was_read = AtomicBool::new(false);
        let read = || {
            was_read.store(true, Relaxed);
            self.read((kind, namespace, name), freshness, objects::config)
        };
        let config = self.caches.configs.get_or_refresh(key, freshness, read);
        let config = config.await?;
        // A cached one may be older than the payload, which is no ground for a refusal.
        if let Some(config) = config.as_ref().filter(|_| was_read.load(Relaxed)) {
            self.already_read.add_config(config);
        }
        Ok(config)
    }

    pub async fn linked_config(&self, links: &Links, freshness: Freshness) -> Found<Config> {
        let Some((provider, name)) = &links.config else {
            return Ok(None);
        };
        self.config(provider, &links.namespace, name, freshness)
            .await
    }

    /// The config that rendered `secret`, if this request has read it from the API server.
    pub fn config_just_read(&self, secret: &Secret) -> Option<Arc<Config>> {
        self.already_read.config_of(secret)
    }

    pub fn has_config_of(&self, secret: &Secret) -> bool {
        secret
            .rendered_by
            .as_ref()
            .is_some_and(|(provider, owner)| {
                self.caches.configs.contains(&(
                    kind::config_of(provider),
                    secret.id.namespace.clone(),
                    owner.name.clone(),
                ))
            })
    }

    /// The config that rendered `secret`. A cached one of another UID is of an earlier machine.
    pub async fn config_of(&self, secret: &Secret, freshness: Freshness) -> Found<Config> {
        let Some((provider, owner)) = &secret.rendered_by else {
            return Ok(None);
        };
        match self
            .config(provider, &secret.id.namespace, &owner.name, freshness)
            .await?
        {
            Some(config) if config.uid != owner.uid && !freshness.is_live() => {
                self.config(
                    provider,
                    &secret.id.namespace,
                    &owner.name,
                    freshness.made_live(),
                )
                .await
            }
            config => Ok(config),
        }
    }

    pub async fn referrers(
        &self,
        namespace: &str,
        freshness: Freshness,
    ) -> Result<Arc<Referrers>, ApiError> {
        let read = || async { Referrers::read(&self.api, namespace).await.map(Some) };
        self.caches
            .referrers
            .get(namespace.to_owned(), freshness, read)
            .await?
            .ok_or(ApiError::Malformed)
    }
}
