//! Names the first stage that went wrong, or the range that is left. No I/O.

use serde::Serialize;

use super::delivery::Delivery;
use super::next_steps::{Step, next_steps};
use crate::azure::names::ResourceId;
use crate::custody;
use crate::examine::{Afresh, Case, Vantage};
use crate::finding::{self, Code, Verdict};
use crate::payload::{Completeness, Guest};
use crate::report::Outcome;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Secret,
    Submission,
    Delivery,
    Guest,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnosis {
    /// The config that declares the payload.
    pub declared: Option<String>,
    /// Set when only one suspect is left.
    pub first_fault: Option<Stage>,
    pub suspects: Vec<Stage>,
    pub summary: String,
    pub next_steps: Vec<Step>,
}

pub struct Facts<'a> {
    pub case: &'a Case<'a>,
    pub outcome: &'a Outcome,
    pub delivery: Delivery,
    pub guest: Option<Guest>,
    pub resource: Option<ResourceId>,
}

const LOOK_ELSEWHERE: &str =
    "Look at the image, the network path to the API server, and the VM's load balancer membership.";

pub fn conclude(facts: &Facts) -> Diagnosis {
    let (suspects, mut summary) = narrow(facts);
    let is_unproved = facts.outcome.completeness.is_some_and(|completeness| completeness != Completeness::Proved);
    if is_unproved && suspects.contains(&Stage::Guest) {
        summary += " Nothing marks this payload's end, so a cut in the Secret itself cannot be ruled out.";
    }
    Diagnosis {
        declared: facts.case.config.map(|config| format!("{} {}", config.provider.kind, config.name)),
        first_fault: suspects.first().copied().filter(|_| suspects.len() == 1),
        next_steps: next_steps(facts, suspects),
        suspects: suspects.to_vec(),
        summary,
    }
}

/// The stages that are left, and the same in words.
type Narrowed = (&'static [Stage], String);

fn narrow(facts: &Facts) -> Narrowed {
    let Facts { case, outcome, .. } = facts;
    let errors = || outcome.findings.iter().filter(|finding| finding.is_error()).map(|finding| finding.code);
    let has_error = |codes: &[Code]| errors().any(|code| codes.contains(&code));
    // An annotation that lets a payload through does not make it sound.
    let is_excused =
        outcome.verdict() == Verdict::Fail && finding::has_error(&case.examine(Vantage::Report, &Afresh).findings);
    let (suspects, summary): (&[Stage], _) = if errors().any(Code::is_about_payload) || is_excused {
        (
            &[Stage::Secret],
            "The first fault is in the Secret: the data was bad before it was sent. The cluster's owner can fix it.",
        )
    } else if has_error(&[Code::SubmittedEmpty, Code::SubmittedTruncated, Code::SubmittedDiffers]) {
        (
            &[Stage::Submission],
            "The first fault is in the submission: the Secret is sound, but CAPZ sent other bytes. Azure is not to blame.",
        )
    } else if has_error(&[Code::NeverSubmitted, Code::VmLeftover]) {
        (
            &[Stage::Submission],
            "The first fault is in the submission: the Secret is sound, but the controller has not created a VM from it.",
        )
    } else if facts.delivery >= Delivery::SameLength && facts.delivery != Delivery::Damaged {
        return after_whole_delivery(facts);
    } else {
        before_the_guest(facts)
    };
    (suspects, summary.to_owned())
}

pub fn has_joined(case: &Case) -> bool {
    case.machine.is_some_and(|machine| machine.progress.nodes >= machine.progress.replicas.unwrap_or(1).max(1))
}

fn after_whole_delivery(facts: &Facts) -> Narrowed {
    let proof = match facts.delivery {
        Delivery::Whole => "The bytes reached the guest whole: length and hash match.",
        _ => "The guest received as many bytes as were sent; a log cannot prove the hash.",
    };
    if facts.outcome.verdict() == Verdict::Fail {
        (&[Stage::Guest], format!("{proof} The first fault is in the guest or beyond it. {LOOK_ELSEWHERE}"))
    } else if has_joined(facts.case) {
        (&[], format!("{proof} Its node has joined."))
    } else {
        (&[], format!("{proof} If the node does not join, delivery is not why. {LOOK_ELSEWHERE}"))
    }
}

/// For when the guest got bad bytes, or nothing shows that it got them all.
fn before_the_guest(facts: &Facts) -> (&'static [Stage], &'static str) {
    let case = facts.case;
    let was_forwarded = custody::observed_submission(case).is_some_and(|submitted| submitted.forwarded);
    let is_cluster_api = case.machine.is_some_and(|machine| machine.infra.is_some());
    match (facts.delivery, facts.outcome.verdict(), was_forwarded, case.payload()) {
        (Delivery::Damaged, _, true, _) => (
            &[Stage::Delivery],
            "The first fault is in Azure's delivery: the gate saw CAPZ send the data whole, and the guest did not \
             get it so. Azure support can likely fix it; give them this report.",
        ),
        (Delivery::Damaged, _, _, Some(_)) if is_cluster_api => (
            &[Stage::Submission, Stage::Delivery],
            "The Secret is sound and the guest did not get it whole. The submission was not observed, so either \
             CAPZ or Azure's delivery lost it.",
        ),
        (Delivery::Damaged, _, _, Some(_)) => (
            &[Stage::Submission, Stage::Delivery],
            "The Secret is sound and the guest did not get it whole. Either the controller or Azure's delivery \
             lost it, and this controller's requests cannot be observed.",
        ),
        (Delivery::Damaged, ..) => (
            &[Stage::Secret, Stage::Submission, Stage::Delivery],
            "The guest did not get its data whole. It was lost in the Secret, the submission or Azure's delivery.",
        ),
        (_, Verdict::Fail, true, _) => (
            &[Stage::Delivery, Stage::Guest],
            "The Secret is sound and CAPZ sent it whole. What is left is Azure's delivery or the guest.",
        ),
        (_, Verdict::Fail, _, Some(_)) => (
            &[Stage::Submission, Stage::Delivery, Stage::Guest],
            "The Secret is sound. What is left is the submission, Azure's delivery or the guest. If the node's \
             copy matches, look at the image, the network and the VM's load balancer membership.",
        ),
        (_, Verdict::Fail, ..) => (
            &[Stage::Secret, Stage::Submission, Stage::Delivery, Stage::Guest],
            "This shows the failure but not its cause: the Secret, the submission, Azure's delivery and the guest \
             are all left.",
        ),
        _ if has_joined(case) => (&[], "No fault was found, and a node has joined."),
        (Delivery::Arrived, ..) => {
            (&[], "No fault was found. Data reached the guest, but this evidence does not show that it was all of it.")
        }
        _ => (&[], "No fault was found in what was observed. What the guest received was not."),
    }
}
