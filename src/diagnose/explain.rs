//! Of all that the objects, Azure and the logs show, the one cause that explains the most.

use super::causes::data::{bad_data, data_lost, no_secret};
use super::causes::node::node_not_seen;
use super::causes::vm::{azure_refused, leftover_vm, no_node, no_vm, spec_invalid, vm_failed};
use super::chain::{Chain, Delivery, Stored, Submission, Vm};
use super::context::Context;
use super::controller_causes::of_controllers;
use super::{causes, vm};
use crate::finding::{Cause, Depth, Explanation, Trait};
use crate::model::Facts;
use crate::model::evidence::Sign;

/// What the node's logs show: the most telling cause, and then each other root cause once.
pub fn on_node(context: &Context, chain: &Chain) -> Vec<Explanation> {
    // A guest that got bad bytes is bound to fail, and is not to blame.
    if chain.delivery() == Some(Delivery::Damaged) {
        return Vec::new();
    }
    let logs = context
        .evidence
        .iter()
        .filter(|evidence| evidence.is_from_node);
    // A pool's logs may be of several instances, so one success says nothing of the others.
    let has_succeeded = !chain.is_pool
        && logs.clone().any(|log| log.success.is_some())
        && !logs.clone().any(|log| log.has_kubeadm_failed);

    let mut all = Vec::new();
    for log in logs {
        for sign in &log.signs {
            // A log with a success keeps only the signs that follow it.
            let may_follow_success =
                log.success.is_some() || sign.cause.has(Trait::OutlastsKubeadm);
            if !has_succeeded || (may_follow_success && sign.cause.depth == Depth::Root) {
                all.push(log.explanation(sign));
            }
        }
    }
    all.sort_by_key(|explanation| (explanation.cause.depth, explanation.cause.has(Trait::Vague)));

    let mut kept: Vec<Explanation> = Vec::new();
    for explanation in all {
        let is_new_root = explanation.cause.depth == Depth::Root
            && kept.iter().all(|known| known.cause != explanation.cause);
        if kept.is_empty() || is_new_root {
            kept.push(explanation);
        }
    }
    kept
}

/// For a machine that has failed, or waited too long.
pub fn best(
    facts: &Facts,
    context: &Context,
    chain: &Chain,
    on_node: &[Explanation],
) -> Explanation {
    let mut candidates = Vec::new();
    candidates
        .extend(vm::leftover(facts, context).map(|_| Explanation::new(leftover_vm::CAUSE, None)));
    candidates.extend(of_data(chain));
    candidates.extend_from_slice(on_node);
    candidates.extend(of_success(context));
    candidates.extend(from_outside(facts, context, chain));
    candidates.push(Explanation::new(last_resort(facts, context, chain), None));

    // A failure in the node's log says more than Azure's timeout, even if we do not know its cause.
    let depth = |explanation: &&Explanation| {
        if on_node.contains(explanation) {
            explanation.cause.depth.min(Depth::Symptom)
        } else {
            explanation.cause.depth
        }
    };
    // The first of the deepest counts.
    candidates
        .iter()
        .min_by_key(depth)
        .cloned()
        .unwrap_or(Explanation::new(no_node::CAUSE, None))
}

/// Whether the cause is known well enough that nobody need look further.
pub fn settles_it(cause: &Cause, on_node: &[Explanation]) -> bool {
    cause.depth == Depth::Root
        || cause == node_not_seen::CAUSE
        || on_node.first().is_some_and(|first| first.cause == cause)
}

fn of_data(chain: &Chain) -> Option<Explanation> {
    if chain.delivery() == Some(Delivery::Damaged)
        || chain.submitted.as_deref().is_some_and(Submission::is_loss)
    {
        return Some(Explanation::new(data_lost::CAUSE, None));
    }
    // Azure refuses a VM before any guest reads the data.
    let fault = chain
        .given_fault()
        .filter(|_| !matches!(chain.vm, Vm::Absent { answer: Some(_) }));
    (fault.is_some() || chain.admitted.is_refused)
        .then(|| Explanation::new(bad_data::CAUSE, fault.map(|rule| rule.code)))
}

/// A log says that the node has joined, and yet the machine has none.
fn of_success(context: &Context) -> Option<Explanation> {
    context.evidence.iter().find_map(|log| {
        Some(log.explanation(&Sign {
            cause: node_not_seen::CAUSE,
            line: log.success?,
            detail: None,
            about: None,
        }))
    })
}

/// What the controllers and Azure say.
fn from_outside(facts: &Facts, context: &Context, chain: &Chain) -> Vec<Explanation> {
    let mut found = of_controllers(facts, context);
    for code in vm::codes(facts, context) {
        found.extend(causes::of_azure_code(code).map(|cause| Explanation::new(cause, Some(code))));
    }
    // Once a machine has its VM, an earlier refusal is past.
    if chain.vm == Vm::Present && !chain.is_pool {
        found.retain(|explanation| explanation.cause.has(Trait::VerdictOnVm));
    }
    found
}

fn last_resort(facts: &Facts, context: &Context, chain: &Chain) -> &'static Cause {
    let instances = facts
        .instances
        .iter()
        .map(|(_, instance)| &instance.progress);
    if facts
        .progress()
        .chain(instances)
        .any(|progress| progress.vm_failed)
    {
        return vm_failed::CAUSE;
    }
    match chain.vm {
        Vm::Absent { answer: Some(_) } => azure_refused::CAUSE,
        Vm::Absent { .. } if facts.progress().any(|progress| progress.is_given_up) => {
            spec_invalid::CAUSE
        }
        Vm::Absent { .. } if matches!(chain.stored, Stored::Missing) => no_secret::CAUSE,
        Vm::Absent { .. } => no_vm::CAUSE,
        _ if !context.reported.is_empty() => vm_failed::CAUSE,
        _ => no_node::CAUSE,
    }
}
