//! Compares the customData of a request to Azure with the Secret.

use jiff::{SignedDuration, Timestamp};

use super::Examination;
use crate::finding::{Code, Finding};
use crate::judge::Fingerprint;
use crate::model::azure::VmRequest;
use crate::model::record::{Comparison, REWRITE_GRACE};
use crate::model::{Data, Facts};
use crate::text::grouped;

/// Between us and the API server.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_secs(1);

/// From the controller's read of the Secret to its request, on a starved API server.
const LONGEST_RECONCILE: SignedDuration = SignedDuration::from_mins(2);

/// `None` if there is nothing to compare: the Secret holds no payload, or the request's is unreadable.
pub fn compare(request: &VmRequest, facts: &Facts, made: Timestamp) -> Option<Comparison> {
    let (stored, submitted) = (facts.payload()?, request.payload());
    let sent = submitted.fingerprint();
    if request.custom_data == Data::NotBase64 {
        return (request.readable_start.is_some() && stored.continues(sent)).then_some(Comparison::Cut);
    }
    let was_admitted = facts.status().is_some_and(|status| {
        let just_replaced =
            status.replaced().map(|it| &it.seen).filter(|it| made.duration_since(it.time) < REWRITE_GRACE);
        just_replaced.chain(status.admitted.as_ref().map(|it| &it.seen)).any(|seen| seen.fingerprint == *sent)
    });
    Some(if submitted == *stored {
        Comparison::Same
    } else if facts.secret().is_some_and(|secret| secret.data_written > Some(made + CLOCK_SKEW)) {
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
    let rewritten = facts.secret().and_then(|secret| secret.data_written.filter(|time| Some(*time) > secret.created));
    rewritten.is_some_and(|time| made.duration_since(time) < LONGEST_RECONCILE)
}

/// `held` is what `secret` held at the time, where that is still known. The request is the subject.
pub fn finding(
    comparison: Comparison,
    sent: &Fingerprint,
    secret: &str,
    held: Option<&Fingerprint>,
) -> Option<Finding> {
    let contrast = held.map_or(format!("{secret} held other bytes"), |held| format!("{secret} holds {held}"));
    let predicate = match comparison {
        Comparison::Same | Comparison::Unknown => return None,
        Comparison::Earlier => {
            let predicate = format!("carries the bytes that {secret} held before it was rewritten ({sent})");
            let finding = Finding::warning(Code::SubmittedDiffers, "earlier-bytes", predicate);
            return Some(finding.with_remedy("Nothing needs to change, unless the machine needs the new bytes."));
        }
        Comparison::Outdated => {
            let predicate =
                format!("carries {sent}, which {secret} most likely held until it was rewritten a moment ago");
            let finding = Finding::warning(Code::SubmittedDiffers, "outdated", predicate);
            return Some(
                finding
                    .with_remedy("Nothing needs to change. The controller reads the Secret again if it has to retry."),
            );
        }
        Comparison::Empty => format!("has empty customData, but {contrast}"),
        Comparison::Cut => format!("carries only the first {} bytes, but {contrast}", grouped(sent.bytes)),
        Comparison::Other => format!("carries {sent}, but {contrast}"),
    };
    Some(Finding::error(comparison.loss()?, "lost", predicate))
}

/// What is wrong with customData that the judge cannot be given. `None` if it can be.
pub fn examine_unreadable(request: &VmRequest) -> Option<Examination> {
    let finding = match &request.custom_data {
        Data::Bytes(payload) if payload.fingerprint().bytes > 0 => return None,
        // CAPZ always sends the field, so this may be someone's update of an existing VM.
        Data::Missing => Finding::warning(Code::SubmittedEmpty, "absent", "has no customData"),
        Data::NotBase64 => Finding::error(Code::EncodingInvalid, "not-base64", "has customData that is not base64"),
        _ => Finding::error(Code::SubmittedEmpty, "empty", "has empty customData")
            .with_remedy("Check that the machine's bootstrap Secret is not empty."),
    };
    Some(Examination::of(vec![finding.about(subject(request))]))
}

pub fn subject(request: &VmRequest) -> String {
    format!("The request for {}", request.resource)
}
