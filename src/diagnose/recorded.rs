//! What a record says of bytes that we may no longer have.
//!
//! Release 0.1.0 wrote no `fault` and no `comparison`, so its records' findings stand in for them.

use super::chain::{Chain, Submission, Vm};
use crate::finding::{Finding, IGNORE_ANNOTATION, Rule, Severity, Topic};
use crate::model::Facts;
use crate::model::record::{ADMITTED, Comparison, SUBMITTED, Status, StoredFinding};
use crate::rules;
use crate::rules::path::{submitted_differs, submitted_empty, submitted_truncated};
use crate::rules::payload::{
    encoding_invalid, secret_missing, syntax_invalid, template_invalid, truncated,
};

/// A warning of one of these says that the bytes may not run.
const DOUBTFUL: [&Rule; 4] = [
    truncated::RULE,
    template_invalid::RULE,
    syntax_invalid::RULE,
    encoding_invalid::RULE,
];
const LOSSES: [(Comparison, &Rule); 3] = [
    (Comparison::Empty, submitted_empty::RULE),
    (Comparison::Cut, submitted_truncated::RULE),
    (Comparison::Other, submitted_differs::RULE),
];

/// What a record's findings say of the bytes at one hop.
#[derive(Clone, Copy)]
pub enum Noted {
    /// Waived or not.
    Error(&'static Rule),
    /// A warning that they may not run.
    Doubt,
    Nothing,
}

fn findings_at<'a>(
    status: &'a Status,
    hop: &'static str,
) -> impl Iterator<Item = &'a StoredFinding> {
    status
        .findings()
        .iter()
        .filter(move |stored| stored.hop == hop)
}

pub fn noted_at_admission(status: &Status) -> Noted {
    // The findings are then those of the refused bytes.
    if status.is_refused() {
        Noted::Nothing
    } else {
        noted_at(status, ADMITTED)
    }
}

pub fn noted_at_submission(status: &Status) -> Noted {
    noted_at(status, SUBMITTED)
}

fn noted_at(status: &Status, hop: &'static str) -> Noted {
    let mut noted = Noted::Nothing;
    for stored in findings_at(status, hop) {
        let rule = rules::by_code(&stored.code)
            .filter(|rule| matches!(rule.topic, Topic::Payload | Topic::Guest));
        let Some(rule) = rule else { continue };
        if stored.severity() == Severity::Error || stored.message.contains(IGNORE_ANNOTATION) {
            return Noted::Error(rule);
        }
        if DOUBTFUL.contains(&rule) {
            noted = Noted::Doubt;
        }
    }
    noted
}

/// The last request against the Secret, as the gate found it.
pub fn comparison(status: &Status) -> Option<Comparison> {
    let submitted = status.submitted.as_ref()?;
    if let Some(stated) = submitted.comparison() {
        return Some(stated);
    }
    let was_found =
        |rule: &Rule| findings_at(status, SUBMITTED).any(|stored| stored.code == rule.code);
    let loss = LOSSES
        .into_iter()
        .find(|(_, rule)| was_found(rule))
        .map(|(comparison, _)| comparison);
    let mut admitted = status
        .replaced()
        .map(|it| &it.seen)
        .chain(status.admitted.as_ref().map(|it| &it.seen));
    match loss {
        Some(Comparison::Other)
            if admitted.any(|seen| seen.fingerprint == submitted.seen.fingerprint) =>
        {
            Some(Comparison::Earlier)
        }
        None if matches!(noted_at(status, SUBMITTED), Noted::Error(_)) => Some(Comparison::Same),
        loss => loss,
    }
}

pub fn has_unknown_findings(status: &Status) -> bool {
    let is_known = |stored: &StoredFinding| {
        [ADMITTED, SUBMITTED].contains(&stored.hop.as_str())
            && rules::by_code(&stored.code).is_some()
    };
    !status.findings().iter().all(is_known)
}

/// The webhook's errors, if a refusal is the last thing that it did.
pub fn refusing_errors(status: &Status) -> Vec<&StoredFinding> {
    if !status.is_refused() && status.admitted.is_some() {
        return Vec::new();
    }
    findings_at(status, ADMITTED)
        .filter(|stored| stored.severity() == Severity::Error)
        .collect()
}

/// What the webhook said, if its refusal is why there is no Secret.
pub fn refusal(facts: &Facts, chain: &Chain) -> Vec<Finding> {
    let Some(status) = facts.status().filter(|_| chain.admitted.is_refused) else {
        return Vec::new();
    };
    let finding = |stored: &StoredFinding| {
        // A later release may have refused it with a code that we do not know.
        // That is still why it is missing.
        let rule = rules::by_code(&stored.code).unwrap_or(secret_missing::RULE);
        let what = stored.message.strip_suffix('.').unwrap_or(&stored.message);
        rule.error("recorded", what)
            .with_remedy(stored.remedy.clone())
    };
    refusing_errors(status).into_iter().map(finding).collect()
}

/// The judge sees only what is stored now, and the VM may have been given something else.
pub fn fault_of_earlier_bytes(facts: &Facts, chain: &Chain) -> Option<Finding> {
    let rule = chain.given_fault()?;
    let given = *chain.given().first()?;
    let is_reported = chain
        .stored()
        .is_some_and(|stored| stored.state == given.state)
        || chain.submitted.as_deref().is_some_and(Submission::is_loss);
    // A node's copy has no time, and is judged for itself.
    if is_reported || given.time.is_none() || facts.has_node() {
        return None;
    }
    let machine = &facts.machine?.id;
    let bytes = given.seen.fingerprint()?;
    Some(if chain.vm == Vm::Present {
        rule.error("earlier-bytes", format!("{machine} was given {bytes}, which had this error"))
            .with_remedy("A VM's customData cannot be changed: see that the Secret is sound, then replace the VM.")
    } else {
        rule.error(
            "earlier-bytes",
            format!("{machine} was last seen with {bytes}, which had this error"),
        )
        .with_remedy(
            "Its BootstrapRecord has the details. Fix the Secret, unless that has been done since.",
        )
    })
}
