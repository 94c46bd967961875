//! Compares what the guest received with what it may have been sent.

use sha2::{Digest, Sha512};

use super::chain::{Chain, Delivery, Observation, Receipt, State, Version};
use crate::finding::{Finding, Topic};
use crate::judge::{Occasion, examine_bytes, judge};
use crate::model::evidence::{Evidence, Received};
use crate::model::history::{Mismatch, MismatchKind};
use crate::model::{Facts, MachineKind};
use crate::payload::{AZURE_LIMIT, Fingerprint, Header, Payload};
use crate::rules::payload::truncated;
use crate::text::{decode_saved, grouped};

const SILENT_LOG: &str = "This log is at INFO level, where a payload without a jinja header can leave no line, so its silence proves nothing.";
const COPIED_AS_TEXT: &str = "The node's copy differs only in encoding, line ends or trailing white space, \
    as copying it through a terminal would cause. Copy it as base64 to prove the hash.";

/// What the comparison shows besides the hop itself.
#[derive(Default)]
pub struct Delivered {
    pub mismatch: Option<Mismatch>,
    /// The findings of a node's copy that had to be judged for itself.
    pub of_copy: Vec<Finding>,
    pub note: Option<&'static str>,
}

/// Fills in the received hop.
pub fn add_to(chain: &mut Chain, facts: &Facts, evidence: &[&Evidence]) -> Delivered {
    chain.proof_of_delivery = evidence
        .iter()
        .find_map(|evidence| evidence.proof_of_delivery);
    let received = evidence
        .iter()
        .filter_map(|evidence| evidence.received.as_ref())
        .max_by_key(|it| it.strength());
    chain.is_stored_later = is_stored_later(received, facts, chain);
    let mut delivered = Delivered::default();
    chain.received = received
        .and_then(|received| delivered.compare(received, facts, chain))
        .map(Box::new);
    delivered
}

/// Whether the VM of a single machine must have been given other bytes than its broken Secret holds
/// now.
fn is_stored_later(received: Option<&Received>, facts: &Facts, chain: &Chain) -> bool {
    let Some(Version {
        state: State::Broken(rule),
        seen,
        time,
    }) = chain.stored()
    else {
        return false;
    };
    let received_length = match received {
        Some(Received::Copy(copy))
            if facts
                .payload()
                .is_none_or(|stored| !differs_only_as_saved(stored, copy)) =>
        {
            copy.fingerprint().bytes
        }
        Some(Received::Fingerprint(Fingerprint { bytes, .. }) | Received::Length(bytes)) => *bytes,
        _ => 0,
    };
    let vm_since = facts
        .progress()
        .filter_map(|progress| progress.vm_since)
        .min();
    let created = facts.machine.and_then(|machine| machine.created);
    let is_newer_than_vm = vm_since.is_some() && created <= vm_since && vm_since < *time;
    // If the commands ran, the VM did not get these broken bytes.
    // A guest rule's fault does not stop them from starting.
    let would_not_run = rule.topic != Topic::Guest && chain.proof_of_delivery.is_some();
    facts.is_single()
        && (is_newer_than_vm || would_not_run || received_length > seen.bytes.unwrap_or_default())
}

impl Delivered {
    fn compare(&mut self, received: &Received, facts: &Facts, chain: &Chain) -> Option<Receipt> {
        let given = chain.given();
        // The bytes themselves, if the Secret still holds those that the VM was first given.
        let sent = facts.payload().filter(|stored| {
            given
                .first()
                .is_some_and(|first| first.seen == stored.fingerprint().into())
        });
        if *received == Received::NoTemplateLine
            && sent.is_none_or(|sent| Header::of(sent.expose()) != Some(Header::Jinja))
        {
            self.note = Some(SILENT_LOG);
            return None;
        }
        let seen = observation_of(received, facts.payload());
        let matching = candidates(chain)
            .into_iter()
            .find(|version| version.seen.agrees_with(&seen));
        let expected = given
            .first()
            .map(|version| &version.seen)
            .filter(|expected| expected.bytes.is_some());

        if let Received::Copy(copy) = received
            && !copy.expose().is_empty()
        {
            match matching {
                Some(version) if version.state == State::NotJudged => {
                    return Some(self.judge_copy(copy, facts, Delivery::SameLength));
                }
                None if expected.is_none() => {
                    return Some(self.judge_copy(copy, facts, Delivery::Arrived));
                }
                _ => {}
            }
        }
        if let Some(version) = matching {
            return Some(receipt_of_match(seen, version, &given));
        }
        if let (Received::Copy(copy), Some(sent)) = (received, sent)
            && !copy.expose().is_empty()
            && differs_only_as_saved(sent, copy)
        {
            self.note = Some(COPIED_AS_TEXT);
            return Some(Receipt {
                seen: Observation::default(),
                delivery: Delivery::Arrived,
                version: None,
            });
        }
        let kind = match expected {
            Some(expected) => difference(received, &seen, expected, sent),
            None if seen.bytes == Some(0) => Some(MismatchKind::Nothing { expected: None }),
            None => (*received == Received::Cut).then_some(MismatchKind::CutJson),
        };
        self.mismatch = kind.map(|kind| {
            let may_be_rewrite =
                fits_other_bytes(&kind, received, sent) && may_have_held_other_bytes(facts, chain);
            Mismatch {
                kind,
                may_be_rewrite,
            }
        });
        let is_damaged = self
            .mismatch
            .as_ref()
            .is_some_and(|mismatch| !mismatch.may_be_rewrite);
        Some(Receipt {
            seen,
            delivery: if is_damaged {
                Delivery::Damaged
            } else {
                Delivery::Arrived
            },
            version: None,
        })
    }

    /// With nothing to compare it with, a copy can still be judged for itself.
    fn judge_copy(&mut self, copy: &Payload, facts: &Facts, delivery: Delivery) -> Receipt {
        let seen = Observation::from(copy.fingerprint());
        let judgement = judge(facts.input(copy));
        let examination = examine_bytes(facts, copy, &judgement, Occasion::Report)
            .held_by(|| "the node's copy".to_owned());
        let fault = examination.first_fault();
        // A cut could have been made at any hop.
        if fault == Some(truncated::RULE)
            && delivery == Delivery::Arrived
            && let Some(cut) = judgement.describe_cut()
        {
            self.mismatch = Some(Mismatch {
                kind: MismatchKind::CutCopy(cut),
                may_be_rewrite: false,
            });
            return Receipt {
                seen,
                delivery: Delivery::Damaged,
                version: None,
            };
        }
        self.of_copy = examination.findings;
        let delivery = if judgement.holds_declared {
            Delivery::AsDeclared
        } else {
            delivery
        };
        let version = Version {
            seen: seen.clone(),
            state: fault.map_or(State::Sound, State::Broken),
            time: None,
        };
        // A copy that seems sound may still be only a part of the Secret.
        let speaks_for_secret = fault.is_some() || delivery != Delivery::Arrived;
        Receipt {
            seen,
            delivery,
            version: speaks_for_secret.then_some(version),
        }
    }
}

fn observation_of(received: &Received, stored: Option<&Payload>) -> Observation {
    match received {
        Received::NoTemplateLine | Received::Nothing => Payload::new("").fingerprint().into(),
        Received::Copy(copy) => copy.fingerprint().into(),
        Received::Fingerprint(fingerprint) => fingerprint.into(),
        Received::Length(bytes) => Observation::of_length(*bytes),
        Received::Sha512(hash) => {
            let same =
                stored.filter(|stored| hex::encode(Sha512::digest(stored.expose())) == *hash);
            same.map(|stored| stored.fingerprint().into())
                .unwrap_or_default()
        }
        Received::Something | Received::Cut => Observation::default(),
    }
}

/// If the gate saw no request, the guest may have got any content that the Secret ever had.
fn candidates(chain: &Chain) -> Vec<&Version> {
    let mut candidates = chain.given();
    if chain.is_pool || chain.forwarded().is_none() {
        let replaced = chain
            .admitted
            .replaced
            .iter()
            .map(|replaced| &replaced.version);
        candidates.extend(replaced.chain(&chain.admitted.last).chain(chain.stored()));
    }
    candidates
}

fn receipt_of_match(seen: Observation, version: &Version, given: &[&Version]) -> Receipt {
    if seen.sha256.is_some() && version.seen.sha256.is_some() {
        return Receipt {
            seen,
            delivery: Delivery::Whole,
            version: Some(version.clone()),
        };
    }
    // A length does not tell one rotation from the next.
    let is_alone = given
        .iter()
        .filter(|other| other.seen.agrees_with(&seen))
        .count()
        <= 1;
    Receipt {
        seen,
        delivery: Delivery::SameLength,
        version: is_alone.then(|| version.clone()),
    }
}

/// `None` if the evidence is too weak to show one.
/// `sent` are the expected bytes, if they are at hand.
fn difference(
    received: &Received,
    seen: &Observation,
    expected: &Observation,
    sent: Option<&Payload>,
) -> Option<MismatchKind> {
    let length = expected.bytes?;
    let start = |bytes| MismatchKind::Start {
        bytes,
        expected: length,
    };
    let in_bytes = |length: usize| format!("{} bytes", grouped(length));
    if seen.bytes == Some(0) {
        return Some(MismatchKind::Nothing {
            expected: Some(length),
        });
    }
    if let Some(got) = seen.fingerprint() {
        if sent.map_or(got.bytes < length, |sent| sent.continues(&got)) {
            return Some(start(got.bytes));
        }
        let expected = expected
            .fingerprint()
            .map_or(in_bytes(length), |expected| expected.to_string());
        return Some(MismatchKind::Other {
            received: got.to_string(),
            expected,
        });
    }
    match (seen.bytes, received) {
        (Some(bytes), _) if bytes < length => Some(start(bytes)),
        (Some(bytes), _) => Some(MismatchKind::Other {
            received: in_bytes(bytes),
            expected: grouped(length),
        }),
        (None, Received::Cut) => sent
            .is_none_or(is_whole_json)
            .then_some(MismatchKind::CutJson),
        (None, Received::Sha512(hash)) => {
            Some(prefix_with_hash(sent?, hash).map_or(MismatchKind::OtherHash, start))
        }
        (None, _) => None,
    }
}

/// Whether whole bytes of an earlier Secret would look the same.
fn fits_other_bytes(kind: &MismatchKind, received: &Received, sent: Option<&Payload>) -> bool {
    match kind {
        MismatchKind::Other { .. } | MismatchKind::OtherHash => true,
        // Only a hash of a start of the bytes proves a cut.
        MismatchKind::Start { .. } => sent.is_none() || matches!(received, Received::Length(_)),
        _ => false,
    }
}

/// Whether the Secret may have held bytes that nothing recorded.
fn may_have_held_other_bytes(facts: &Facts, chain: &Chain) -> bool {
    if !facts.is_single() {
        return true;
    }
    let last_and_stored = chain.admitted.last.as_ref().zip(chain.stored());
    let was_rewritten = last_and_stored
        .is_some_and(|(last, stored)| !last.seen.agrees_with(&stored.seen))
        || chain
            .admitted
            .replaced
            .iter()
            .any(|replaced| replaced.vm_existed);
    // OpenShift rewrites the Secret that its machines share whenever its CA rotates.
    let is_shared = facts.record.is_none()
        && facts
            .machine
            .is_some_and(|machine| machine.kind == MachineKind::OpenShiftMachine);
    chain.forwarded().is_none() && (was_rewritten || is_shared)
}

fn is_whole_json(payload: &Payload) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(payload.expose()).is_ok()
}

fn differs_only_as_saved(sent: &Payload, copy: &Payload) -> bool {
    let sent = String::from_utf8_lossy(sent.expose());
    let copy = decode_saved(copy.expose());
    sent.trim_end().lines().eq(copy.trim_end().lines())
}

/// The length of the start of `whole` that has this SHA-512.
fn prefix_with_hash(whole: &Payload, hash: &str) -> Option<usize> {
    let hash = hex::decode(hash).ok()?;
    let mut hasher = Sha512::new();
    let found = whole.expose().iter().take(AZURE_LIMIT).position(|byte| {
        hasher.update([*byte]);
        hasher.clone().finalize()[..] == hash
    });
    found.map(|index| index + 1)
}
