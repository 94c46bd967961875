//! Whether a machine has a VM, and whether it has failed or waited too long.

use jiff::{SignedDuration, Timestamp};

use super::chain::{Chain, Stored, Vm};
use super::{Clock, Context, causes, failures, instances};
use crate::finding::{Cause, Code, Doubt, Finding};
use crate::model::azure::{Reason, Resource, VmFailure};
use crate::model::{Facts, FailureEvent, Machine, MachineKind, azure_codes};
use crate::text::counted;

/// Azure's clock and the API server's may differ.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);
const MAX_FAILED_INSTANCES: usize = 10;

/// The machine's VM or scale set in Azure, unless it is an earlier machine's.
pub fn own_resource<'a>(facts: &Facts, context: &Context<'a>) -> Option<&'a Resource> {
    let resource = context.in_azure?.as_ref().ok()?.as_ref()?;
    leftover(facts, context).is_none().then_some(resource)
}

/// A VM of this name that is older than the machine, with when it was created.
pub fn leftover<'a>(facts: &Facts, context: &Context<'a>) -> Option<(&'a Resource, Timestamp)> {
    let resource = context.in_azure?.as_ref().ok()?.as_ref()?;
    let (created, machine_created) = resource.created.zip(facts.machine?.created)?;
    // CAPZ adopts such a VM and sets its providerID. Service Operator's users adopt VMs on purpose.
    let is_in_use = if facts.machine?.custom_data().is_some() { facts.has_vm() } else { facts.has_node() };
    let is_older = machine_created.duration_since(created) > CLOCK_SKEW;
    (is_older && facts.is_single() && !is_in_use).then_some((resource, created))
}

fn is_own_event(event: &FailureEvent, facts: &Facts) -> bool {
    facts.machine.is_some_and(|machine| match event.uid.as_str() {
        "" => event.created >= machine.created,
        uid => uid == machine.id.uid || facts.infra.is_some_and(|infra| infra.uid == uid),
    })
}

fn condition_codes<'a>(facts: &Facts<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    facts.progress().flat_map(|progress| &progress.azure_codes).map(String::as_str)
}

fn event_codes<'a>(facts: &Facts, context: &Context<'a>) -> Vec<&'a str> {
    // A guest that was slow can still finish after Azure has given up, and old events stay.
    if facts.machine.is_some_and(|machine| machine.progress.has_all_nodes()) {
        return Vec::new();
    }
    context.events.iter().filter(|event| is_own_event(event, facts)).map(|event| event.code.as_str()).collect()
}

/// From the evidence, Azure, the conditions and the events.
pub fn azure_codes<'a>(facts: &Facts<'a>, context: &Context<'a>) -> Vec<&'a str> {
    let reported = failures(facts, context).filter_map(|failure| failure.reason.code());
    let of_instances =
        facts.instances_without_node().into_iter().flat_map(|it| &it.progress.azure_codes).map(String::as_str);
    reported.chain(condition_codes(facts)).chain(of_instances).chain(event_codes(facts, context)).collect()
}

fn failures<'a>(facts: &Facts, context: &Context<'a>) -> impl Iterator<Item = &'a VmFailure> + use<'a> {
    context
        .reported
        .iter()
        .map(|(it, _)| it)
        .chain(own_resource(facts, context).into_iter().flat_map(|it| &it.failures))
}

pub fn vm_of(facts: &Facts, context: &Context, chain: &Chain) -> Vm {
    if facts.has_node() || context.evidence.iter().any(|evidence| evidence.is_from_node) {
        return Vm::Present;
    }
    let resource = own_resource(facts, context);
    let codes = azure_codes(facts, context);
    if codes.iter().any(|code| azure_codes::terminal(code).is_some_and(|terminal| terminal.booted)) {
        return Vm::Present;
    }
    let exists = facts.has_vm() || resource.is_some();
    // A VM that exists can draw a refusal too, of a later change. A scale set's is of its new instances.
    let stops_guest = |code: &&str| {
        azure_codes::means_no_guest(code) && (!exists || facts.is_pool() || azure_codes::terminal(code).is_some())
    };
    if let Some(code) = codes.iter().copied().find(stops_guest) {
        return Vm::Absent { answer: Some(code.to_owned()) };
    }
    let answer = condition_codes(facts).next();
    let was_accepted = chain.forwarded().is_some() && answer.is_none();
    let is_coming = was_accepted || facts.progress().any(|progress| progress.is_creating || progress.vm_failed);
    let is_denied_by_azure = resource.is_none() && matches!(context.in_azure, Some(Ok(_)));
    if exists
        || (is_coming && !is_denied_by_azure)
        || failures(facts, context).any(|failure| failure.reason == Reason::State)
    {
        Vm::Present
    } else if context.clock.is_some() {
        Vm::Absent { answer: answer.map(str::to_owned) }
    } else if causes::of_controllers(facts, context).iter().any(|it| it.cause != Cause::VmFailed) {
        Vm::Absent { answer: None }
    } else {
        Vm::Unknown
    }
}

#[derive(Default)]
pub struct Trouble {
    /// The machine has failed, or waited too long.
    pub is_stuck: bool,
    /// It has waited too long, for a reason that has its own finding.
    pub is_overdue: bool,
    name_failed_before: bool,
    /// It has waited too long for a Secret that it names.
    pub lacks_secret: bool,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}

/// `is_held_back` says that a fault of the data, or something that was not read, may be why there is no VM.
pub fn trouble(facts: &Facts, context: &Context, chain: &Chain, is_held_back: bool) -> Trouble {
    let mut trouble = Trouble::default();
    trouble.add_azure_failures(facts, context);
    let (Some(machine), Some(clock)) = (facts.machine.filter(|machine| !machine.is_deleting), context.clock) else {
        return trouble;
    };
    if !trouble.is_stuck
        && let Some(finding) = failure_in_cluster(facts, context, chain, machine)
    {
        trouble.add_failure(finding, facts);
    }
    let missing_nodes = machine.progress.missing_nodes();
    let is_paused = machine.is_paused || facts.cluster.is_some_and(|cluster| cluster.is_paused);
    if !is_paused {
        trouble.add_instances(facts, context, clock);
    }
    if facts.has_node() && missing_nodes > 0 && !trouble.is_stuck {
        trouble.notes.push(format!(
            "The pool lacks {}. If that lasts, `audit --azure --tokens` shows failed instances and expired tokens.",
            counted(missing_nodes, "node")
        ));
    }
    // These have no Node of their own to wait for.
    let wants_node = machine.custom_data().is_none() && machine.kind != MachineKind::OpenShiftMachineSet;
    if wants_node && !facts.has_node() && missing_nodes > 0 && !is_paused && !trouble.is_stuck {
        trouble.add_wait(facts, context, chain, clock, is_held_back);
    }
    if trouble.is_stuck
        && !trouble.name_failed_before
        && let Some(event) = context.events.iter().find(|event| !is_own_event(event, facts))
    {
        let finding = Finding::warning(Code::NameFailedBefore, "event", format!("failed too, with {}", event.code));
        trouble.findings.push(finding.about(format!("An earlier machine named {}", machine.id.name)));
    }
    trouble
}

fn failure_in_cluster(facts: &Facts, context: &Context, chain: &Chain, machine: &Machine) -> Option<Finding> {
    let vm_failed = facts.progress().any(|progress| progress.vm_failed);
    let terminal = condition_codes(facts).find(|code| azure_codes::terminal(code).is_some());
    let mut code = terminal.or(event_codes(facts, context).first().copied());
    let is_given_up =
        facts.progress().any(|progress| progress.is_given_up) && (machine.progress.is_given_up || !facts.has_node());
    if vm_failed || is_given_up {
        code = code.or(condition_codes(facts).next());
    }
    if let (Vm::Absent { answer: Some(code) }, None, true) = (&chain.vm, terminal, is_given_up && !vm_failed) {
        let predicate = format!("has no VM: Azure refused it with {code}, and its controller does not try again");
        return Some(Finding::error(Code::ProvisioningFailed, "refused", predicate).about(&machine.id));
    }
    if code.is_some() || vm_failed {
        let reason = code.map_or(Reason::State, |code| Reason::Code(code.to_owned()));
        return Some(failures::finding(&format!("The VM of {}", machine.id), &reason));
    }
    is_given_up.then(|| {
        let is_refused = facts.progress().any(|progress| progress.causes.contains(&Cause::AzureRefused));
        let why = if is_refused { "since Azure refused its VM" } else { "with no error of Azure's" };
        Finding::error(Code::ProvisioningFailed, "given-up", format!("is marked as failed, {why}"))
            .about(&machine.id)
            .with_remedy("Its controller has given up. Fix what its status message names, then delete the machine.")
    })
}

impl Trouble {
    fn add_failure(&mut self, finding: Finding, facts: &Facts) {
        self.is_stuck = true;
        self.findings.push(if facts.is_single() && facts.has_node() {
            let remedy = "Replace the machine when it suits you: Azure keeps the VM marked as failed.";
            finding.with_doubt(Doubt::NodeJoined).with_remedy(remedy)
        } else {
            finding
        });
    }

    /// Those that Azure itself shows, or the evidence.
    fn add_azure_failures(&mut self, facts: &Facts, context: &Context) {
        for (failure, files) in context.reported {
            let vm = failures::subject(failure);
            self.add_failure(failures::finding(&vm, &failure.reason), facts);
            if *files > 1 {
                let predicate = format!(
                    "fails in each of {files} files. If these are separate attempts, the name has failed before"
                );
                self.name_failed_before = true;
                self.findings.push(Finding::warning(Code::NameFailedBefore, "files", predicate).about(vm));
            }
        }
        if let Some(resource) = own_resource(facts, context) {
            for failure in resource.failures.iter().take(MAX_FAILED_INSTANCES) {
                self.add_failure(failures::finding(&failures::subject(failure), &failure.reason), facts);
            }
            if resource.failures.len() > MAX_FAILED_INSTANCES {
                let failed = resource.failures.len();
                self.notes.push(format!("{failed} instances have failed; the first {MAX_FAILED_INSTANCES} are shown."));
            }
        }
        if let (Some((resource, created)), Some(machine)) = (leftover(facts, context), facts.machine) {
            self.is_stuck = true;
            let predicate = format!("holds a VM of this name from {created:.0}, before {} existed", machine.id);
            self.findings.push(Finding::error(Code::VmLeftover, "older-vm", predicate).about("Azure"));
            if let Some(failure) = resource.failures.first() {
                let predicate = format!("failed too, with {}", failure.reason.code().unwrap_or("no code"));
                self.name_failed_before = true;
                self.findings.push(Finding::warning(Code::NameFailedBefore, "older-vm", predicate).about("That VM"));
            }
        }
        match context.in_azure {
            Some(Err(cause)) => self.findings.push(Finding::not_read("Its state in Azure", cause)),
            Some(Ok(None)) if facts.has_vm() => {
                self.notes.push("Azure has no VM or scale set under this machine's providerID.".to_owned());
            }
            _ => {}
        }
    }

    fn add_instances(&mut self, facts: &Facts, context: &Context, clock: Clock) {
        let known: Vec<_> = failures(facts, context).filter_map(|failure| failure.vm.as_deref()).collect();
        let findings = instances::findings(facts, clock, &known);
        if findings.len() > MAX_FAILED_INSTANCES {
            self.notes.push(format!(
                "{} instances have no node; the first {MAX_FAILED_INSTANCES} are shown.",
                findings.len()
            ));
        }
        self.is_stuck |= !findings.is_empty();
        self.findings.extend(findings.into_iter().take(MAX_FAILED_INSTANCES));
    }

    fn add_wait(&mut self, facts: &Facts, context: &Context, chain: &Chain, clock: Clock, is_held_back: bool) {
        let Some(machine) = facts.machine else { return };
        let id = &machine.id;
        let answer = if let Vm::Absent { answer } = &chain.vm { answer.as_deref() } else { None };
        // A health check may give up sooner than we would.
        let clock =
            if machine.progress.is_unhealthy { Clock { stuck_after: SignedDuration::ZERO, ..clock } } else { clock };
        let Some(waited) = waiting_since(facts, chain).and_then(|since| clock.overdue(since)) else {
            return self
                .notes
                .extend(answer.map(|code| format!("The controller's requests to Azure are refused with {code}.")));
        };
        let finding = if chain.vm == Vm::Present {
            let predicate = match context.in_azure {
                Some(Ok(None)) => format!("has had no Node for {waited}, and Azure no longer has its VM"),
                _ => format!("has a VM, but no Node has joined in {waited}"),
            };
            let command = context.rerun.diagnose(Some(id));
            Finding::error(Code::NeverJoined, "overdue", predicate)
                .with_remedy(format!(
                    "Run `{command}` with --azure to read its serial console, or with --evidence and the node's log."
                ))
                .about(id)
        } else if let Some(code) = answer {
            let predicate = format!("has had no VM for {waited}: the controller's requests are refused with {code}");
            Finding::error(Code::NeverSubmitted, "refused", predicate)
                .with_remedy(
                    "The cluster's owner can likely fix that: the machine's conditions have Azure's whole answer.",
                )
                .about(id)
        } else if is_held_back {
            self.is_overdue = true;
            return;
        } else if matches!(chain.stored, Stored::Missing) {
            // A machine can wait long for its control plane, but one that names its Secret expects it now.
            let is_not_rendered = |cause| matches!(cause, Cause::FileSourceMissing | Cause::AdditionalConfigInvalid);
            if machine.secret_name().is_none()
                && !causes::of_controllers(facts, context).iter().any(|it| is_not_rendered(it.cause))
            {
                return;
            }
            self.lacks_secret = true;
            let predicate = format!("was not found. The machine has waited for {waited}");
            Finding::error(Code::SecretMissing, "overdue", predicate).about(facts.holder())
        } else if facts.payload().is_some() {
            Finding::error(Code::NeverSubmitted, "overdue", format!("has had its data for {waited}, but no VM"))
                .about(id)
        } else {
            Finding::error(Code::NeverSubmitted, "overdue", format!("has had no VM for {waited}")).about(id)
        };
        self.is_stuck = true;
        self.findings.push(finding);
    }
}

/// The last time that the machine moved on.
fn waiting_since(facts: &Facts, chain: &Chain) -> Option<Timestamp> {
    let growing_since = facts.progress().filter_map(|progress| progress.growing_since).max();
    let submitted = chain.forwarded().and_then(|submission| submission.version.time);
    // A pool sends its payload again while it waits, so its own word on when it grew comes first.
    let asked = if chain.vm == Vm::Present { growing_since.or(submitted) } else { growing_since };
    // A Secret that is made again after the VM moves nothing on.
    let is_vm_dated = asked.is_some() || facts.progress().any(|progress| progress.vm_since.is_some());
    let secret = if chain.vm == Vm::Present && is_vm_dated { None } else { facts.secret() };
    let created = [facts.machine?.created, secret.and_then(|secret| secret.created), asked];
    facts.progress().map(|progress| progress.last_step).chain(created).flatten().max()
}
