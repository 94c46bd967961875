//! The index's data, and how each change from a watch alters it. No I/O.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use bootcheck::cluster::{Object, objects};
use bootcheck::model::azure::VmRequest;
use bootcheck::model::kind::{self, Kind};
use bootcheck::model::{AzureCluster, Cluster, ImageId, Machine, MachineKind, Platform};
use bootcheck::payload::Guest;

use crate::lookup::Links;
use crate::watch::Change;

/// A digest of a kind, a namespace and a name, which is far smaller than they are.
type Key = u64;

/// How much of the index to believe.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// Only kinds whose watch is up and has listed them all.
    Current,
    /// Also those whose watch is down.
    LastSeen,
}

pub struct KnownInfra {
    pub guest: Option<Guest>,
    pub image: ImageId,
    pub has_vm: bool,
}

#[derive(Default)]
pub struct Tables {
    hasher: RandomState,
    current: HashSet<Kind>,
    keys: HashMap<Kind, HashSet<Key>>,
    /// While a kind is listed anew, those of its objects that the list has yet to show.
    unlisted: HashMap<Kind, HashSet<Key>>,
    machines: HashMap<Key, Box<Links>>,
    infra: HashMap<Key, KnownInfra>,
    clusters: HashMap<Key, Cluster>,
    azure_clusters: HashMap<Key, AzureCluster>,
    /// The name in Azure of what each infrastructure object or OpenShift Machine makes.
    azure_names: HashMap<Key, Key>,
    /// From a Secret or an infrastructure object to its machines,
    /// and from an Azure name to what makes it.
    references: BTreeSet<(Key, Key)>,
    /// For each set of machines, the newest whose node has not been noted.
    newly_joined: HashMap<Key, Links>,
}

/// Reading.
impl Tables {
    pub fn has(&self, kind: Kind, view: View) -> bool {
        view == View::LastSeen || self.current.contains(&kind)
    }

    pub fn machines(&self) -> impl Iterator<Item = &Links> {
        self.machines.values().map(Box::as_ref)
    }

    pub fn of_secret(&self, namespace: &str, name: &str, limit: usize, view: View) -> Vec<Links> {
        let machines = self.machines_of(self.key(kind::SECRET, namespace, name), view);
        Links::most_needy(machines.filter(|links| !links.is_settled()), limit)
            .into_iter()
            .cloned()
            .collect()
    }

    pub fn of_vm(&self, request: &VmRequest, view: View) -> Vec<Links> {
        let resource = &request.resource;
        let kind = maker_of(request);
        if !self.has(kind, view) {
            return Vec::new();
        }
        if request.is_openshift {
            // A Machine need not state its resource group.
            let names =
                [resource.group.as_str(), ""].map(|group| self.key(kind, group, &resource.name));
            return names
                .into_iter()
                .flat_map(|name| self.machines_of(name, view))
                .cloned()
                .collect();
        }
        let is_its_cluster = |links: &&Links| {
            let is_tagged = request
                .cluster
                .as_deref()
                .is_none_or(|tagged| links.cluster.as_deref() == Some(tagged));
            is_tagged
                && self
                    .azure_cluster_of(links, view)
                    .is_some_and(|cluster| cluster.may_hold(resource))
        };
        let infra = self.referrers_of(self.key(kind, "", &resource.name));
        infra
            .flat_map(|infra| self.machines_of(infra, view))
            .filter(is_its_cluster)
            .cloned()
            .collect()
    }

    pub fn infra_of(&self, links: &Links, view: View) -> Option<&KnownInfra> {
        self.infra
            .get(&self.infra_key(links)?)
            .filter(|_| self.has(links.kind.infra_kind(), view))
    }

    pub fn cluster(&self, namespace: &str, name: &str, view: View) -> Option<&Cluster> {
        self.clusters
            .get(&self.key(kind::CLUSTER, namespace, name))
            .filter(|_| self.has(kind::CLUSTER, view))
    }

    fn azure_cluster_of(&self, links: &Links, view: View) -> Option<&AzureCluster> {
        let infra = self
            .cluster(&links.namespace, links.cluster.as_deref()?, view)?
            .infra
            .as_ref()?;
        let found =
            self.azure_clusters
                .get(&self.key(kind::AZURE_CLUSTER, &links.namespace, &infra.name));
        found.filter(|_| self.has(kind::AZURE_CLUSTER, view))
    }

    fn key(&self, kind: Kind, namespace: &str, name: &str) -> Key {
        self.hasher.hash_one((kind, namespace, name))
    }

    fn infra_key(&self, links: &Links) -> Option<Key> {
        Some(self.key(
            links.kind.infra_kind(),
            &links.namespace,
            links.infra.as_deref()?,
        ))
    }

    fn referrers_of(&self, target: Key) -> impl Iterator<Item = Key> {
        self.references
            .range((target, Key::MIN)..=(target, Key::MAX))
            .map(|(_, referrer)| *referrer)
    }

    fn machines_of(&self, target: Key, view: View) -> impl Iterator<Item = &Links> {
        let machines = self
            .referrers_of(target)
            .filter_map(|key| self.machines.get(&key));
        machines
            .map(Box::as_ref)
            .filter(move |links| self.has(links.kind.kind(), view))
    }

    fn targets_of(&self, links: &Links) -> impl Iterator<Item = Key> + use<> {
        let secret = links
            .secret
            .as_deref()
            .map(|name| self.key(kind::SECRET, &links.namespace, name));
        secret.into_iter().chain(self.infra_key(links))
    }
}

/// Writing.
impl Tables {
    pub fn apply(&mut self, kind: Kind, change: Change) {
        match change {
            Change::Applied(object) => self.insert(kind, object),
            Change::Deleted(object) => {
                self.remove(kind, self.key(kind, object.namespace(), object.name()))
            }
            Change::Down => _ = self.current.remove(&kind),
            Change::Listing => {
                self.current.remove(&kind);
                self.unlisted
                    .insert(kind, self.keys.get(&kind).cloned().unwrap_or_default());
            }
            Change::Listed => {
                for key in self.unlisted.remove(&kind).unwrap_or_default() {
                    self.remove(kind, key);
                }
                self.current.insert(kind);
            }
            Change::Absent => {
                self.current.remove(&kind);
                for key in self.keys.remove(&kind).unwrap_or_default() {
                    self.remove(kind, key);
                }
            }
        }
    }

    fn insert(&mut self, kind: Kind, object: &Object) {
        let key = self.key(kind, object.namespace(), object.name());
        let earlier_nodes = self.machines.get(&key).map_or(0, |links| links.nodes);
        self.remove(kind, key);
        self.keys.entry(kind).or_default().insert(key);
        if let Some(machine) = objects::machine(object) {
            self.insert_machine(key, &machine, earlier_nodes);
        } else if let Some(infra) = objects::infra(object) {
            self.insert_azure_name(key, self.key(kind, "", &infra.azure_name.to_lowercase()));
            self.infra.insert(
                key,
                KnownInfra {
                    guest: infra.guest,
                    image: infra.image,
                    has_vm: infra.progress.has_vm,
                },
            );
        } else if let Some(cluster) = objects::cluster(object) {
            self.clusters.insert(key, cluster);
        } else if let Some(cluster) = objects::azure_cluster(object) {
            self.azure_clusters.insert(key, cluster);
        }
    }

    fn insert_machine(&mut self, key: Key, machine: &Machine, earlier_nodes: usize) {
        let links = Links::of(machine);
        if let Platform::OpenShift { resource_group, .. } = &machine.platform {
            let group = resource_group.as_deref().unwrap_or_default().to_lowercase();
            self.insert_azure_name(key, self.key(machine.kind.kind(), &group, &machine.id.name));
        }
        if links.has_joined() && links.nodes > earlier_nodes {
            self.note_newly_joined(links.clone());
        }
        self.references
            .extend(self.targets_of(&links).map(|target| (target, key)));
        self.machines.insert(key, Box::new(links));
    }

    fn insert_azure_name(&mut self, key: Key, azure_name: Key) {
        self.azure_names.insert(key, azure_name);
        self.references.insert((azure_name, key));
    }

    fn remove(&mut self, kind: Kind, key: Key) {
        let of_machine = self
            .machines
            .remove(&key)
            .map(|links| self.targets_of(&links));
        for target in of_machine
            .into_iter()
            .flatten()
            .chain(self.azure_names.remove(&key))
        {
            self.references.remove(&(target, key));
        }
        self.infra.remove(&key);
        self.clusters.remove(&key);
        self.azure_clusters.remove(&key);
        for keys in [self.keys.get_mut(&kind), self.unlisted.get_mut(&kind)]
            .into_iter()
            .flatten()
        {
            keys.remove(&key);
        }
    }

    pub fn note_newly_joined(&mut self, links: Links) {
        let set = self.key(links.kind.kind(), &links.namespace, links.set());
        if self
            .newly_joined
            .get(&set)
            .is_none_or(|known| known.created <= links.created)
        {
            self.newly_joined.insert(set, links);
        }
    }

    /// Skips a kind that is still being listed, since a newer machine of the same set may follow.
    pub fn take_newly_joined(&mut self) -> Option<Links> {
        let (set, _) = self
            .newly_joined
            .iter()
            .find(|(_, links)| self.current.contains(&links.kind.kind()))?;
        self.newly_joined.remove(&set.clone())
    }
}

/// The kind whose objects make the VM or scale set of this request.
fn maker_of(request: &VmRequest) -> kind::Kind {
    if request.is_openshift {
        MachineKind::OpenShiftMachine.kind()
    } else if request.resource.is_scale_set {
        kind::AZURE_MACHINE_POOL
    } else {
        kind::AZURE_MACHINE
    }
}
