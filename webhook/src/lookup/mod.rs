//! Reads of the objects around a machine. Payloads are never cached, and nothing is watched.

mod index;
mod shared;
mod verdicts;

use std::sync::Arc;

use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::cluster::kind::{self, Kind};
use bootcheck::cluster::{Cluster, Config, Infra, Machine, MachineKind, Object, Secret};
use bootcheck::custody::Record;
use bootcheck::examine::Case;
use bootcheck::payload::{Declared, Provider};
pub use index::Index;
pub use shared::{Found, Freshness, Shared};
use verdicts::Verdicts;

type Key = (Kind, String, String);

struct Caches {
    machines: Shared<Key, Machine>,
    infra: Shared<Key, Infra>,
    configs: Shared<Key, Config>,
    indexes: Shared<String, Index>,
    verdicts: Verdicts,
}

#[derive(Clone)]
pub struct Lookups {
    pub api: Api,
    caches: Arc<Caches>,
}

/// A machine, or a Secret that has none, with what it refers to.
#[derive(Default)]
pub struct Surroundings {
    pub machine: Option<Arc<Machine>>,
    pub infra: Option<Arc<Infra>>,
    pub config: Option<Arc<Config>>,
}

impl Surroundings {
    pub fn case<'a>(&'a self, secret: Option<&'a Secret>, record: Option<&'a Record>) -> Case<'a> {
        let (machine, infra, config) = (self.machine.as_deref(), self.infra.as_deref(), self.config.as_deref());
        Case { machine, infra, config, secret, record, assumed_guest: None }
    }
}

impl Lookups {
    pub fn new(api: Api) -> Self {
        let caches = Caches {
            machines: Shared::new("machine", |_| 0),
            infra: Shared::new("infrastructure", |_| 0),
            configs: Shared::new("config", |config| config.declared.as_ref().map_or(0, Declared::memory)),
            indexes: Shared::new("index", Index::memory),
            verdicts: Verdicts::default(),
        };
        Self { api, caches: Arc::new(caches) }
    }

    /// The same caches, with requests under a limit of their own.
    pub fn with_own_limit(&self, concurrency: usize) -> Self {
        Self { api: self.api.with_own_limit(concurrency), caches: Arc::clone(&self.caches) }
    }

    pub fn judge(&self) -> &Verdicts {
        &self.caches.verdicts
    }

    /// Always live.
    pub async fn read<T>(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
        parse: fn(&Object) -> Option<T>,
    ) -> Result<Option<T>, ApiError> {
        Ok(Box::pin(self.api.get(kind, namespace, name)).await?.as_ref().and_then(parse))
    }

    pub async fn read_as_fresh<T>(
        &self,
        key: (Kind, &str, &str),
        freshness: Freshness,
        parse: fn(&Object) -> Option<T>,
    ) -> Result<Option<T>, ApiError> {
        let (kind, namespace, name) = key;
        match freshness.is_live() {
            true => self.read(kind, namespace, name, parse).await,
            false => Ok(self.api.get_recent(kind, namespace, name).await?.as_ref().and_then(parse)),
        }
    }

    pub async fn secret(&self, namespace: &str, name: &str) -> Result<Option<Secret>, ApiError> {
        self.read(kind::SECRET, namespace, name, |object| Some(Secret::parse(object))).await
    }

    pub async fn cluster(&self, namespace: &str, name: Option<&str>) -> Result<Option<Cluster>, ApiError> {
        self.read(kind::CLUSTER, namespace, name.unwrap_or_default(), |object| Some(Cluster::parse(object))).await
    }

    pub async fn record(&self, machine: &Machine) -> Result<Option<Record>, ApiError> {
        let record = self.read(kind::RECORD, &machine.id.namespace, &Record::name_for(machine), Record::parse).await?;
        Ok(record.filter(|record| record.belongs_to(machine)))
    }

    pub async fn machine(
        &self,
        kind: MachineKind,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Found<Machine> {
        let read = || self.read_as_fresh((kind.kind(), namespace, name), freshness, Machine::parse);
        match kind.secret_key() {
            Some(_) => self.caches.machines.get((kind.kind(), namespace.into(), name.into()), freshness, read).await,
            // These hold their payload themselves.
            None => Ok(read().await?.map(Arc::new)),
        }
    }

    pub async fn infra(&self, kind: Kind, namespace: &str, name: &str, freshness: Freshness) -> Found<Infra> {
        let read = || self.read_as_fresh((kind, namespace, name), freshness, Infra::parse);
        self.caches.infra.get((kind, namespace.into(), name.into()), freshness, read).await
    }

    pub async fn config(
        &self,
        provider: &Provider,
        namespace: &str,
        name: &str,
        freshness: Freshness,
    ) -> Found<Config> {
        let kind = kind::config_of(provider);
        let read = || self.read_as_fresh((kind, namespace, name), freshness, Config::parse);
        self.caches.configs.get((kind, namespace.into(), name.into()), freshness, read).await
    }

    pub async fn index(&self, namespace: &str, freshness: Freshness) -> Found<Index> {
        let read = || async { Index::read(&self.api, namespace).await.map(Some) };
        self.caches.indexes.get(namespace.to_owned(), freshness, read).await
    }

    pub async fn surround(&self, machine: Arc<Machine>, freshness: Freshness) -> Result<Surroundings, ApiError> {
        let namespace = &machine.id.namespace;
        let infra = async {
            let Some(infra) = machine.infra.as_ref().filter(|_| machine.is_azure) else { return Ok(None) };
            self.infra(machine.infra_kind(), namespace, &infra.name, freshness).await
        };
        let config = async {
            let (Some(provider), Some(config)) = (machine.provider(), &machine.config) else { return Ok(None) };
            self.config(provider, namespace, &config.name, freshness).await
        };
        let (infra, config) = tokio::try_join!(infra, config)?;
        Ok(Surroundings { machine: Some(machine), infra, config })
    }

    /// The config that rendered `secret`. A cached one of another UID is of an earlier machine.
    pub async fn config_of(&self, secret: &Secret, freshness: Freshness) -> Found<Config> {
        let Some((provider, owner)) = &secret.rendered_by else { return Ok(None) };
        match self.config(provider, &secret.id.namespace, &owner.name, freshness).await? {
            Some(config) if config.uid != owner.uid => {
                self.config(provider, &secret.id.namespace, &owner.name, freshness.live()).await
            }
            config => Ok(config),
        }
    }

    /// Up to `limit` machines whose payload `secret` holds, on Azure or not. `config` is the one that rendered it.
    pub async fn machines_of(
        &self,
        secret: &Secret,
        config: Option<&Config>,
        limit: usize,
        freshness: Freshness,
    ) -> Result<Vec<Arc<Machine>>, ApiError> {
        let (namespace, name) = (&secret.id.namespace, &secret.id.name);
        if let Some((kind, owner)) = config.and_then(|config| config.machine.as_ref()) {
            let mut machine = self.machine(*kind, namespace, &owner.name, freshness).await?;
            if machine.as_ref().is_some_and(|machine| machine.id.uid != owner.uid) {
                machine = self.machine(*kind, namespace, &owner.name, freshness.live()).await?;
            }
            return Ok(Vec::from_iter(machine));
        }
        let (Some(index), mut machines) = (self.index(namespace, freshness).await?, Vec::new()) else {
            return Ok(Vec::new());
        };
        // OpenShift's machines share one Secret, whose later changes mean nothing to those that have joined.
        let mut referrers: Vec<_> = index.of_secret(name).collect();
        referrers.retain(|referrer| !(referrer.has_joined && referrer.kind == MachineKind::OpenShiftMachine));
        for referrer in referrers.into_iter().take(limit) {
            let machine = self.machine(referrer.kind, namespace, &referrer.name, freshness).await?;
            machines.extend(machine.filter(|machine| machine.expected_secret().as_ref() == Some(name)));
        }
        Ok(machines)
    }
}
