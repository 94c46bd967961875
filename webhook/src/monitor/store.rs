//! What the watches have shown of the machines and the objects around them. No Secret or config is among it.

use std::collections::HashMap;

use bootcheck::cluster::{Object, objects};
use bootcheck::model::kind::{self, Kind};
use bootcheck::model::{Fleet, Machine, MachineKind, Origin};

use super::snapshot::Snapshot;
use crate::watch::Change;

/// Service Operator's objects hold their payload, and have no node to wait for.
const MACHINES: [MachineKind; 3] = [MachineKind::Machine, MachineKind::MachinePool, MachineKind::OpenShiftMachine];
/// Without these less is known, but nothing wrong.
const OPTIONAL: [Kind; 4] = [kind::AZURE_CLUSTER, kind::POOL_MACHINE, kind::RECORD, kind::EVENT];

pub fn watched_kinds() -> impl Iterator<Item = Kind> {
    let around = [kind::AZURE_MACHINE, kind::AZURE_MACHINE_POOL, kind::CLUSTER];
    MACHINES.map(MachineKind::kind).into_iter().chain(around).chain(OPTIONAL)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Watch {
    Listing,
    Complete,
    Down,
}

#[derive(Default)]
pub struct Store {
    watches: HashMap<Kind, Watch>,
    /// By UID.
    machines: HashMap<String, Known>,
    fleet: Fleet,
    /// Deleted since the last sweep, as they were then: their other objects go next.
    deleted: Vec<Snapshot>,
}

struct Known {
    machine: Machine,
    /// False from the start of a new list until it shows the machine again.
    is_listed: bool,
    is_removed: bool,
    /// Its deletion has been handed over.
    is_done: bool,
}

impl Store {
    pub fn take(&mut self, kind: Kind, change: Change) {
        match change {
            Change::Applied(object) => self.replace(object, true),
            Change::Deleted(object) => self.replace(object, false),
            Change::Listing => self.start_over(kind, Watch::Listing),
            Change::Absent => self.start_over(kind, Watch::Complete),
            Change::Listed => _ = self.watches.insert(kind, Watch::Complete),
            Change::Down => _ = self.watches.insert(kind, Watch::Down),
        }
    }

    fn start_over(&mut self, kind: Kind, watch: Watch) {
        self.watches.insert(kind, watch);
        self.fleet.forget_kind(kind);
        self.machines.values_mut().filter(|it| it.machine.kind.kind() == kind).for_each(|it| it.is_listed = false);
    }

    fn replace(&mut self, object: &Object, exists: bool) {
        let Some(machine) = objects::machine(object) else {
            if object.is(kind::POOL_MACHINE) && (object.is_deleting() || !exists) {
                self.note_deleted_instance(object);
            }
            objects::remove_from(&mut self.fleet, object);
            if exists {
                objects::add_to(&mut self.fleet, object, Origin::default());
            }
            return;
        };
        if !machine.is_azure {
            return;
        }
        let was_done = self.machines.get(&machine.id.uid).is_some_and(|known| known.is_done);
        let is_done = was_done || ((machine.is_deleting || !exists) && self.knows_all_of(&machine));
        if is_done && !was_done {
            self.deleted.push(Snapshot::of(&self.fleet, &machine, true));
        }
        self.machines.insert(machine.id.uid.clone(), Known { machine, is_listed: true, is_removed: !exists, is_done });
    }

    fn note_deleted_instance(&mut self, instance: &Object) {
        let (namespace, pool) = (instance.namespace(), objects::pool_of(instance).unwrap_or_default());
        let is_its_pool = |it: &&Machine| {
            it.kind == MachineKind::MachinePool
                && it.id.namespace == namespace
                && it.infra().is_some_and(|it| it.name == pool)
        };
        let pool = self.machines.values().map(|known| &known.machine).find(is_its_pool).filter(|it| !it.is_deleting);
        self.deleted.extend(pool.and_then(|pool| Snapshot::of_deleted_instance(&self.fleet, pool, instance.name())));
    }

    /// While a kind is half listed, a machine would seem to lack its objects.
    fn knows_all_of(&self, machine: &Machine) -> bool {
        let watch = |kind: &Kind| self.watches.get(kind).copied().unwrap_or(Watch::Listing);
        let needed = [machine.kind.kind(), machine.kind.infra_kind(), kind::CLUSTER];
        let needed = if machine.is_cluster_api() { &needed[..] } else { &needed[..1] };
        needed.iter().all(|kind| watch(kind) == Watch::Complete)
            && OPTIONAL.iter().all(|kind| watch(kind) != Watch::Listing)
    }

    /// The machines that lack a node, that are said to, or that have an open case. A deleted one comes once.
    pub fn sweep(&mut self, has_case: impl Fn(&str) -> bool) -> Vec<Snapshot> {
        let (mut snapshots, mut machines) = (std::mem::take(&mut self.deleted), std::mem::take(&mut self.machines));
        machines.retain(|uid, known| {
            let (machine, is_gone) = (&known.machine, known.is_removed || !known.is_listed);
            if !self.knows_all_of(machine) {
                return !(known.is_removed && (known.is_done || !has_case(uid)));
            }
            let facts = self.fleet.facts(Origin::default(), machine);
            let is_said_to_lack = facts.status().is_some_and(|status| status.diagnosis().is_some());
            let lacks_node = machine.progress.missing_nodes() > 0 || !facts.instances_without_node().is_empty();
            if !known.is_done && (lacks_node || is_said_to_lack || has_case(uid)) {
                known.is_done = is_gone || machine.is_deleting;
                snapshots.push(Snapshot::of(&self.fleet, machine, known.is_done));
            }
            !is_gone
        });
        self.machines = machines;
        snapshots
    }
}
