//! The tables behind a lock, and the questions that are put to them.

use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bootcheck::model::azure::VmRequest;
use bootcheck::model::{Cluster, Infra, Machine, MachineKind, Progress};
use bootcheck::payload::Guest;

use super::tables::{Tables, View};

use crate::lookup::{Links, Objects};
use crate::metrics;

#[derive(Default)]
pub struct Index(RwLock<Tables>);

impl Index {
    fn read(&self) -> RwLockReadGuard<'_, Tables> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn write(&self) -> RwLockWriteGuard<'_, Tables> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Up to `limit` machines that get their payload from this Secret,
    /// those that still need it first.
    pub fn of_secret(&self, namespace: &str, name: &str, limit: usize, view: View) -> Vec<Links> {
        counted(self.read().of_secret(namespace, name, limit, view), view)
    }

    /// The machines whose VM would have the request's name, in its cluster and its resource group.
    pub fn of_vm(&self, request: &VmRequest, view: View) -> Vec<Links> {
        counted(self.read().of_vm(request, view), view)
    }

    /// The guest of a Cluster API machine. The outer `None` is a miss.
    pub fn guest_of(&self, links: &Links) -> Option<Option<Guest>> {
        Some(self.read().infra_of(links, View::Current)?.guest)
    }

    pub fn is_on_other_infrastructure(&self, namespace: &str, cluster: &str) -> bool {
        let tables = self.read();
        let cluster = tables.cluster(namespace, cluster, View::Current);
        cluster
            .and_then(|cluster| cluster.infra.as_ref())
            .is_some_and(|infra| !infra.is_azure())
    }

    /// The machines with a node that may have had this one's payload.
    /// `None` unless its kind is watched now.
    pub fn joined_like(&self, own: &Links) -> Option<Vec<Links>> {
        let tables = self.read();
        let image = |links: &Links| {
            tables
                .infra_of(links, View::Current)
                .map(|infra| infra.image)
        };
        let may_share_image = |other: &Links| {
            image(own)
                .zip(image(other))
                .is_none_or(|(own, other)| own == other)
        };
        let found = tables
            .machines()
            .filter(|other| other.has_joined_like(own) && may_share_image(other));
        let kind = if own.kind == MachineKind::OpenShiftMachineSet {
            MachineKind::OpenShiftMachine
        } else {
            own.kind
        };
        tables
            .has(kind.kind(), View::Current)
            .then(|| found.cloned().collect())
    }

    /// A machine whose node has not been noted yet.
    pub fn take_newly_joined(&self) -> Option<Links> {
        self.write().take_newly_joined()
    }

    pub fn note_newly_joined(&self, links: Links) {
        self.write().note_newly_joined(links);
    }
}

/// What the watches last showed, even if they are down now.
impl Index {
    pub fn last_seen_cluster(&self, namespace: &str, name: &str) -> Option<Cluster> {
        self.read()
            .cluster(namespace, name, View::LastSeen)
            .cloned()
    }

    pub fn last_seen_around(&self, machine: Arc<Machine>) -> Objects {
        let tables = self.read();
        let links = Links::of(&machine);
        let infra = tables.infra_of(&links, View::LastSeen).map(|known| Infra {
            guest: known.guest,
            image: known.image,
            progress: Progress {
                has_vm: known.has_vm,
                ..Progress::default()
            },
            ..Infra::default()
        });
        let cluster = links
            .cluster
            .as_ref()
            .and_then(|name| tables.cluster(&links.namespace, name, View::LastSeen));
        Objects {
            machine: Some(machine),
            infra: infra.map(Arc::new),
            cluster: cluster.cloned(),
            ..Objects::default()
        }
    }
}

fn counted(found: Vec<Links>, view: View) -> Vec<Links> {
    if view == View::Current {
        metrics::count_cache("watch", !found.is_empty());
    }
    found
}
