//! Machines that have failed or waited too long. No I/O.

use jiff::{SignedDuration, Timestamp};

use crate::azure::errors;
use crate::cluster::{FailureEvent, Fleet, Machine, MachineKind};
use crate::custody;
use crate::examine::Case;
use crate::finding::{Code, Finding, Severity};
use crate::report::Outcome;

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: Timestamp,
    pub stuck_after: SignedDuration,
}

impl Clock {
    /// The wait in words, if it began at the latest of `times` and is too long.
    fn overdue(self, times: &[Option<Timestamp>]) -> Option<String> {
        let waited = self.now.duration_since(times.iter().flatten().copied().max()?);
        (waited >= self.stuck_after).then(|| match waited.as_secs().max(0) {
            seconds @ ..120 => format!("{seconds} seconds"),
            seconds @ ..7_200 => format!("{} minutes", seconds / 60),
            seconds @ ..172_800 => format!("{} hours", seconds / 3_600),
            seconds => format!("{} days", seconds / 86_400),
        })
    }
}

pub fn is_stuck(outcome: &Outcome) -> bool {
    let is_stuck = |code| matches!(code, Code::NeverSubmitted | Code::NeverJoined | Code::ProvisioningFailed);
    outcome.findings.iter().any(|finding| is_stuck(finding.code))
}

/// `vm_seen` is whether Azure or the node's own evidence shows a VM, when either was consulted.
pub fn assess(case: &Case, fleet: &Fleet, clock: Clock, vm_seen: Option<bool>, outcome: &mut Outcome) {
    let Some(machine) = case.machine.filter(|machine| !machine.is_deleting) else { return };
    let is_its_own = |event: &&FailureEvent| match event.uid.as_str() {
        "" => event.created >= machine.created,
        uid => uid == machine.id.uid || case.infra.is_some_and(|infra| infra.uid == uid),
    };
    let (own, earlier): (Vec<_>, Vec<_>) = fleet.failures_named_like(machine).partition(is_its_own);
    let has_joined = machine.progress.nodes > 0;
    let missing_nodes = machine.progress.replicas.unwrap_or(0).saturating_sub(machine.progress.nodes);
    // Nothing says when a pool last grew, so this cannot be called overdue.
    if has_joined && missing_nodes > 0 {
        let nodes = crate::text::counted(missing_nodes, "node");
        outcome.notes.push(format!(
            "The pool lacks {nodes}. If that lasts, `audit --azure --tokens` shows failed instances and expired tokens."
        ));
    }
    if !outcome.has(Code::ProvisioningFailed) {
        // A guest that was slow can still finish after Azure has given up, and old events stay.
        outcome.findings.extend(failure(
            case,
            machine,
            own.iter().filter(|_| !has_joined || missing_nodes > 0).map(|event| event.code.as_str()),
        ));
    }
    if has_joined && machine.kind.is_single() {
        for finding in outcome.findings.iter_mut().filter(|finding| finding.code == Code::ProvisioningFailed) {
            finding.excuse("Its node has joined all the same.");
            finding.remedy = "Replace the machine when it suits you: Azure keeps the VM marked as failed.".to_owned();
        }
    }
    let is_paused = machine.is_paused || fleet.cluster_of(machine).is_some_and(|cluster| cluster.is_paused);
    // These have no Node of their own to wait for.
    let is_waiting = !has_joined && machine.inline.is_none() && machine.kind != MachineKind::OpenShiftMachineSet;
    if is_waiting && !is_paused && machine.progress.replicas != Some(0) && !outcome.has(Code::ProvisioningFailed) {
        wait(case, machine, clock, vm_seen, outcome);
    }
    if let Some(event) = earlier.first().filter(|_| is_stuck(outcome)) {
        let message = format!("An earlier machine named {} failed too, with {}.", machine.id.name, event.code);
        outcome.findings.push(Finding::warning(Code::NameFailedBefore, message));
    }
}

fn condition_codes<'a>(case: &Case<'a>, machine: &'a Machine) -> impl Iterator<Item = &'a str> {
    let of_infra = case.infra.into_iter().flat_map(|infra| &infra.progress.azure_codes);
    machine.progress.azure_codes.iter().chain(of_infra).map(String::as_str)
}

fn failure<'a>(
    case: &Case<'a>,
    machine: &'a Machine,
    mut event_codes: impl Iterator<Item = &'a str>,
) -> Option<Finding> {
    let code = condition_codes(case, machine).find(|code| errors::is_terminal(code)).or(event_codes.next());
    let vm_failed = machine.progress.vm_failed || case.infra.is_some_and(|infra| infra.progress.vm_failed);
    let code = code.or(condition_codes(case, machine).next().filter(|_| vm_failed || machine.progress.is_given_up));
    if code.is_some() || vm_failed {
        return Some(errors::failure(&format!("The VM of {}", machine.id), code));
    }
    machine.progress.is_given_up.then(|| {
        Finding::error(
            Code::ProvisioningFailed,
            format!("{} is in the phase Failed, with no error of Azure's.", machine.id),
        )
        .with_remedy("Its controller has given up. Mend what its status message names, then delete the machine.")
    })
}

fn wait(case: &Case, machine: &Machine, clock: Clock, vm_seen: Option<bool>, outcome: &mut Outcome) {
    let forwarded = custody::observed_submission(case).filter(|submitted| submitted.forwarded);
    let is_creating = machine.progress.is_creating || case.infra.is_some_and(|infra| infra.progress.is_creating);
    let answer = condition_codes(case, machine).next();
    let has_vm = vm_seen.unwrap_or(case.has_vm() || is_creating || (forwarded.is_some() && answer.is_none()));
    let secret_created = case.secret.and_then(|secret| secret.created);
    let id = &machine.id;
    if has_vm || case.has_vm() {
        // A pool sends its payload again at each scale-out, which is no reason to start the wait anew.
        let submitted_at = forwarded.filter(|_| machine.kind.is_single()).map(|submitted| submitted.time);
        let Some(waited) = clock.overdue(&[machine.created, secret_created, submitted_at]) else { return };
        let message = match has_vm {
            true => format!("{id} has a VM, but no Node has joined in {waited}."),
            false => format!("{id} has had no Node for {waited}, and Azure no longer has its VM."),
        };
        let command = format!("bootcheck diagnose {} -n {} --evidence LOG", id.name, id.namespace);
        let finding = Finding::error(Code::NeverJoined, message);
        outcome
            .findings
            .push(finding.with_remedy(format!("Run `{command}` with the node's log to see whether the data arrived.")));
    } else if let Some(waited) = clock.overdue(&[machine.created, secret_created]) {
        if case.data().is_none() {
            // A machine can wait long for its control plane, but one that names its Secret expects it now.
            let missing = outcome.findings.iter_mut().filter(|finding| finding.code == Code::SecretMissing);
            missing.filter(|_| machine.secret_name.is_some()).for_each(|finding| {
                finding.severity = Severity::Error;
                finding.message += &format!(" The machine has waited for {waited}.");
            });
        } else if !crate::finding::has_error(&outcome.findings) && !outcome.has(Code::NotChecked) {
            let finding =
                Finding::error(Code::NeverSubmitted, format!("{id} has had sound data for {waited}, but no VM."));
            outcome.findings.push(match answer {
                Some(code) => finding.with_remedy(format!(
                    "Azure refuses the controller's requests with {code}; the cluster's owner can likely fix that."
                )),
                None => finding,
            });
        }
    }
}
