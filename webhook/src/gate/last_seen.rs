//! Judges a request by what is at hand, when its machine cannot be read in time.

use bootcheck::diagnose::submission;
use bootcheck::finding::{Finding, Waiver, has_error};
use bootcheck::judge::{Occasion, Request, Waivers};
use bootcheck::model::azure::VmRequest;
use bootcheck::model::record::Comparison;
use bootcheck::model::{Facts, Secret, Source};
use jiff::Timestamp;

use super::inspect::{by_itself, holder};
use crate::lookup::{Clue, Interruption, Lookups, Objects};

pub async fn judge(
    request: &VmRequest,
    lookups: &Lookups,
    interruption: &Interruption,
) -> Vec<Finding> {
    let judged = interruption
        .in_time(against_any(request, lookups, interruption))
        .await;
    let was_judged = judged.is_some();
    let mut findings = judged.unwrap_or_default();
    findings.insert(0, interruption.finding(&findings, was_judged));
    findings
}

async fn against_any(
    request: &VmRequest,
    lookups: &Lookups,
    interruption: &Interruption,
) -> Vec<Finding> {
    let candidates = lookups.find_last_seen(Clue::Vm(request));
    if candidates.is_empty() {
        let facts = Facts {
            assumed_guest: request.guest,
            ..Facts::default()
        };
        return Waivers::all(Waiver::NotConfirmed).apply(
            by_itself(request, &facts, lookups.verdicts())
                .await
                .findings,
        );
    }
    // Two long Windows names can shorten to one. The request passes if it would as either's.
    let mut findings = Vec::new();
    for objects in candidates {
        findings = against_one(request, objects, lookups, interruption).await;
        if !has_error(&findings) {
            break;
        }
    }
    findings
}

async fn against_one(
    request: &VmRequest,
    mut objects: Objects,
    lookups: &Lookups,
    interruption: &Interruption,
) -> Vec<Finding> {
    let Some(machine) = objects.machine.clone() else {
        return Vec::new();
    };
    // An OpenShift Machine need not name any data.
    let Some(name) = machine.expected_secret() else {
        return Vec::new();
    };
    objects.secret = interruption
        .secret(lookups, &machine.id.namespace, Some(&name))
        .await;
    let facts = Facts {
        assumed_guest: request.guest,
        ..objects.facts()
    };

    // Other bytes may be those that the Secret held a moment ago,
    // and only the record would show that.
    let comparison = submission::compare(request, &facts, Timestamp::now());
    let findings = if let Some(loss @ (Comparison::Empty | Comparison::Cut)) = comparison {
        submission::difference(request, &facts, loss)
    } else if let Some(examination) = submission::examine_unreadable(request) {
        examination.findings
    } else {
        // Judge the bytes as if the Secret held them,
        // so that they must have all that the machine's provider always writes.
        let as_stored =
            Secret::holding(&machine.id.namespace, &name, facts.key(), request.payload());
        let facts = Facts {
            source: Source::Secret(&as_stored),
            ..facts
        };
        let mut examination = lookups
            .examine_by_last_seen(&facts, Occasion::BeforeVm)
            .await;
        if !examination.faults.is_empty() {
            examination = examination.held_by(|| holder(request));
        }
        examination.findings
    };
    Waivers::for_request(&facts, Request::Submit)
        .lowering(&lookups.warn_only)
        .apply(findings)
}
