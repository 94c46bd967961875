//! Fills in the hops that the cluster knows, and says what their differences mean.

use super::chain::{Admissions, Chain, Observation, State, Stored, Submission, Version, Vm};
use super::{Examination, submission};
use crate::finding::{Code, Finding, has_error};
use crate::judge::{Input, Payload, judge};
use crate::model::record::{Comparison, Noted, Seen, Status};
use crate::model::{Data, Facts, MachineKind, Source};

/// `hash_tag` is the one on the machine's scale set.
pub fn chain_of(facts: &Facts, examination: &Examination, hash_tag: Option<&str>) -> Chain {
    let mut chain = Chain {
        declared: facts.config.map(|config| format!("{} {}", config.provider.kind, config.name)),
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
    let state = examination.first_fault().map_or(unless_broken, State::Broken);
    Stored::Present(Version { seen, state, time: facts.secret().and_then(|secret| secret.created) })
}

/// Bytes that a server judged, and that we may no longer have.
fn recorded(facts: &Facts, seen: &Seen, noted: Noted) -> Version {
    let state = match (seen.fault.as_deref().map(Code::parse), noted) {
        (Some(Some(code)), _) | (None, Noted::Error(code)) => State::Broken(code),
        _ if seen.fingerprint.bytes == 0 => State::Broken(Code::Empty),
        // A code of a later release.
        (Some(None), _) => State::NotJudged,
        (None, _) if is_cut_from_stored(facts, seen) => State::Broken(Code::Truncated),
        (None, Noted::Doubt) => State::NotJudged,
        (None, Noted::Nothing) => State::Sound,
    };
    Version { seen: (&seen.fingerprint).into(), state, time: Some(seen.time) }
}

/// Bytes that the Secret's begin with are at hand after all. They may also be a script that was added to later.
fn is_cut_from_stored(facts: &Facts, seen: &Seen) -> bool {
    facts.payload().filter(|stored| stored.continues(&seen.fingerprint)).is_some_and(|stored| {
        let judgement = judge(Input { bytes: &stored.expose()[..seen.fingerprint.bytes], ..facts.input(stored) });
        has_error(&judgement.findings) && !judgement.may_predate_config
    })
}

fn admissions(facts: &Facts, status: &Status) -> Admissions {
    Admissions {
        replaced: status.replaced().map(|it| (recorded(facts, &it.seen, Noted::Nothing), it.vm_existed)).collect(),
        last: status.admitted.as_ref().map(|it| recorded(facts, &it.seen, status.noted_at_admission())),
        is_refused: facts.data().is_none() && !facts.has_used_its_payload() && !status.refusal().is_empty(),
    }
}

fn submission(facts: &Facts, status: &Status, chain: &Chain) -> Option<Submission> {
    // A VM after a refusal shows that the gate missed a later request.
    let submitted = status.submitted.as_ref().filter(|it| it.forwarded || !facts.has_used_its_payload());
    let Some(submitted) = submitted else {
        // The request proves no VM, but a VM shows that the request got there.
        // Azure may have acted on a request that it answered with a 5xx.
        let may_have_arrived = status.declined.as_ref().filter(|it| it.azure_status >= Some(500));
        let unanswered = status.unanswered.as_ref().or(may_have_arrived)?;
        let version = recorded(facts, &unanswered.seen, Noted::Nothing);
        return facts.has_used_its_payload().then(|| Submission {
            version,
            forwarded: true,
            comparison: unanswered.comparison(),
        });
    };
    let mut version = recorded(facts, &submitted.seen, status.noted_at_submission());
    let is_same = |other: &&Version| other.seen == version.seen;
    let (stored, admitted) = (chain.stored(), chain.admitted.last.as_ref());
    let replaced = chain.admitted.replaced.iter().map(|(version, _)| version);
    let known = stored.into_iter().chain(admitted).chain(replaced).find(is_same);
    // With no word from the gate, the hashes tell as much as they can.
    let stated = status.comparison().filter(|stated| *stated != Comparison::Unknown || known.is_none());
    let comparison = stated.or_else(|| {
        if known.is_some() {
            Some(Comparison::Same)
        } else if submitted.seen.fingerprint.bytes == 0 {
            stored.or(admitted).map(|_| Comparison::Empty)
        } else if facts.payload().is_some_and(|payload| payload.continues(&submitted.seen.fingerprint)) {
            Some(Comparison::Cut)
        } else {
            None
        }
    });
    let has_newer_fault = submitted.seen.fault.is_some() && version.state == State::NotJudged;
    if !has_newer_fault && let Some(known) = known.filter(|known| Some(*known) == stored || known.state != State::Sound)
    {
        version.state = known.state;
    }
    Some(Submission { version, forwarded: submitted.forwarded, comparison })
}

/// The tag travels in the same request as the data, so it stands for what was submitted.
fn tagged(tag: &str, facts: &Facts, chain: &Chain) -> Submission {
    let empty = Payload::new("");
    let (mut version, comparison) = match (chain.stored(), chain.submitted.as_deref()) {
        (Some(stored), _) if facts.payload().is_some_and(|payload| payload.capz_hash() == tag) => {
            (stored.clone(), Comparison::Same)
        }
        _ if empty.capz_hash() == tag => (
            Version { seen: empty.fingerprint().into(), state: State::Broken(Code::Empty), time: None },
            Comparison::Empty,
        ),
        (_, Some(of_gate)) => return of_gate.clone(),
        _ => (Version { seen: Observation::default(), state: State::NotJudged, time: None }, Comparison::Earlier),
    };
    version.seen.base64_sha256 = Some(tag.to_owned());
    Submission { version, forwarded: true, comparison: Some(comparison) }
}

/// What the Secret's own bytes cannot show.
pub fn findings(facts: &Facts, chain: &Chain) -> Vec<Finding> {
    let Some(machine) = facts.machine else { return Vec::new() };
    let mut findings = Vec::new();
    if let Some(status) = facts.status()
        && chain.admitted.is_refused
    {
        findings.extend(status.refusal());
    }
    let stored = facts.payload().map(Payload::fingerprint);
    // OpenShift rewrites the one Secret that all its machines share, long after they have joined.
    let is_settled = machine.kind == MachineKind::OpenShiftMachine && facts.has_node();
    if let Some(stored) = stored
        && !is_settled
        && let Some((how, earlier)) = earlier_bytes(chain, &stored.into())
        && let Some(earlier) = earlier.seen.fingerprint()
    {
        let predicate = format!("holds {stored}, but {earlier} were {how}");
        findings.push(Finding::warning(Code::ChangedAfterRelease, "rewritten", predicate).about(facts.holder()));
    }
    if let Some(Submission { version, comparison: Some(comparison), .. }) = chain.submitted.as_deref()
        // A pool's token rotates, so that it was sent earlier bytes soon says nothing.
        && (comparison.loss().is_some() || !chain.is_pool)
        && let Some(sent) = version.seen.fingerprint()
    {
        let is_unchanged = chain.admitted.last.as_ref().is_none_or(|last| last.time <= version.time);
        let held = if is_unchanged { stored.filter(|stored| **stored != sent) } else { None };
        let finding = submission::finding(*comparison, &sent, &facts.holder(), held);
        findings.extend(finding.map(|finding| finding.about(format!("The request for {}", machine.id))));
    }
    findings.extend(fault_of_earlier_bytes(facts, chain));
    findings
}

/// Bytes that went further than the Secret and are no longer in it, with how far they went.
fn earlier_bytes<'a>(chain: &'a Chain, stored: &Observation) -> Option<(&'static str, &'a Version)> {
    let mut seen = vec![("admitted", chain.admitted.last.as_ref())];
    if !chain.is_pool {
        match &chain.submitted {
            Some(sent) if sent.forwarded && !sent.is_loss() && sent.comparison != Some(Comparison::Earlier) => {
                seen.push(("submitted to Azure", Some(&sent.version)));
            }
            Some(_) => {}
            None => {
                let received = chain.received.as_ref().and_then(|receipt| receipt.version.as_ref());
                let with_vm = chain.admitted.replaced.iter().find(|(_, vm_existed)| *vm_existed);
                seen.push(("given to the VM before it was rewritten", received));
                seen.push(("stored when the VM was created", with_vm.map(|(version, _)| version)));
            }
        }
    }
    seen.into_iter().find_map(|(how, version)| Some((how, version.filter(|version| version.seen != *stored)?)))
}

/// The judge sees only what is stored now, and the VM may have been given something else.
fn fault_of_earlier_bytes(facts: &Facts, chain: &Chain) -> Option<Finding> {
    let (code, given) = (chain.given_fault()?, *chain.given().first()?);
    let is_reported = chain.stored().is_some_and(|stored| stored.state == given.state)
        || chain.submitted.as_deref().is_some_and(Submission::is_loss);
    // A node's copy has no time, and is judged for itself.
    if is_reported || given.time.is_none() || facts.has_node() {
        return None;
    }
    let (how, remedy) = if chain.vm == Vm::Present {
        ("was given", "A VM's customData cannot be changed: see that the Secret is sound, then replace the VM.")
    } else {
        ("was last seen with", "Its BootstrapRecord has the details. Fix the Secret, unless that has been done since.")
    };
    let predicate = format!("{how} {}, which had this error", given.seen.fingerprint()?);
    Some(Finding::error(code, "earlier-bytes", predicate).about(&facts.machine?.id).with_remedy(remedy))
}
