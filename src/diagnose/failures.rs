//! Which machine each of Azure's failures in the evidence belongs to.

use std::collections::{BTreeMap, HashMap};

use crate::model::Facts;
use crate::model::azure::VmFailure;
use crate::model::evidence::Evidence;

/// A failure, and the number of files that report it.
pub type Reported = (VmFailure, usize);

/// The failures in the evidence, which each machine takes its own from.
pub struct ReportedFailures {
    by_vm: BTreeMap<Option<String>, Vec<Reported>>,
    /// The names of instances, by that of their scale set.
    instances: HashMap<String, Vec<String>>,
}

impl ReportedFailures {
    pub fn of(evidence: &[Evidence]) -> Self {
        let mut files: BTreeMap<&VmFailure, usize> = BTreeMap::new();
        for failure in evidence.iter().flat_map(|evidence| &evidence.vm_failures) {
            *files.entry(failure).or_default() += 1;
        }
        let mut all = Self {
            by_vm: BTreeMap::new(),
            instances: HashMap::new(),
        };
        for (failure, files) in files {
            let name = failure.vm.as_ref().map(|name| name.to_lowercase());
            if let Some((name, (scale_set, _))) = name
                .as_ref()
                .and_then(|name| Some((name, name.rsplit_once('_')?)))
            {
                all.instances
                    .entry(scale_set.to_owned())
                    .or_default()
                    .push(name.clone());
            }
            all.by_vm
                .entry(name)
                .or_insert_with(|| Vec::with_capacity(1))
                .push((failure.clone(), files));
        }
        all
    }

    /// A failure that names no VM is taken only when there is a single machine.
    pub fn take(&mut self, facts: &Facts, is_only_machine: bool) -> Vec<Reported> {
        let own = facts.azure_name().unwrap_or_default().to_lowercase();
        let instances = if facts.is_pool() {
            self.instances.remove(&own).unwrap_or_default()
        } else {
            Vec::new()
        };
        let names = is_only_machine
            .then_some(None)
            .into_iter()
            .chain([own].into_iter().chain(instances).map(Some));
        names
            .flat_map(|name| self.by_vm.remove(&name).unwrap_or_default())
            .collect()
    }

    /// Those of each VM that no machine took.
    pub fn rest(self) -> Vec<Vec<Reported>> {
        self.by_vm.into_values().collect()
    }
}
