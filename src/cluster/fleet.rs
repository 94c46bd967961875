//! A set of objects held in memory, from which each machine's case is put together.

use std::collections::HashMap;

use super::kind::{self, Kind};
use super::{AzureCluster, Cluster, Config, FailureEvent, Infra, Machine, Object, Secret};
use crate::custody::Record;
use crate::examine::Case;

/// Where an object was read. Objects from an API server all have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub file: usize,
    pub line: usize,
}

/// Objects by kind, namespace and name. Files may each hold their own object of one name.
pub struct Shelf<T>(HashMap<String, Vec<(Origin, T)>>);

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Shelf<T> {
    fn put(&mut self, kind: &str, namespace: &str, name: &str, origin: Origin, item: T) {
        self.0
            .entry(format!("{kind}/{namespace}/{name}"))
            .or_insert_with(|| Vec::with_capacity(1))
            .push((origin, item));
    }

    pub fn all(&self, kind: &str, namespace: &str, name: &str) -> &[(Origin, T)] {
        self.0.get(&format!("{kind}/{namespace}/{name}")).map_or(&[], Vec::as_slice)
    }

    /// The last one in the same file, as `kubectl apply` would leave it, or else the last of all.
    pub fn find(&self, kind: &str, namespace: &str, name: &str, near: Origin) -> Option<&(Origin, T)> {
        let all = self.all(kind, namespace, name);
        all.iter().rev().find(|(origin, _)| origin.file == near.file).or(all.last())
    }

    pub fn get(&self, kind: &str, namespace: &str, name: &str, near: Origin) -> Option<&T> {
        self.find(kind, namespace, name, near).map(|(_, item)| item)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Origin, T)> {
        self.0.values().flatten()
    }
}

#[derive(Default)]
pub struct Fleet {
    /// Those of other infrastructure providers too, so that their Secrets are known to be theirs.
    pub machines: Vec<(Origin, Machine)>,
    pub secrets: Shelf<Secret>,
    pub configs: Shelf<Config>,
    infra: Shelf<Infra>,
    records: Shelf<Record>,
    clusters: Shelf<Cluster>,
    azure_clusters: Shelf<AzureCluster>,
    failures: Shelf<FailureEvent>,
}

impl Fleet {
    /// Keeps what matters of an object, and drops kinds that do not.
    pub fn add(&mut self, object: &Object, origin: Origin) {
        let (kind, namespace, name) = (&object.kind, &object.metadata.namespace, &object.metadata.name);
        if let Some(machine) = Machine::parse(object) {
            self.machines.push((origin, machine));
        } else if let Some(infra) = Infra::parse(object) {
            self.infra.put(kind, namespace, name, origin, infra);
        } else if let Some(config) = Config::parse(object) {
            self.configs.put(kind, namespace, name, origin, config);
        } else if let Some(record) = Record::parse(object) {
            self.records.put(kind, namespace, name, origin, record);
        } else if object.is(kind::SECRET) {
            self.secrets.put(kind, namespace, name, origin, Secret::parse(object));
        } else if object.is(kind::CLUSTER) {
            self.clusters.put(kind, namespace, name, origin, Cluster::parse(object));
        } else if object.is(kind::AZURE_CLUSTER) {
            self.azure_clusters.put(kind, namespace, name, origin, AzureCluster::parse(object));
        } else if object.is(kind::EVENT)
            && let Some(failure) = FailureEvent::parse(object)
        {
            let about = |field: &str| object.involved_object[field].as_str().unwrap_or_default();
            self.failures.put(about("kind"), namespace, about("name"), origin, failure);
        }
    }

    pub fn case<'a>(&'a self, origin: Origin, machine: &'a Machine) -> Case<'a> {
        let namespace = &machine.id.namespace;
        let record = self.records.get(kind::RECORD.name, namespace, &Record::name_for(machine), origin);
        Case {
            machine: Some(machine),
            infra: machine.infra.as_ref().and_then(|infra| self.infra.get(&infra.kind, namespace, &infra.name, origin)),
            config: machine
                .config
                .as_ref()
                .and_then(|config| self.configs.get(&config.kind, namespace, &config.name, origin)),
            secret: self.secret_of(origin, machine).map(|(_, secret)| secret),
            record: record.filter(|record| record.belongs_to(machine)),
            assumed_guest: None,
        }
    }

    pub fn secret_of(&self, origin: Origin, machine: &Machine) -> Option<&(Origin, Secret)> {
        self.secrets.find(kind::SECRET.name, &machine.id.namespace, &machine.expected_secret()?, origin)
    }

    pub fn cluster_of(&self, machine: &Machine) -> Option<&Cluster> {
        self.clusters.get(kind::CLUSTER.name, &machine.id.namespace, machine.cluster.as_ref()?, Origin::default())
    }

    pub fn azure_cluster_of(&self, machine: &Machine) -> Option<&AzureCluster> {
        let infra = self.cluster_of(machine)?.infra.as_ref()?;
        self.azure_clusters.get(&infra.kind, &machine.id.namespace, &infra.name, Origin::default())
    }

    /// Failures reported under the name of the machine or of its infrastructure object, at any time.
    pub fn failures_named_like<'a>(&'a self, machine: &Machine) -> impl Iterator<Item = &'a FailureEvent> + use<'a> {
        let named = |kind: Kind, name: &str| self.failures.all(kind.name, &machine.id.namespace, name);
        let of_infra = machine.infra.as_ref().map_or(&[][..], |infra| named(machine.infra_kind(), &infra.name));
        named(machine.kind.kind(), &machine.id.name).iter().chain(of_infra).map(|(_, failure)| failure)
    }
}
