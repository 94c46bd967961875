//! Judges a request by what is at hand, when its machine cannot be read in time.

use std::sync::Arc;

use bootcheck::analysis::{Moment, Request, Waivers, submission};
use bootcheck::finding::{Finding, Waiver, has_error};
use bootcheck::model::azure::VmRequest;
use bootcheck::model::record::Comparison;
use bootcheck::model::{Facts, Secret, Source};
use jiff::Timestamp;

use super::inspect::{by_itself, difference};
use crate::lookup::{Interruption, Links, Lookups};

pub async fn judge(request: &VmRequest, lookups: &Lookups, interruption: &Interruption) -> Vec<Finding> {
    let known = lookups.index.last_seen_of_vm(request);
    let judged = interruption.in_time(async {
        let mut mildest: Option<Vec<Finding>> = None;
        // Two long Windows names can shorten to one, and then it may be either's.
        for links in &known {
            let findings = against_last_seen(request, links, lookups, interruption).await;
            if mildest.as_deref().is_none_or(has_error) {
                mildest = Some(findings);
            }
        }
        match mildest {
            Some(findings) => findings,
            None => {
                let facts = Facts { assumed_guest: request.guest, ..Facts::default() };
                Waivers::all(Waiver::NotConfirmed).apply(by_itself(request, &facts, lookups.verdicts()).await.findings)
            }
        }
    });
    let findings = judged.await;
    let note = interruption.finding(findings.as_deref().unwrap_or_default(), findings.is_some());
    [note].into_iter().chain(findings.unwrap_or_default()).collect()
}

async fn against_last_seen(
    request: &VmRequest,
    links: &Links,
    lookups: &Lookups,
    interruption: &Interruption,
) -> Vec<Finding> {
    // An OpenShift Machine need not name any data.
    let Some(name) = links.secret.as_deref() else { return Vec::new() };
    let objects = lookups.index.last_seen_around(Arc::new(links.machine()));
    let stored = interruption.secret(lookups, &links.namespace, Some(name)).await;
    let facts = Facts { assumed_guest: request.guest, ..objects.facts(stored.as_ref()) };
    let payload = request.payload();
    let comparison = submission::compare(request, &facts, Timestamp::now());
    // Other bytes may be those that the Secret held a moment ago, and only the record would show that.
    let mut findings = match comparison.filter(|it| matches!(it, Comparison::Empty | Comparison::Cut)) {
        Some(loss) => Vec::from_iter(difference(request, &facts, loss)),
        None => {
            // The machine's provider says how its Secret's bytes must end.
            let as_stored = Secret::holding(&links.namespace, name, facts.key(), payload.clone());
            let examination = match submission::examine_unreadable(request) {
                Some(examination) => examination,
                None => {
                    lookups
                        .examine_by_last_seen(&Facts { source: Source::Secret(&as_stored), ..facts }, Moment::Releasing)
                        .await
                }
            };
            examination.findings.into_iter().map(|finding| finding.about(submission::subject(request))).collect()
        }
    };
    if !has_error(&findings) {
        findings.extend(lookups.refusals().of_bytes(&facts, payload.fingerprint()));
    }
    Waivers::for_request(&facts, Request::Submit).lowering(lookups.warn_only).apply(findings)
}
