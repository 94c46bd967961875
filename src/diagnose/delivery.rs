//! Compares what the guest received with what it was sent. No I/O.

use sha2::{Digest, Sha512};

use super::evidence::Received;
use crate::cluster::MachineKind;
use crate::custody;
use crate::examine::Case;
use crate::finding::{Code, Finding, Severity};
use crate::payload::{Fingerprint, Header, Payload};
use crate::report::{Observation, Outcome};
use crate::text::grouped;

/// How much the guest's evidence proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Delivery {
    Unobserved,
    /// Something arrived, and nothing shows whether it was all.
    Arrived,
    SameLength,
    Whole,
    Damaged,
}

/// The bytes that the guest should have: those that the gate forwarded, or else the Secret's.
struct Sent<'a> {
    fingerprint: &'a Fingerprint,
    /// The bytes themselves, if the Secret still holds them.
    payload: Option<&'a Payload>,
    /// False if the Secret may have been rewritten since this VM was created.
    is_certain: bool,
}

fn sent<'a>(case: &Case<'a>) -> Option<Sent<'a>> {
    let is_single = case.machine.is_some_and(|machine| machine.kind.is_single());
    let status = case.record.map(|record| &record.status);
    let forwarded = custody::observed_submission(case).filter(|sent| sent.forwarded).map(|sent| &sent.fingerprint);
    let replaced =
        status.and_then(|status| status.replaced.as_ref()).filter(|replaced| replaced.vm_existed && is_single);
    let stored = case.payload().map(Payload::fingerprint);
    let fingerprint = forwarded.or(replaced.map(|replaced| &replaced.fingerprint)).or(stored)?;
    let has_drifted = replaced.is_some()
        || status
            .and_then(|status| status.admitted.as_ref())
            .is_some_and(|admitted| Some(&admitted.fingerprint) != stored);
    // OpenShift rewrites the Secret that its machines share whenever its CA rotates.
    let is_rewritten_unseen =
        status.is_none() && case.machine.is_some_and(|machine| machine.kind == MachineKind::OpenShiftMachine);
    Some(Sent {
        fingerprint,
        payload: case.payload().filter(|payload| payload.fingerprint() == fingerprint),
        is_certain: is_single && (forwarded.is_some() || !(has_drifted || is_rewritten_unseen)),
    })
}

/// Records the received hop in `outcome`, with a finding if it differs.
pub fn compare(received: &Received, case: &Case, outcome: &mut Outcome) -> Delivery {
    let sent = sent(case);
    let expects_jinja = sent
        .as_ref()
        .and_then(|sent| sent.payload)
        .is_some_and(|payload| Header::of(payload.expose()) == Some(Header::Jinja));
    let nothing = Received::Copy(Payload::new(""));
    let received = match received {
        Received::NoTemplateLine if !expects_jinja => {
            outcome.notes.push("This log is at INFO level, where a payload without a jinja header can leave no line, so its silence proves nothing.".to_owned());
            return Delivery::Unobserved;
        }
        Received::NoTemplateLine | Received::Nothing => &nothing,
        other => other,
    };
    let has_hash = |hash: &str| {
        sent.as_ref()
            .and_then(|sent| sent.payload)
            .filter(|payload| hex::encode(Sha512::digest(payload.expose())) == hash)
    };
    let fingerprint = match received {
        Received::Copy(copy) => Some(copy.fingerprint()),
        Received::Fingerprint(fingerprint) => Some(fingerprint),
        _ => None,
    };
    let seen = match received {
        Received::Length(bytes) => Observation { bytes: Some(*bytes), ..Observation::default() },
        Received::Sha512(hash) => has_hash(hash).map(|payload| payload.fingerprint().into()).unwrap_or_default(),
        _ => fingerprint.map(Observation::from).unwrap_or_default(),
    };
    outcome.hops.received = Some(seen.clone());
    let Some(sent) = sent else {
        return match (received, seen.bytes) {
            (_, Some(0)) => damaged(outcome, Finding::error(Code::ReceivedEmpty, "The guest received no data.")),
            (Received::Cut, _) => damaged(
                outcome,
                Finding::error(Code::ReceivedTruncated, "The guest received an Ignition config that ends early."),
            ),
            _ => Delivery::Arrived,
        };
    };

    let (expected, size) = (sent.fingerprint, grouped(sent.fingerprint.bytes));
    let (code, fact) = match (received, seen.bytes) {
        _ if seen == expected.into() => return Delivery::Whole,
        (Received::Length(bytes), _) if *bytes == expected.bytes => return Delivery::SameLength,
        (_, Some(0)) => (Code::ReceivedEmpty, format!("no data, where {size} bytes were expected")),
        (Received::Copy(copy), _) if sent.payload.is_some_and(|whole| differs_only_as_saved(whole, copy)) => {
            outcome.notes.push("The node's copy differs only in encoding, line ends or trailing white space, as copying it through a terminal would cause. Copy it as base64 to prove the hash.".to_owned());
            outcome.hops.received = Some(Observation::default());
            return Delivery::Arrived;
        }
        _ if let Some(got) = fingerprint
            .filter(|got| !sent.payload.map_or(got.bytes < expected.bytes, |whole| whole.continues(got))) =>
        {
            (Code::ReceivedDiffers, format!("{got}, where {expected} were expected"))
        }
        (_, Some(bytes)) if bytes < expected.bytes => {
            (Code::ReceivedTruncated, format!("only {} of {size} bytes", grouped(bytes)))
        }
        (_, Some(bytes)) => (Code::ReceivedDiffers, format!("{} bytes, where {size} were expected", grouped(bytes))),
        (Received::Cut, _) if !outcome.has(Code::Truncated) => {
            (Code::ReceivedTruncated, "an Ignition config that ends early".to_owned())
        }
        (Received::Sha512(hash), _) if sent.payload.is_some() => {
            match sent.payload.and_then(|whole| prefix_with_hash(whole, hash)) {
                Some(bytes) => (Code::ReceivedTruncated, format!("only {} of {size} bytes", grouped(bytes))),
                None => (Code::ReceivedDiffers, "a config with another hash than the Secret's".to_owned()),
            }
        }
        _ => return Delivery::Arrived,
    };
    let mut finding = Finding::error(code, format!("The guest received {fact}."));
    let may_be_older =
        code == Code::ReceivedDiffers || (code == Code::ReceivedTruncated && matches!(received, Received::Length(_)));
    if may_be_older && !sent.is_certain {
        finding.severity = Severity::Warning;
        finding.message +=
            " The Secret may have been rewritten since this VM was created, as happens when a token or a CA rotates.";
        outcome.findings.push(finding.with_remedy("Judge the node's copy on its own with `bootcheck check`."));
        return Delivery::Arrived;
    }
    damaged(outcome, finding)
}

fn damaged(outcome: &mut Outcome, finding: Finding) -> Delivery {
    if !outcome.has(finding.code) {
        outcome.findings.push(finding);
    }
    Delivery::Damaged
}

fn differs_only_as_saved(sent: &Payload, copy: &Payload) -> bool {
    let (sent, copy) = (String::from_utf8_lossy(sent.expose()), crate::text::decode_saved(copy.expose()));
    sent.trim_end().lines().eq(copy.trim_end().lines())
}

fn prefix_with_hash(whole: &Payload, hash: &str) -> Option<usize> {
    let mut hasher = Sha512::new();
    let found = whole.expose().iter().take(crate::payload::AZURE_LIMIT).position(|byte| {
        hasher.update([*byte]);
        let digest = hasher.clone().finalize();
        hash.starts_with(&hex::encode(&digest[..4])) && hex::encode(digest) == hash
    });
    found.map(|index| index + 1)
}
