//! Compares what the guest received with what it may have been sent.

use sha2::{Digest, Sha512};

use super::chain::{Chain, Delivery, Observation, Receipt, State, Version};
use super::{Moment, examine_bytes};
use crate::finding::{Code, Doubt, Finding, Topic};
use crate::judge::{self, Fingerprint, Header, Payload};
use crate::model::evidence::Received;
use crate::model::{Facts, MachineKind};
use crate::text::grouped;

#[derive(Default)]
pub struct Compared {
    pub receipt: Option<Receipt>,
    pub findings: Vec<Finding>,
    pub note: Option<&'static str>,
}

impl Compared {
    fn new(seen: Observation, delivery: Delivery, version: Option<Version>) -> Self {
        Self { receipt: Some(Receipt { seen, delivery, version }), ..Self::default() }
    }

    fn damaged(seen: Observation, code: Code, predicate: String) -> Self {
        let finding = Finding::error(code, "received", predicate).about("The guest");
        Self { findings: vec![finding], ..Self::new(seen, Delivery::Damaged, None) }
    }
}

/// Whether the VM of a single machine must have been given other bytes than its broken Secret holds now.
pub fn is_stored_later(received: Option<&Received>, facts: &Facts, chain: &Chain) -> bool {
    let Some(Version { state: State::Broken(code), seen, time }) = chain.stored() else { return false };
    let length = match received {
        Some(Received::Copy(copy)) if facts.payload().is_none_or(|stored| !differs_only_as_saved(stored, copy)) => {
            copy.fingerprint().bytes
        }
        Some(Received::Fingerprint(Fingerprint { bytes, .. }) | Received::Length(bytes)) => *bytes,
        _ => 0,
    };
    let vm_since = facts.progress().filter_map(|progress| progress.vm_since).min();
    let created = facts.machine.and_then(|machine| machine.created);
    let is_newer_than_vm = vm_since.is_some() && created <= vm_since && vm_since < *time;
    // A guest rule's fault mostly shows only once the commands run.
    let would_not_run = code.topic() != Topic::Guest && chain.proof_of_delivery.is_some();
    facts.is_single() && (is_newer_than_vm || would_not_run || length > seen.bytes.unwrap_or_default())
}

pub fn compare(received: &Received, facts: &Facts, chain: &Chain) -> Compared {
    let given = chain.given();
    let stored = facts.payload();
    // The bytes themselves, if the Secret still holds the only ones that the VM can have been given.
    let whole = stored.filter(|payload| given.first().is_some_and(|first| first.seen == payload.fingerprint().into()));
    let seen = match received {
        Received::NoTemplateLine if whole.is_none_or(|it| Header::of(it.expose()) != Some(Header::Jinja)) => {
            let note = "This log is at INFO level, where a payload without a jinja header can leave no line, so its silence proves nothing.";
            return Compared { note: Some(note), ..Compared::default() };
        }
        Received::NoTemplateLine | Received::Nothing => Payload::new("").fingerprint().into(),
        Received::Copy(copy) => copy.fingerprint().into(),
        Received::Fingerprint(fingerprint) => fingerprint.into(),
        Received::Length(bytes) => Observation::of_length(*bytes),
        Received::Sha512(hash) => match stored {
            Some(payload) if hex::encode(Sha512::digest(payload.expose())) == *hash => payload.fingerprint().into(),
            _ => Observation::default(),
        },
        Received::Something | Received::Cut => Observation::default(),
    };
    // Without the gate's word, the guest may have any content that the Secret ever had.
    let mut candidates = given.clone();
    if chain.is_pool || chain.forwarded().is_none() {
        let replaced = chain.admitted.replaced.iter().map(|(version, _)| version);
        candidates.extend(replaced.chain(&chain.admitted.last).chain(chain.stored()));
    }
    let matching = candidates.into_iter().find(|version| version.seen.agrees_with(&seen));
    match (matching, given.first().filter(|expected| expected.seen.bytes.is_some()), received) {
        (None, None, Received::Copy(copy))
        | (Some(Version { state: State::NotJudged, .. }), _, Received::Copy(copy))
            if seen.bytes != Some(0) =>
        {
            judge_copy(copy, facts, if matching.is_some() { Delivery::SameLength } else { Delivery::Arrived })
        }
        (Some(version), ..) if seen.sha256.is_some() && version.seen.sha256.is_some() => {
            Compared::new(seen, Delivery::Whole, Some(version.clone()))
        }
        (Some(version), ..) => {
            // A length does not tell one rotation from the next.
            let is_alone = given.iter().filter(|other| other.seen.agrees_with(&seen)).count() <= 1;
            Compared::new(seen, Delivery::SameLength, is_alone.then(|| version.clone()))
        }
        (None, Some(expected), _) => mismatch(received, seen, &expected.seen, whole, is_certain(facts, chain)),
        (None, None, _) if seen.bytes == Some(0) => {
            Compared::damaged(seen, Code::ReceivedEmpty, "received no data".into())
        }
        (None, None, Received::Cut) => Compared::damaged(seen, Code::ReceivedTruncated, CUT_CONFIG.into()),
        (None, None, _) => Compared::new(seen, Delivery::Arrived, None),
    }
}

const CUT_CONFIG: &str = "received an Ignition config that ends early";

/// False if the Secret may have held bytes that nothing recorded.
fn is_certain(facts: &Facts, chain: &Chain) -> bool {
    let last = chain.admitted.last.as_ref().zip(chain.stored());
    let was_rewritten_unseen = last.is_some_and(|(last, stored)| !last.seen.agrees_with(&stored.seen))
        || chain.admitted.replaced.iter().any(|(_, vm_existed)| *vm_existed);
    // OpenShift rewrites the Secret that its machines share whenever its CA rotates.
    let is_shared = facts.record.is_none() && facts.machine.is_some_and(|it| it.kind == MachineKind::OpenShiftMachine);
    facts.is_single() && (chain.forwarded().is_some() || !(was_rewritten_unseen || is_shared))
}

/// With nothing to compare it with, a copy can still be judged for itself.
fn judge_copy(copy: &Payload, facts: &Facts, delivery: Delivery) -> Compared {
    let seen = Observation::from(copy.fingerprint());
    let judgement = judge::judge(facts.input(copy));
    let mut examination = examine_bytes(facts, copy, &|| "The node's copy".to_owned(), &judgement, Moment::Reporting);
    let fault = examination.first_fault();
    // A cut could have been made at any hop.
    if fault == Some(Code::Truncated) && delivery == Delivery::Arrived {
        for cut in examination.findings.iter_mut().filter(|finding| finding.code() == Code::Truncated) {
            (cut.fault.code, cut.remedy) = (Code::ReceivedTruncated, Code::ReceivedTruncated.remedy().into());
        }
        return Compared { findings: examination.findings, ..Compared::new(seen, Delivery::Damaged, None) };
    }
    let delivery = if judgement.holds_declared { Delivery::AsDeclared } else { delivery };
    let version = Version { seen: seen.clone(), state: fault.map_or(State::Sound, State::Broken), time: None };
    // A copy that seems sound may still be only a part of the Secret.
    let speaks_for_secret = fault.is_some() || delivery != Delivery::Arrived;
    Compared { findings: examination.findings, ..Compared::new(seen, delivery, speaks_for_secret.then_some(version)) }
}

fn mismatch(
    received: &Received,
    seen: Observation,
    expected: &Observation,
    whole: Option<&Payload>,
    is_certain: bool,
) -> Compared {
    let length = expected.bytes.unwrap_or_default();
    let size = grouped(length);
    let cut_at = |bytes: usize| (Code::ReceivedTruncated, format!("received only {} of {size} bytes", grouped(bytes)));
    let (code, predicate) = match (received, seen.bytes, seen.fingerprint()) {
        (_, Some(0), _) => (Code::ReceivedEmpty, format!("received no data, where {size} bytes were expected")),
        (Received::Copy(copy), ..) if whole.is_some_and(|whole| differs_only_as_saved(whole, copy)) => {
            let note = "The node's copy differs only in encoding, line ends or trailing white space, as copying it through a terminal would cause. Copy it as base64 to prove the hash.";
            return Compared { note: Some(note), ..Compared::new(Observation::default(), Delivery::Arrived, None) };
        }
        (_, _, Some(got)) if !whole.map_or(got.bytes < length, |whole| whole.continues(&got)) => {
            let expected = expected.fingerprint().map_or(format!("{size} bytes"), |it| it.to_string());
            (Code::ReceivedDiffers, format!("received {got}, where {expected} were expected"))
        }
        (_, Some(bytes), _) if bytes < length => cut_at(bytes),
        (_, Some(bytes), _) => {
            (Code::ReceivedDiffers, format!("received {} bytes, where {size} were expected", grouped(bytes)))
        }
        (Received::Cut, ..) if whole.is_none_or(is_whole_json) => (Code::ReceivedTruncated, CUT_CONFIG.to_owned()),
        (Received::Sha512(hash), ..) if let Some(whole) = whole => match prefix_with_hash(whole, hash) {
            Some(bytes) => cut_at(bytes),
            None => (Code::ReceivedDiffers, "received a config with another hash than the Secret's".to_owned()),
        },
        _ => return Compared::new(seen, Delivery::Arrived, None),
    };
    let is_proved_a_part = whole.is_some() && !matches!(received, Received::Length(_));
    let may_be_older = match code {
        Code::ReceivedDiffers => true,
        Code::ReceivedTruncated => !is_proved_a_part && *received != Received::Cut,
        _ => false,
    };
    if is_certain || !may_be_older {
        return Compared::damaged(seen, code, predicate);
    }
    let finding =
        Finding::error(code, "received", predicate).about("The guest").with_doubt(Doubt::SecretMayHaveChanged);
    let finding = finding.with_remedy("Judge the node's copy on its own with `bootcheck check`.");
    Compared { findings: vec![finding], ..Compared::new(seen, Delivery::Arrived, None) }
}

fn is_whole_json(payload: &Payload) -> bool {
    serde_json::from_slice::<serde::de::IgnoredAny>(payload.expose()).is_ok()
}

fn differs_only_as_saved(sent: &Payload, copy: &Payload) -> bool {
    let (sent, copy) = (String::from_utf8_lossy(sent.expose()), crate::text::decode_saved(copy.expose()));
    sent.trim_end().lines().eq(copy.trim_end().lines())
}

fn prefix_with_hash(whole: &Payload, hash: &str) -> Option<usize> {
    let (hash, mut hasher) = (hex::decode(hash).ok()?, Sha512::new());
    let found = whole.expose().iter().take(judge::AZURE_LIMIT).position(|byte| {
        hasher.update([*byte]);
        hasher.clone().finalize()[..] == hash
    });
    found.map(|index| index + 1)
}
