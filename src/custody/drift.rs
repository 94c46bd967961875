//! What a machine's record says about the bytes that are stored now.

use super::{Hop, Submitted};
use crate::cluster::MachineKind;
use crate::examine::Case;
use crate::finding::{Code, Finding};

/// The last request that the gate saw, unless a VM shows that it missed a later one.
pub fn observed_submission<'a>(case: &Case<'a>) -> Option<&'a Submitted> {
    case.record?.status.submitted.as_ref().filter(|submitted| submitted.forwarded || !case.has_used_its_payload())
}

pub fn drift(case: &Case) -> Vec<Finding> {
    let (Some(machine), Some(record)) = (case.machine, case.record) else { return Vec::new() };
    let (status, stored) = (&record.status, case.payload().map(|payload| payload.fingerprint()));
    let is_single = machine.kind.is_single();
    let mut findings = Vec::new();
    // A refused Secret was never stored, so only the record knows why the machine waits.
    if case.data().is_none() && !case.has_used_its_payload() {
        findings
            .extend(status.findings(Hop::Admitted).filter(|finding| finding.is_error() && status.admitted.is_none()));
    }

    let submitted = observed_submission(case);
    let sent_other_bytes = submitted.filter(|sent| sent.forwarded && is_single && Some(&sent.fingerprint) != stored);
    let is_loss = |code| matches!(code, Code::SubmittedEmpty | Code::SubmittedTruncated | Code::SubmittedDiffers);
    // A pool's token rotates, so an earlier request's warning soon says nothing.
    let still_holds = |finding: &Finding| match finding.is_error() {
        true => is_loss(finding.code) || sent_other_bytes.is_some(),
        false => is_loss(finding.code) && is_single,
    };
    let of_gate: Vec<_> =
        status.findings(Hop::Submitted).filter(|finding| submitted.is_some() && still_holds(finding)).collect();

    // OpenShift rewrites the one Secret that all its machines share, long after they have joined.
    let is_settled = machine.kind == MachineKind::OpenShiftMachine && machine.progress.nodes > 0;
    if let Some(stored) = stored.filter(|_| !is_settled) {
        let admitted =
            status.admitted.as_ref().map(|admitted| &admitted.fingerprint).filter(|admitted| *admitted != stored);
        let replaced =
            status.replaced.as_ref().filter(|replaced| replaced.vm_existed && is_single && submitted.is_none());
        let earlier = (admitted.map(|admitted| ("admitted", admitted)))
            .or(sent_other_bytes.filter(|_| of_gate.is_empty()).map(|sent| ("submitted to Azure", &sent.fingerprint)))
            .or(replaced.map(|replaced| ("stored when the VM was created", &replaced.fingerprint)));
        findings.extend(earlier.map(|(how, earlier)| {
            Finding::warning(
                Code::ChangedAfterRelease,
                format!("{} holds {stored}, but {earlier} were {how}.", case.holder()),
            )
        }));
    }
    findings.extend(of_gate);
    findings
}
