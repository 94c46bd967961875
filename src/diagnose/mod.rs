//! `bootcheck diagnose`: why did this machine never join?

mod conclusion;
mod delivery;
pub mod evidence;
mod next_steps;

use std::collections::BTreeMap;

pub use conclusion::Diagnosis;
use conclusion::Facts;
use delivery::Delivery;
use evidence::{Evidence, Received};

use crate::audit::Siblings;
use crate::audit::stuck::{self, Clock};
use crate::azure::errors;
use crate::cluster::{Fleet, Identity, Machine, Origin};
use crate::examine::{Afresh, Case, Vantage};
use crate::finding::{Code, Finding, Location};
use crate::report::Outcome;

/// A piece of evidence and the file that it came from.
pub type Exhibit = (String, Evidence);

pub struct Inquiry<'a> {
    pub fleet: &'a Fleet,
    pub machines: Vec<(Origin, &'a Machine)>,
    pub exhibits: &'a [Exhibit],
    /// `None` for an object whose progress is not known.
    pub clock_for: &'a dyn Fn(Origin, &Case) -> Option<Clock>,
}

/// Azure's failures by VM name, each with the files that report it.
type Failures<'a> = BTreeMap<(Option<&'a str>, Option<&'a str>), Vec<&'a str>>;

impl Inquiry<'_> {
    /// With evidence from a node there must be at most one machine.
    pub fn diagnose(&self) -> Vec<Outcome> {
        let mut failures = Failures::new();
        for (file, evidence) in self.exhibits {
            let coded = evidence.azure_errors.iter().map(|error| (error.vm.as_deref(), Some(error.code.as_str())));
            for key in coded.chain(evidence.failed_vms.iter().map(|vm| (Some(vm.as_str()), None))) {
                failures.entry(key).or_default().push(file);
            }
        }
        let stored_bytes = |index: usize| {
            let (origin, machine) = &self.fleet.machines[index];
            Some(self.fleet.case(*origin, machine).payload()?.fingerprint().bytes)
        };
        let siblings = Siblings::of(self.fleet, stored_bytes);
        let mut outcomes: Vec<_> = self
            .machines
            .iter()
            .map(|&(origin, machine)| self.of_machine(origin, machine, &mut failures, &siblings))
            .collect();

        // What is left is about VMs that no machine here stands for.
        let vms: std::collections::BTreeSet<_> = failures.keys().map(|(vm, _)| *vm).collect();
        let from_node = self.exhibits.iter().find(|(_, evidence)| evidence.is_from_node);
        let node_is_only_vm = self.machines.is_empty() && vms.len() == 1;
        for vm in &vms {
            let mut outcome = Outcome::new(Identity::named("VirtualMachine", vm.unwrap_or("(not named)")), Vec::new());
            take_failures(&mut failures, |name| name == *vm, &mut outcome);
            let exhibits = self.exhibits.iter().filter(|(_, evidence)| node_is_only_vm || !evidence.is_from_node);
            outcomes.push(conclude(&Case::default(), exhibits, outcome, None, |_, _| ()));
        }
        if let Some((file, _)) = from_node
            .or(self.exhibits.first().filter(|_| vms.is_empty()))
            .filter(|_| self.machines.is_empty() && !node_is_only_vm)
        {
            outcomes.push(conclude(
                &Case::default(),
                self.exhibits.iter(),
                Outcome::new(Identity::named("File", file), Vec::new()),
                None,
                |_, _| (),
            ));
        }
        outcomes
    }

    fn of_machine(&self, origin: Origin, machine: &Machine, failures: &mut Failures, siblings: &Siblings) -> Outcome {
        let case = self.fleet.case(origin, machine);
        let mut outcome = Outcome::of_case(machine.id.clone(), &case);
        take_failures(
            failures,
            |vm| vm.map_or(self.machines.len() == 1, |vm| case.is_named_in_azure(vm)),
            &mut outcome,
        );
        let resource = case.azure_id(self.fleet.azure_cluster_of(machine), Some("unknown"));
        conclude(&case, self.exhibits.iter(), outcome, resource, |outcome, has_booted| {
            if let Some(clock) = (self.clock_for)(origin, &case) {
                stuck::assess(&case, self.fleet, clock, has_booted.then_some(true), outcome);
            }
            siblings.compare(&case, outcome);
            case.ignore().apply(&mut outcome.findings);
        })
    }
}

fn take_failures(failures: &mut Failures, is_its_vm: impl Fn(Option<&str>) -> bool, outcome: &mut Outcome) {
    for ((vm, code), files) in failures.extract_if(.., |(vm, _), _| is_its_vm(*vm)) {
        let vm = vm.map_or("A VM".to_owned(), |name| format!("VM {name}"));
        outcome.findings.push(errors::failure(&vm, code));
        if files.len() > 1 {
            let message = format!(
                "{vm} fails in each of {}. If these are separate attempts, the name has failed before.",
                crate::text::counted(files.len(), "file")
            );
            outcome.findings.push(Finding::warning(Code::NameFailedBefore, message));
        }
    }
}

/// `assess` adds what the cluster knows, given whether the evidence shows that a VM booted.
fn conclude<'a>(
    case: &Case,
    exhibits: impl Iterator<Item = &'a Exhibit> + Clone,
    mut outcome: Outcome,
    resource: Option<crate::azure::names::ResourceId>,
    assess: impl FnOnce(&mut Outcome, bool),
) -> Outcome {
    let guest = case.guest().or(exhibits.clone().find_map(|(_, evidence)| evidence.guest));
    let strongest = exhibits
        .clone()
        .filter_map(|(_, evidence)| evidence.received.as_ref())
        .max_by_key(|received| received.strength());
    let mut delivery =
        strongest.map_or(Delivery::Unobserved, |received| delivery::compare(received, case, &mut outcome));
    // With nothing to compare it with, a copy can still be judged for itself.
    if let (Some(Received::Copy(copy)), None, Delivery::Arrived) = (strongest, case.payload(), delivery) {
        let case = Case { assumed_guest: guest, ..*case };
        for mut finding in case.examine_bytes(copy, &|| "The node's copy".to_owned(), Vantage::Report, &Afresh).findings
        {
            // A cut could have been made at any hop.
            if finding.code == Code::Truncated && finding.is_error() {
                (finding, delivery) = (Finding::error(Code::ReceivedTruncated, finding.message), Delivery::Damaged);
            }
            outcome.findings.push(finding);
        }
    }
    for (file, evidence) in exhibits.clone() {
        // A guest that got bad bytes is bound to fail, and is not to blame.
        let mut faults = evidence.faults.iter().filter(|_| delivery != Delivery::Damaged);
        outcome.findings.extend(faults.next().map(|(fault, line)| Finding {
            location: Some(Location { file: file.clone(), line: *line }),
            ..Finding::error(Code::GuestFailed, format!("The node's log shows that {fault}."))
        }));
        outcome.notes.extend(evidence.notes.iter().map(|note| (*note).to_owned()));
    }
    outcome.notes.dedup();
    assess(&mut outcome, exhibits.clone().any(|(_, evidence)| evidence.is_from_node));
    outcome.diagnosis = Some(conclusion::conclude(&Facts { case, outcome: &outcome, delivery, guest, resource }));
    outcome
}
