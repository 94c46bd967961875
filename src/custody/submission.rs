//! Compares the customData of a request to Azure with the Secret.

use jiff::{SignedDuration, Timestamp};

use super::Status;
use crate::finding::{Code, Finding};
use crate::payload::Payload;
use crate::text::grouped;

/// CAPZ holds a Secret for one reconcile, which is far shorter than this.
const REWRITE_GRACE: SignedDuration = SignedDuration::from_mins(10);

pub enum Comparison {
    /// The request carries the Secret's bytes.
    Same,
    /// It carries bytes that were admitted before the Secret was rewritten. They still need judging.
    Superseded(Finding),
    Lost(Finding),
}

/// `request` and `secret` name the two in messages.
pub fn compare_submission(
    (request, submitted): (&str, &Payload),
    (secret, stored): (&str, &Payload),
    status: Option<&Status>,
    now: Timestamp,
) -> Comparison {
    if submitted == stored {
        return Comparison::Same;
    }
    let (sent, held) = (submitted.fingerprint(), stored.fingerprint());
    let was_admitted = status.is_some_and(|status| {
        let just_replaced =
            status.replaced.as_ref().filter(|replaced| now.duration_since(replaced.time) < REWRITE_GRACE);
        status.admitted.as_ref().is_some_and(|admitted| admitted.fingerprint == *sent)
            || just_replaced.is_some_and(|replaced| replaced.fingerprint == *sent)
    });
    let size = grouped(held.bytes);
    Comparison::Lost(if sent.bytes == 0 {
        Finding::error(
            Code::SubmittedEmpty,
            format!("{request} has empty customData, but {secret} holds {size} bytes."),
        )
    } else if was_admitted {
        let message = format!("{request} carries the bytes that {secret} held before it was rewritten ({sent}).");
        let finding = Finding::warning(Code::SubmittedDiffers, message);
        return Comparison::Superseded(
            finding.with_remedy("Nothing needs to change, unless the machine needs the new bytes."),
        );
    } else if stored.continues(sent) {
        let message =
            format!("{request} carries only the first {} of the {size} bytes of {secret}.", grouped(sent.bytes));
        Finding::error(Code::SubmittedTruncated, message)
    } else {
        Finding::error(Code::SubmittedDiffers, format!("{request} carries {sent}, but {secret} holds {held}."))
    })
}
