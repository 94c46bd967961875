//! The machines that exist, known ahead of time from watches, by Secret and by Azure name.
//!
//! A watch may lag, so the index only says what to read. It may admit, and it never refuses.

mod watch;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

use bootcheck::cluster::{Object, objects};
use bootcheck::judge::Guest;
use bootcheck::model::azure::VmRequest;
use bootcheck::model::kind::{self, Kind};
use bootcheck::model::{AzureCluster, Cluster, MachineKind};
pub use watch::start_watching;

use crate::lookup::Links;
use crate::metrics;

/// A digest of a kind, a namespace and a name, which is far smaller than they are.
type Key = u64;

struct KnownInfra {
    kind: Kind,
    guest: Option<Guest>,
    azure_name: Key,
}

#[derive(Default)]
struct Tables {
    hasher: RandomState,
    /// The kinds whose watch is up and has listed them all.
    complete: HashSet<Kind>,
    machines: HashMap<Key, Box<Links>>,
    infra: HashMap<Key, KnownInfra>,
    clusters: HashMap<Key, Cluster>,
    azure_clusters: HashMap<Key, AzureCluster>,
    /// From a Secret or an infrastructure object to its machines, and from an Azure name to its infrastructure.
    references: BTreeSet<(Key, Key)>,
}

#[derive(Default)]
pub struct Index(RwLock<Tables>);

impl Index {
    fn read(&self) -> RwLockReadGuard<'_, Tables> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut Tables)) {
        change(&mut self.0.write().unwrap_or_else(PoisonError::into_inner));
    }

    /// Up to `limit` machines that get their payload from this Secret, those that still need it first.
    pub fn of_secret(&self, namespace: &str, name: &str, limit: usize) -> Vec<Links> {
        let tables = self.read();
        let machines = tables.machines_of(tables.key(kind::SECRET, namespace, name));
        let found = Links::most_needy(machines.filter(|links| !links.is_settled()), limit)
            .into_iter()
            .cloned()
            .collect::<Vec<_>>();
        metrics::count_cache("watch", !found.is_empty());
        found
    }

    /// The guest of a Cluster API machine. The outer `None` is a miss.
    pub fn guest_of(&self, links: &Links) -> Option<Option<Guest>> {
        let tables = self.read();
        Some(tables.infra.get(&tables.infra_key(links)?)?.guest)
    }

    pub fn is_on_other_infrastructure(&self, namespace: &str, cluster: &str) -> bool {
        let tables = self.read();
        let cluster = tables.clusters.get(&tables.key(kind::CLUSTER, namespace, cluster));
        cluster.and_then(|cluster| cluster.infra.as_ref()).is_some_and(|infra| !infra.is_azure())
    }

    /// The machines whose VM would have the request's name, in its cluster and its resource group.
    pub fn of_vm(&self, request: &VmRequest) -> Vec<Links> {
        let (tables, resource) = (self.read(), &request.resource);
        let kind = if resource.is_scale_set { kind::AZURE_MACHINE_POOL } else { kind::AZURE_MACHINE };
        let machines =
            tables.referrers_of(tables.key(kind, "", &resource.name)).flat_map(|infra| tables.machines_of(infra));
        let is_its_cluster = |links: &&Links| {
            let is_tagged = request.cluster.as_deref().is_none_or(|tagged| links.cluster.as_deref() == Some(tagged));
            is_tagged && tables.azure_cluster_of(links).is_some_and(|cluster| cluster.may_hold(resource))
        };
        let found: Vec<_> = machines.filter(is_its_cluster).cloned().collect();
        metrics::count_cache("watch", !found.is_empty());
        found
    }
}

impl Tables {
    fn key(&self, kind: impl Hash, namespace: &str, name: &str) -> Key {
        self.hasher.hash_one((kind, namespace, name))
    }

    fn infra_key(&self, links: &Links) -> Option<Key> {
        Some(self.key(links.kind.infra_kind(), &links.namespace, links.infra.as_deref()?))
    }

    fn referrers_of(&self, target: Key) -> impl Iterator<Item = Key> {
        self.references.range((target, Key::MIN)..=(target, Key::MAX)).map(|(_, referrer)| *referrer)
    }

    fn machines_of(&self, target: Key) -> impl Iterator<Item = &Links> {
        let machines = self.referrers_of(target).filter_map(|key| self.machines.get(&key));
        machines.map(Box::as_ref).filter(|links| self.complete.contains(&links.kind.kind()))
    }

    fn azure_cluster_of(&self, links: &Links) -> Option<&AzureCluster> {
        let cluster = self.clusters.get(&self.key(kind::CLUSTER, &links.namespace, links.cluster.as_deref()?))?;
        self.azure_clusters.get(&self.key(kind::AZURE_CLUSTER, &links.namespace, &cluster.infra.as_ref()?.name))
    }

    fn targets_of(&self, links: &Links) -> impl Iterator<Item = Key> + use<> {
        let secret = links.secret.as_deref().map(|name| self.key(kind::SECRET, &links.namespace, name));
        secret.into_iter().chain(self.infra_key(links))
    }

    fn insert(&mut self, kind: Kind, object: &Object) {
        let key = self.key(kind, object.namespace(), object.name());
        self.remove(key);
        if let Some(links) = objects::machine(object).as_ref().map(Links::of) {
            self.references.extend(self.targets_of(&links).map(|target| (target, key)));
            self.machines.insert(key, Box::new(links));
        } else if let Some(infra) = objects::infra(object) {
            let azure_name = self.key(kind, "", &infra.azure_name.to_lowercase());
            self.references.insert((azure_name, key));
            self.infra.insert(key, KnownInfra { kind, guest: infra.guest, azure_name });
        } else if let Some(cluster) = objects::cluster(object) {
            self.clusters.insert(key, cluster);
        } else if let Some(cluster) = objects::azure_cluster(object) {
            self.azure_clusters.insert(key, cluster);
        }
    }

    fn remove(&mut self, key: Key) {
        let of_machine = self.machines.remove(&key).map(|links| self.targets_of(&links));
        let of_infra = self.infra.remove(&key).map(|infra| infra.azure_name);
        for target in of_machine.into_iter().flatten().chain(of_infra) {
            self.references.remove(&(target, key));
        }
        self.clusters.remove(&key);
        self.azure_clusters.remove(&key);
    }

    fn forget_all(&mut self, kind: Kind) {
        self.complete.remove(&kind);
        let machines =
            self.machines.iter().filter(|(_, links)| MachineKind::kind(links.kind) == kind).map(|(key, _)| *key);
        let infra = self.infra.iter().filter(|(_, infra)| infra.kind == kind).map(|(key, _)| *key);
        machines.chain(infra).collect::<Vec<_>>().into_iter().for_each(|key| self.remove(key));
        match kind {
            kind::CLUSTER => self.clusters.clear(),
            kind::AZURE_CLUSTER => self.azure_clusters.clear(),
            _ => {}
        }
    }
}
