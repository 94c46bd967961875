//! Compares the customData of a request to Azure with the Secret.

use jiff::{SignedDuration, Timestamp};

use crate::finding::Finding;
use crate::judge::{Examination, examine_history};
use crate::model::azure::VmRequest;
use crate::model::history::{History, SentBytes};
use crate::model::record::{Comparison, REWRITE_GRACE};
use crate::model::{Data, Facts};
use crate::rules::path::submitted_empty;
use crate::rules::payload::encoding_invalid;

/// Between us and the API server.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(1);

/// From the controller's read of the Secret to its request, on a starved API server.
const LONGEST_RECONCILE: SignedDuration = SignedDuration::from_mins(2);

/// `None` if there is nothing to compare:
/// the Secret holds no payload, or the request's is unreadable.
pub fn compare(request: &VmRequest, facts: &Facts, made: Timestamp) -> Option<Comparison> {
    let stored = facts.payload()?;
    let submitted = request.payload();
    let sent = submitted.fingerprint();
    if request.custom_data == Data::NotBase64 {
        return (request.readable_start.is_some() && stored.continues(sent))
            .then_some(Comparison::Cut);
    }
    let was_admitted = facts.status().is_some_and(|status| {
        let just_replaced = status
            .replaced()
            .map(|it| &it.seen)
            .filter(|it| made.duration_since(it.time) < REWRITE_GRACE);
        just_replaced
            .chain(status.admitted.as_ref().map(|it| &it.seen))
            .any(|seen| seen.fingerprint == *sent)
    });
    Some(if submitted == *stored {
        Comparison::Same
    } else if facts
        .secret()
        .is_some_and(|secret| secret.data_written > Some(made + CLOCK_SKEW))
    {
        Comparison::Unknown
    } else if sent.bytes == 0 {
        Comparison::Empty
    } else if was_admitted {
        Comparison::Earlier
    } else if stored.continues(sent) {
        Comparison::Cut
    } else {
        Comparison::Other
    })
}

/// Whether the Secret was rewritten so shortly before that the controller may have read it earlier.
pub fn was_just_rewritten(facts: &Facts, made: Timestamp) -> bool {
    let rewritten = facts.secret().and_then(|secret| {
        secret
            .data_written
            .filter(|time| Some(*time) > secret.created)
    });
    rewritten.is_some_and(|time| made.duration_since(time) < LONGEST_RECONCILE)
}

/// The finding for a request that differs from its Secret.
pub fn difference(request: &VmRequest, facts: &Facts, comparison: Comparison) -> Vec<Finding> {
    let sent_bytes = SentBytes {
        target: request.resource.to_string(),
        sent: request.payload().fingerprint().clone(),
        comparison,
        secret: facts.holder(),
        held: facts.payload().map(|payload| payload.fingerprint().clone()),
    };
    examine_history(
        facts,
        &History {
            request: Some(sent_bytes),
            ..History::default()
        },
    )
}

/// What is wrong with customData that the judge cannot be given. `None` if it can be.
pub fn examine_unreadable(request: &VmRequest) -> Option<Examination> {
    let finding =
        submitted_empty::of_request(request).or_else(|| encoding_invalid::of_request(request))?;
    Some(Examination::of(vec![finding]))
}
