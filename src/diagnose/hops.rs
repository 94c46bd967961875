//! Fills in the hops that the cluster knows, and finds the differences between them.

use super::chain::{Admissions, Chain, Observation, Replaced, State, Stored, Submission, Version};
use super::recorded::{self, Noted};
use crate::finding::has_error;
use crate::judge::{Examination, judge};
use crate::model::history::{Hop, Rewrite, SentBytes};
use crate::model::record::{Comparison, Seen, Status, Submitted};
use crate::model::{Data, Facts, Input, MachineKind, Source};
use crate::payload::Payload;
use crate::rules;
use crate::rules::payload::{empty, truncated};

/// `hash_tag` is the one on the machine's scale set.
pub fn chain_of(facts: &Facts, examination: &Examination, hash_tag: Option<&str>) -> Chain {
    let mut chain = Chain {
        declared: facts
            .config
            .map(|config| format!("{} {}", config.provider.kind, config.name)),
        stored: stored(facts, examination),
        is_pool: facts.is_pool(),
        ..Chain::default()
    };
    if let Some(status) = facts.status() {
        chain.admitted = admissions(facts, status);
        chain.submitted = submission(facts, status, &chain).map(Box::new);
    }
    if let Some(tag) = hash_tag {
        chain.submitted = Some(Box::new(tagged(tag, facts, &chain)));
    }
    chain
}

fn stored(facts: &Facts, examination: &Examination) -> Stored {
    let (seen, unless_broken) = match (facts.data(), facts.source) {
        (Some(Data::Bytes(payload)), _) => (payload.fingerprint().into(), State::Sound),
        (Some(Data::Redacted(length)), _) => (Observation::of_length(*length), State::NotJudged),
        (Some(_), _) => (Observation::default(), State::NotJudged),
        (None, Source::Missing) => return Stored::Missing,
        (None, _) => return Stored::NotObserved,
    };
    let state = examination
        .first_fault()
        .map_or(unless_broken, State::Broken);
    Stored::Present(Version {
        seen,
        state,
        time: facts.secret().and_then(|secret| secret.created),
    })
}

/// Bytes that a server judged, and that we may no longer have.
fn recorded_version(facts: &Facts, seen: &Seen, noted: Noted) -> Version {
    let stated_rule = seen.fault.as_deref().and_then(rules::by_code);
    let state = match (stated_rule, noted) {
        (Some(rule), _) => State::Broken(rule),
        (None, Noted::Error(rule)) if seen.fault.is_none() => State::Broken(rule),
        _ if seen.fingerprint.bytes == 0 => State::Broken(empty::RULE),
        // Its code is of a later release.
        _ if seen.fault.is_some() => State::NotJudged,
        _ if is_cut_from_stored(facts, seen) => State::Broken(truncated::RULE),
        (None, Noted::Doubt) => State::NotJudged,
        _ => State::Sound,
    };
    Version {
        seen: (&seen.fingerprint).into(),
        state,
        time: Some(seen.time),
    }
}

/// If the earlier bytes are a prefix of the Secret's, we can judge them.
/// They may be a whole script that was extended later.
fn is_cut_from_stored(facts: &Facts, seen: &Seen) -> bool {
    let Some(stored) = facts
        .payload()
        .filter(|stored| stored.continues(&seen.fingerprint))
    else {
        return false;
    };
    let judgement = judge(Input {
        bytes: &stored.expose()[..seen.fingerprint.bytes],
        ..facts.input(stored)
    });
    has_error(&judgement.findings()) && !judgement.may_predate_config()
}

fn admissions(facts: &Facts, status: &Status) -> Admissions {
    let mut replaced = Vec::new();
    for earlier in status.replaced() {
        replaced.push(Replaced {
            version: recorded_version(facts, &earlier.seen, Noted::Nothing),
            vm_existed: earlier.vm_existed,
        });
    }
    let noted = recorded::noted_at_admission(status);
    let lacks_secret = facts.data().is_none() && !facts.has_used_its_payload();
    Admissions {
        replaced,
        last: status
            .admitted
            .as_ref()
            .map(|admitted| recorded_version(facts, &admitted.seen, noted)),
        is_refused: lacks_secret && !recorded::refusing_errors(status).is_empty(),
    }
}

fn submission(facts: &Facts, status: &Status, chain: &Chain) -> Option<Submission> {
    match &status.submitted {
        // A VM after a refusal shows that the gate missed a later request.
        Some(submitted) if submitted.forwarded || !facts.has_used_its_payload() => {
            Some(answered(submitted, facts, status, chain))
        }
        _ => unanswered(facts, status),
    }
}

/// An unanswered request does not prove that a VM exists. But if a VM exists, the request arrived.
fn unanswered(facts: &Facts, status: &Status) -> Option<Submission> {
    // Azure may have acted on a request that it answered with a 5xx.
    let may_have_arrived = status
        .declined
        .as_ref()
        .filter(|declined| declined.azure_status >= Some(500));
    let request = status
        .unanswered
        .as_ref()
        .or(may_have_arrived)
        .filter(|_| facts.has_used_its_payload())?;
    let version = recorded_version(facts, &request.seen, Noted::Nothing);
    Some(Submission {
        version,
        forwarded: true,
        comparison: request.comparison(),
    })
}

fn answered(submitted: &Submitted, facts: &Facts, status: &Status, chain: &Chain) -> Submission {
    let mut version = recorded_version(
        facts,
        &submitted.seen,
        recorded::noted_at_submission(status),
    );
    let stored = chain.stored();
    let replaced = chain
        .admitted
        .replaced
        .iter()
        .map(|replaced| &replaced.version);
    let mut of_secret = stored
        .into_iter()
        .chain(&chain.admitted.last)
        .chain(replaced);
    let same = of_secret.find(|other| other.seen == version.seen);

    // The gate recorded no comparison, so compare the hashes.
    let sent = &submitted.seen.fingerprint;
    let comparison = match recorded::comparison(status) {
        None | Some(Comparison::Unknown) if same.is_some() => Some(Comparison::Same),
        Some(stated) => Some(stated),
        None if sent.bytes == 0 => stored
            .or(chain.admitted.last.as_ref())
            .map(|_| Comparison::Empty),
        None => facts
            .payload()
            .filter(|stored| stored.continues(sent))
            .map(|_| Comparison::Cut),
    };
    // The request has the same bytes, so it has the same fault.
    // A newer gate may have found one that we do not know.
    let has_newer_fault = submitted.seen.fault.is_some() && version.state == State::NotJudged;
    if let Some(same) = same.filter(|same| Some(*same) == stored || same.state != State::Sound)
        && !has_newer_fault
    {
        version.state = same.state;
    }
    Submission {
        version,
        forwarded: submitted.forwarded,
        comparison,
    }
}

/// The tag travels in the same request as the data, so it stands for what was submitted.
fn tagged(tag: &str, facts: &Facts, chain: &Chain) -> Submission {
    let empty = Payload::new("");
    let (mut version, comparison) = match (chain.stored(), chain.submitted.as_deref()) {
        (Some(stored), _)
            if facts
                .payload()
                .is_some_and(|payload| payload.capz_hash() == tag) =>
        {
            (stored.clone(), Comparison::Same)
        }
        _ if empty.capz_hash() == tag => (
            Version {
                seen: empty.fingerprint().into(),
                state: State::Broken(empty::RULE),
                time: None,
            },
            Comparison::Empty,
        ),
        (_, Some(of_gate)) => return of_gate.clone(),
        _ => (
            Version {
                seen: Observation::default(),
                state: State::NotJudged,
                time: None,
            },
            Comparison::Earlier,
        ),
    };
    version.seen.base64_sha256 = Some(tag.to_owned());
    Submission {
        version,
        forwarded: true,
        comparison: Some(comparison),
    }
}

/// Bytes that were admitted or submitted, and that the Secret no longer holds.
pub fn rewrite(facts: &Facts, chain: &Chain) -> Option<Rewrite> {
    // OpenShift rewrites the one Secret that all its machines share, long after they have joined.
    if facts.machine?.kind == MachineKind::OpenShiftMachine && facts.has_node() {
        return None;
    }
    let mut hops = vec![(Hop::Admitted, chain.admitted.last.as_ref())];
    match chain.submitted.as_deref() {
        _ if chain.is_pool => {}
        Some(sent)
            if sent.forwarded
                && !sent.is_loss()
                && sent.comparison != Some(Comparison::Earlier) =>
        {
            hops.push((Hop::Submitted, Some(&sent.version)));
        }
        Some(_) => {}
        None => {
            let with_vm = chain
                .admitted
                .replaced
                .iter()
                .find(|replaced| replaced.vm_existed);
            hops.push((
                Hop::Received,
                chain
                    .received
                    .as_ref()
                    .and_then(|receipt| receipt.version.as_ref()),
            ));
            hops.push((Hop::Stored, with_vm.map(|replaced| &replaced.version)));
        }
    }
    let stored = Observation::from(facts.payload()?.fingerprint());
    let (got_to, earlier) = hops
        .into_iter()
        .find_map(|(hop, version)| Some((hop, version.filter(|it| it.seen != stored)?)))?;
    Some(Rewrite {
        earlier: earlier.seen.fingerprint()?,
        got_to,
    })
}

/// The last request to Azure, as it compared with the Secret.
pub fn request(facts: &Facts, chain: &Chain) -> Option<SentBytes> {
    let Submission {
        version,
        comparison,
        ..
    } = chain.submitted.as_deref()?;
    // A pool's token rotates, so it is normal that it was last sent earlier bytes.
    let comparison = comparison.filter(|comparison| comparison.is_loss() || !chain.is_pool)?;
    let sent = version.seen.fingerprint()?;
    let is_secret_unchanged = chain
        .admitted
        .last
        .as_ref()
        .is_none_or(|last| last.time <= version.time);
    let held = facts
        .payload()
        .map(Payload::fingerprint)
        .filter(|stored| is_secret_unchanged && **stored != sent);
    Some(SentBytes {
        target: facts.machine?.id.to_string(),
        held: held.cloned(),
        sent,
        comparison,
        secret: facts.holder(),
    })
}
