//! A set of objects held in memory, from which each machine's facts are put together.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::azure::ResourceId;
use super::kind::{self, Kind};
use super::{AzureCluster, Cluster, Config, Facts, FailureEvent, Infra, Instance, Machine, Record, Secret, Source};

/// Where an object was read. Objects from an API server all have the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub file: usize,
    pub line: usize,
}

/// Objects by kind, namespace and name. Files may each hold their own object of one name.
pub struct ByName<T> {
    objects: HashMap<String, Vec<(Origin, T)>>,
    last_file: Option<usize>,
}

impl<T> Default for ByName<T> {
    fn default() -> Self {
        Self { objects: HashMap::new(), last_file: None }
    }
}

impl<T> ByName<T> {
    /// Objects must come in the order of their files.
    pub fn insert(&mut self, kind: &str, namespace: &str, name: &str, origin: Origin, item: T) {
        let key = format!("{kind}/{namespace}/{name}");
        self.objects.entry(key).or_insert_with(|| Vec::with_capacity(1)).push((origin, item));
        self.last_file = Some(origin.file);
    }

    /// For the last file, when it turns out to be broken.
    pub fn forget_file(&mut self, file: usize) {
        if self.last_file == Some(file) {
            self.objects.values_mut().for_each(|same_name| same_name.retain(|(origin, _)| origin.file != file));
        }
    }

    pub fn remove(&mut self, kind: &str, namespace: &str, name: &str, is_removed: impl Fn(&T) -> bool) {
        if let Entry::Occupied(mut entry) = self.objects.entry(format!("{kind}/{namespace}/{name}")) {
            entry.get_mut().retain(|(_, item)| !is_removed(item));
            if entry.get().is_empty() {
                entry.remove();
            }
        }
    }

    pub fn remove_kind(&mut self, kind: &str) {
        self.objects.retain(|key, _| key.split('/').next() != Some(kind));
    }

    pub fn all(&self, kind: &str, namespace: &str, name: &str) -> &[(Origin, T)] {
        self.objects.get(&format!("{kind}/{namespace}/{name}")).map_or(&[], Vec::as_slice)
    }

    /// The last one in the same file, as `kubectl apply` would leave it, or else the last of all.
    pub fn find(&self, kind: &str, namespace: &str, name: &str, near: Origin) -> Option<&(Origin, T)> {
        let all = self.all(kind, namespace, name);
        let up_to_file = &all[..all.partition_point(|(origin, _)| origin.file <= near.file)];
        up_to_file.last().filter(|(origin, _)| origin.file == near.file).or(all.last())
    }

    pub fn get(&self, kind: &str, namespace: &str, name: &str, near: Origin) -> Option<&T> {
        self.find(kind, namespace, name, near).map(|(_, item)| item)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Origin, T)> {
        self.objects.values().flatten()
    }
}

#[derive(Default)]
pub struct Fleet {
    /// Those of other infrastructure providers too, so that their Secrets are known to be theirs.
    pub machines: Vec<(Origin, Machine)>,
    pub secrets: ByName<Secret>,
    /// Each with the first file that has one.
    namespaces_with_secrets: HashMap<String, usize>,
    pub configs: ByName<Config>,
    pub infra: ByName<Infra>,
    /// Under their AzureMachinePool.
    pub instances: ByName<Instance>,
    pub records: ByName<Record>,
    pub clusters: ByName<Cluster>,
    pub azure_clusters: ByName<AzureCluster>,
    /// Under the object that each is about.
    pub failures: ByName<FailureEvent>,
}

impl Fleet {
    pub fn add_secret(&mut self, origin: Origin, secret: Secret) {
        let id = secret.id.clone();
        self.secrets.insert(&id.kind, &id.namespace, &id.name, origin, secret);
        self.namespaces_with_secrets.entry(id.namespace).or_insert(origin.file);
    }

    /// Half a file would make its machines seem to lack their objects.
    pub fn forget_file(&mut self, file: usize) {
        self.machines.truncate(self.machines.partition_point(|(origin, _)| origin.file < file));
        self.namespaces_with_secrets.retain(|_, first| *first < file);
        self.secrets.forget_file(file);
        self.configs.forget_file(file);
        self.infra.forget_file(file);
        self.instances.forget_file(file);
        self.records.forget_file(file);
        self.clusters.forget_file(file);
        self.azure_clusters.forget_file(file);
        self.failures.forget_file(file);
    }

    /// For any kind but those of machines, Secrets and configs.
    pub fn forget_kind(&mut self, forgotten: Kind) {
        match forgotten {
            kind::POOL_MACHINE => self.instances = ByName::default(),
            kind::RECORD => self.records = ByName::default(),
            kind::CLUSTER => self.clusters = ByName::default(),
            kind::AZURE_CLUSTER => self.azure_clusters = ByName::default(),
            kind::EVENT => self.failures = ByName::default(),
            _ => self.infra.remove_kind(forgotten.name),
        }
    }

    pub fn has_secrets_in(&self, namespace: &str) -> bool {
        self.namespaces_with_secrets.contains_key(namespace)
    }

    /// A Secret that is not in the fleet counts as not read.
    pub fn facts<'a>(&'a self, origin: Origin, machine: &'a Machine) -> Facts<'a> {
        let namespace = &machine.id.namespace;
        let cluster =
            machine.cluster.as_ref().and_then(|name| self.clusters.get(kind::CLUSTER.name, namespace, name, origin));
        let azure_cluster = cluster.and_then(|cluster| cluster.infra.as_ref());
        let record = |name: &String| self.records.get(kind::RECORD.name, namespace, name, origin);
        Facts {
            machine: Some(machine),
            infra: machine.infra().and_then(|it| self.infra.get(&it.kind, namespace, &it.name, origin)),
            instances: machine.infra().map_or(&[], |it| self.instances.all(&it.kind, namespace, &it.name)),
            config: machine.config().and_then(|it| self.configs.get(&it.kind, namespace, &it.name, origin)),
            cluster,
            azure_cluster: azure_cluster.and_then(|it| self.azure_clusters.get(&it.kind, namespace, &it.name, origin)),
            record: Record::names_for(machine.kind, &machine.id.name)
                .iter()
                .filter_map(record)
                .find(|record| record.belongs_to(machine)),
            source: self.secret_of(origin, machine).map_or(Source::NotRead, |(_, secret)| Source::Secret(secret)),
            ..Facts::default()
        }
    }

    /// An OpenShift Machine names its subscription only once it has a VM, but its siblings share it.
    pub fn subscription_of_siblings(&self, machine: &Machine) -> Option<String> {
        let siblings = self
            .machines
            .iter()
            .map(|(_, it)| it)
            .filter(|it| (&it.id.namespace, &it.cluster) == (&machine.id.namespace, &machine.cluster));
        siblings.filter_map(|it| ResourceId::parse(it.progress.provider_id.as_ref()?)).map(|id| id.subscription).next()
    }

    pub fn secret_of(&self, origin: Origin, machine: &Machine) -> Option<&(Origin, Secret)> {
        self.secrets.find(kind::SECRET.name, &machine.id.namespace, &machine.expected_secret()?, origin)
    }

    /// Failures reported under the name of the machine or of its infrastructure object, at any time.
    pub fn failures_named_like(&self, machine: &Machine) -> Vec<&FailureEvent> {
        let named = |kind: &str, name: &str| self.failures.all(kind, &machine.id.namespace, name);
        let of_infra = machine.infra().map_or(&[][..], |infra| named(&infra.kind, &infra.name));
        named(&machine.id.kind, &machine.id.name).iter().chain(of_infra).map(|(_, failure)| failure).collect()
    }
}
