//! Whether a machine has a VM, and what Azure has said of it.

use jiff::{SignedDuration, Timestamp};

use super::causes::vm::vm_failed;
use super::chain::{Chain, Vm};
use super::context::Context;
use super::controller_causes::of_controllers;
use crate::model::azure::{Reason, Resource, VmFailure};
use crate::model::{Facts, FailureEvent, azure_codes};

/// Azure's clock and the API server's may differ.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(1);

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
    let is_in_use = if facts.machine?.custom_data().is_some() {
        facts.has_vm()
    } else {
        facts.has_node()
    };
    let is_older = machine_created.duration_since(created) > CLOCK_SKEW;
    (is_older && facts.is_single() && !is_in_use).then_some((resource, created))
}

pub fn is_own_event(event: &FailureEvent, facts: &Facts) -> bool {
    facts
        .machine
        .is_some_and(|machine| match event.uid.as_str() {
            "" => event.created >= machine.created,
            uid => uid == machine.id.uid || facts.infra.is_some_and(|infra| infra.uid == uid),
        })
}

pub fn condition_codes<'a>(facts: &Facts<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    facts
        .progress()
        .flat_map(|progress| &progress.azure_codes)
        .map(String::as_str)
}

pub fn event_codes<'a>(facts: &Facts, context: &Context<'a>) -> Vec<&'a str> {
    // A guest that was slow can still finish after Azure has given up, and old events stay.
    if facts
        .machine
        .is_some_and(|machine| machine.progress.has_all_nodes())
    {
        return Vec::new();
    }
    context
        .events
        .iter()
        .filter(|event| is_own_event(event, facts))
        .map(|event| event.code.as_str())
        .collect()
}

/// From the evidence, Azure, the conditions and the events.
pub fn codes<'a>(facts: &Facts<'a>, context: &Context<'a>) -> Vec<&'a str> {
    let reported = failures(facts, context).filter_map(|failure| failure.reason.code());
    let of_instances = facts
        .instances_without_node()
        .into_iter()
        .flat_map(|it| &it.progress.azure_codes)
        .map(String::as_str);
    reported
        .chain(condition_codes(facts))
        .chain(of_instances)
        .chain(event_codes(facts, context))
        .collect()
}

pub fn failures<'a>(
    facts: &Facts,
    context: &Context<'a>,
) -> impl Iterator<Item = &'a VmFailure> + use<'a> {
    context.reported.iter().map(|(it, _)| it).chain(
        own_resource(facts, context)
            .into_iter()
            .flat_map(|it| &it.failures),
    )
}

pub fn state_of(facts: &Facts, context: &Context, chain: &Chain) -> Vm {
    if facts.has_node()
        || context
            .evidence
            .iter()
            .any(|evidence| evidence.is_from_node)
    {
        return Vm::Present;
    }
    let resource = own_resource(facts, context);
    let codes = codes(facts, context);
    if codes
        .iter()
        .any(|code| azure_codes::terminal(code).is_some_and(|terminal| terminal.booted))
    {
        return Vm::Present;
    }
    let exists = facts.has_vm() || resource.is_some();
    // Azure can also refuse a later change to a VM that exists.
    // For a scale set, a refusal is about its new instances.
    let stops_guest = |code: &&str| {
        azure_codes::means_no_guest(code)
            && (!exists || facts.is_pool() || azure_codes::terminal(code).is_some())
    };
    if let Some(code) = codes.iter().copied().find(stops_guest) {
        return Vm::Absent {
            answer: Some(code.to_owned()),
        };
    }
    let answer = condition_codes(facts).next();
    let was_accepted = chain.forwarded().is_some() && answer.is_none();
    let is_coming = was_accepted
        || facts
            .progress()
            .any(|progress| progress.is_creating || progress.vm_failed);
    let is_denied_by_azure = resource.is_none() && matches!(context.in_azure, Some(Ok(_)));
    if exists
        || (is_coming && !is_denied_by_azure)
        || failures(facts, context).any(|failure| failure.reason == Reason::State)
    {
        Vm::Present
    } else if context.clock.is_some() {
        Vm::Absent {
            answer: answer.map(str::to_owned),
        }
    } else if of_controllers(facts, context)
        .iter()
        .any(|it| it.cause != vm_failed::CAUSE)
    {
        Vm::Absent { answer: None }
    } else {
        Vm::Unknown
    }
}
