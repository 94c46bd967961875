//! Reads of a machine and its objects. No Secret is watched or cached, and a config is kept only as digests.

mod cache;
mod joined;
mod last_seen;
mod links;
mod referrers;
mod verdicts;

use std::sync::Arc;

use bootcheck::analysis::{Examination, Moment, examine_stored};
use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::cluster::{Object, objects, records};
use bootcheck::finding::CodeSet;
use bootcheck::judge::{Declared, Guest, KubernetesVersion, Provider};
use bootcheck::model::kind::{self, Kind};
use bootcheck::model::{Cluster, Config, Facts, Infra, Machine, MachineKind, Record, Secret, Source};
pub use cache::{Found, Freshness, ReadCache};
use joined::JoinedCaches;
pub use last_seen::Interruption;
use last_seen::{Refusals, SecretsRead};
pub use links::Links;
use referrers::Referrers;
pub use verdicts::Verdicts;

use crate::index::Index;

/// The reads that confirm a refusal have their own limit, so that they never queue behind admissions.
const LIVE_CONCURRENCY: usize = 160;

type Key = (Kind, String, String);

struct Caches {
    machines: ReadCache<Key, Machine>,
    infra: ReadCache<Key, Infra>,
    configs: ReadCache<Key, Config>,
    referrers: ReadCache<String, Referrers>,
    verdicts: Verdicts,
    joined: JoinedCaches,
    refusals: Refusals,
}

#[derive(Clone)]
pub struct Lookups {
    pub api: Api,
    live_api: Api,
    pub index: Arc<Index>,
    /// A waiver that every machine has.
    pub warn_only: CodeSet,
    caches: Arc<Caches>,
    secrets_read: SecretsRead,
}

/// A machine and its objects, as far as they were read.
#[derive(Default)]
pub struct Objects {
    pub machine: Option<Arc<Machine>>,
    pub infra: Option<Arc<Infra>>,
    pub config: Option<Arc<Config>>,
    pub cluster: Option<Cluster>,
    pub records: Vec<Record>,
    /// From the index, in place of `infra`.
    pub guest: Option<Guest>,
    /// From the index, in place of `machine`.
    pub version: Option<KubernetesVersion>,
}

impl Objects {
    pub fn facts<'a>(&'a self, secret: Option<&'a Secret>) -> Facts<'a> {
        let machine = self.machine.as_deref();
        Facts {
            machine,
            infra: self.infra.as_deref(),
            config: self.config.as_deref(),
            cluster: self.cluster.as_ref(),
            azure_cluster: None,
            instances: &[],
            joined: &[],
            record: self.records.iter().find(|record| machine.is_some_and(|machine| record.belongs_to(machine))),
            source: Source::from(secret),
            assumed_guest: self.guest,
            assumed_version: self.version,
        }
    }
}

/// What to read besides the infrastructure object and the config.
#[derive(Clone, Copy, Default)]
pub struct Also {
    pub cluster: bool,
    pub record: bool,
}

impl Lookups {
    pub fn new(api: Api, warn_only: CodeSet) -> Self {
        let caches = Caches {
            machines: ReadCache::new("machine", |_| 0),
            infra: ReadCache::new("infrastructure", |_| 0),
            configs: ReadCache::new("config", |config| config.declared.as_ref().map_or(0, Declared::memory)),
            referrers: ReadCache::new("index", Referrers::memory),
            verdicts: Verdicts::default(),
            joined: JoinedCaches::default(),
            refusals: Refusals::default(),
        };
        Self {
            live_api: api.with_own_limit(LIVE_CONCURRENCY),
            api,
            index: Arc::default(),
            warn_only,
            caches: Arc::new(caches),
            secrets_read: SecretsRead::default(),
        }
    }

    /// The same caches, with all requests under one limit of their own.
    pub fn with_own_limit(&self, concurrency: usize) -> Self {
        let api = self.api.with_own_limit(concurrency);
        Self { live_api: api.clone(), api, ..self.clone() }
    }

    /// These keep the Secrets that they read, so that a request which runs out of time can still judge them.
    pub fn for_request(&self) -> Self {
        Self { secrets_read: SecretsRead::for_request(), ..self.clone() }
    }

    pub fn refusals(&self) -> &Refusals {
        &self.caches.refusals
    }

    pub fn verdicts(&self) -> &Verdicts {
        &self.caches.verdicts
    }

    pub async fn examine(&self, facts: &Facts<'_>, moment: Moment) -> Examination {
        let Some(payload) = facts.payload() else { return examine_stored(facts, None, moment) };
        let judgement = self.verdicts().judge(payload, facts.input(payload)).await;
        let examination = examine_stored(facts, Some(&judgement), moment);
        match examination.has_guest_fault().then(|| self.known_twin(facts, payload)).flatten() {
            Some(twin) => examine_stored(&Facts { joined: &[twin], ..*facts }, Some(&judgement), moment),
            None => examination,
        }
    }

    /// As `examine`, but a guest rule's error stands only once no machine is found to have joined with the payload.
    pub async fn examine_to_refuse(&self, facts: &Facts<'_>, moment: Moment) -> Result<Examination, ApiError> {
        let examination = self.examine(facts, moment).await;
        let Some(payload) = facts.payload().filter(|_| examination.has_guest_fault()) else { return Ok(examination) };
        Ok(match Box::pin(self.find_twin(facts, payload)).await? {
            Some(twin) => self.examine(&Facts { joined: &[twin], ..*facts }, moment).await,
            None => examination,
        })
    }

    /// As `examine_to_refuse`, for when there is no time to read. The look for a joined machine goes on by itself.
    pub async fn examine_by_last_seen(&self, facts: &Facts<'_>, moment: Moment) -> Examination {
        let examination = self.examine(facts, moment).await;
        if examination.has_guest_fault() {
            self.find_twin_later(facts);
        }
        examination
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
        let (key, read) = ((kind, namespace.into(), name.into()), || self.read(object, freshness, parse));
        if freshness.is_live() { cache.refresh(key, read).await } else { cache.get(key, freshness, read).await }
    }

    pub async fn secret(
        &self,
        namespace: &str,
        name: Option<&str>,
        freshness: Freshness,
    ) -> Result<Option<Secret>, ApiError> {
        let secret = self.read((kind::SECRET, namespace, name.unwrap_or_default()), freshness, objects::secret).await?;
        Ok(secret.inspect(|secret| self.secrets_read.add(secret)))
    }

    pub async fn cluster(
        &self,
        namespace: &str,
        name: Option<&str>,
        freshness: Freshness,
    ) -> Result<Option<Cluster>, ApiError> {
        self.read((kind::CLUSTER, namespace, name.unwrap_or_default()), freshness, objects::cluster).await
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
            Some(_) => self.read_through(&self.caches.machines, object, freshness, objects::machine).await,
            // These hold their payload themselves.
            None => Ok(self.read(object, freshness, objects::machine).await?.map(Arc::new)),
        }
    }

    pub async fn infra(&self, kind: Kind, namespace: &str, name: &str, freshness: Freshness) -> Found<Infra> {
        self.read_through(&self.caches.infra, (kind, namespace, name), freshness, objects::infra).await
    }

    async fn config(&self, provider: &Provider, namespace: &str, name: &str, freshness: Freshness) -> Found<Config> {
        self.read_through(
            &self.caches.configs,
            (kind::config_of(provider), namespace, name),
            freshness,
            objects::config,
        )
        .await
    }

    pub async fn linked_config(&self, links: &Links, freshness: Freshness) -> Found<Config> {
        let Some((provider, name)) = &links.config else { return Ok(None) };
        self.config(provider, &links.namespace, name, freshness).await
    }

    pub fn has_config_of(&self, secret: &Secret) -> bool {
        secret.rendered_by.as_ref().is_some_and(|(provider, owner)| {
            self.caches.configs.contains(&(kind::config_of(provider), secret.id.namespace.clone(), owner.name.clone()))
        })
    }

    /// The config that rendered `secret`. A cached one of another UID is of an earlier machine.
    pub async fn config_of(&self, secret: &Secret, freshness: Freshness) -> Found<Config> {
        let Some((provider, owner)) = &secret.rendered_by else { return Ok(None) };
        match self.config(provider, &secret.id.namespace, &owner.name, freshness).await? {
            Some(config) if config.uid != owner.uid && !freshness.is_live() => {
                self.config(provider, &secret.id.namespace, &owner.name, freshness.live()).await
            }
            config => Ok(config),
        }
    }

    pub async fn referrers(&self, namespace: &str, freshness: Freshness) -> Result<Arc<Referrers>, ApiError> {
        let read = || async { Referrers::read(&self.api, namespace).await.map(Some) };
        self.caches.referrers.get(namespace.to_owned(), freshness, read).await?.ok_or(ApiError::Malformed)
    }

    /// The objects that `links` names, but for the machine and the Secret, in one round.
    pub async fn linked(&self, links: &Links, also: Also, freshness: Freshness) -> Result<Objects, ApiError> {
        let namespace = &links.namespace;
        let infra = async {
            let Some(name) = &links.infra else { return Ok(None) };
            self.infra(links.kind.infra_kind(), namespace, name, freshness).await
        };
        let cluster = self.cluster(namespace, if also.cluster { links.cluster.as_deref() } else { None }, freshness);
        let records = async {
            if !also.record {
                return Ok(Vec::new());
            }
            Box::pin(records::read(&self.live_api, links.kind, namespace, &links.name)).await
        };
        let (infra, config, cluster, records) =
            tokio::try_join!(infra, self.linked_config(links, freshness), cluster, records)?;
        Ok(Objects { infra, config, cluster, records, ..Objects::default() })
    }

    /// The machine and its objects: one round if `links` are still right, and two if not. `None` if it is gone.
    pub async fn machine_with_objects(
        &self,
        links: &Links,
        also: Also,
        freshness: Freshness,
    ) -> Result<Option<Objects>, ApiError> {
        let machine = self.machine(links.kind, &links.namespace, &links.name, freshness);
        let (machine, mut objects) = tokio::try_join!(machine, self.linked(links, also, freshness))?;
        let Some(machine) = machine else { return Ok(None) };
        let now = Links::of(&machine);
        if machine.is_azure && (&now.infra, &now.config, &now.cluster) != (&links.infra, &links.config, &links.cluster)
        {
            objects = self.linked(&now, also, freshness).await?;
        }
        Ok(Some(Objects { machine: Some(machine), ..objects }))
    }

    /// Up to `limit` machines whose payload `secret` holds, found without the index.
    pub async fn search_for_machines(
        &self,
        secret: &Secret,
        limit: usize,
        freshness: Freshness,
    ) -> Result<Vec<Links>, ApiError> {
        let namespace = &secret.id.namespace;
        if let Some(config) = self.config_of(secret, freshness).await?
            && let Some((kind, owner)) = &config.machine
        {
            let config = (config.provider, config.name.as_str());
            return Ok(vec![Links::guessed(*kind, namespace, &owner.name, config, secret.cluster.as_deref())]);
        }
        Ok(self.referrers(namespace, freshness).await?.of_secret(&secret.id.name, limit))
    }
}
