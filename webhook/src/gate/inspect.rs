//! Judges one request to create a VM or a scale set.

use std::sync::Arc;

use bootcheck::analysis::{Examination, Moment, Request, Waivers, examine_bytes, submission};
use bootcheck::cluster::api::ApiError;
use bootcheck::finding::{Code, Finding};
use bootcheck::judge::Judgement;
use bootcheck::model::azure::VmRequest;
use bootcheck::model::record::Comparison;
use bootcheck::model::{Facts, Machine, Secret};
use futures_util::future::try_join_all;
use jiff::Timestamp;

use super::locate::Locator;
use crate::lookup::{Also, Freshness, Links, Lookups, Objects, Verdicts};
use crate::publish::MachineRef;

#[derive(Default)]
pub struct Inspection {
    pub machine_ref: Option<MachineRef>,
    /// Set whenever there is an error to tell it of.
    pub machine: Option<Arc<Machine>>,
    pub comparison: Option<Comparison>,
    /// The first error of the submitted bytes themselves.
    pub fault: Option<Code>,
    pub findings: Vec<Finding>,
    /// It has no error, but its bytes cannot be vouched for. A retry carries those that the Secret holds now.
    pub must_be_repeated: bool,
}

/// With the index this takes at most two rounds of reads: one that may forward, and one that may refuse.
pub async fn inspect(
    request: &VmRequest,
    locator: &Locator,
    lookups: &Lookups,
    made: Timestamp,
) -> Result<Inspection, ApiError> {
    if request.is_openshift {
        return Box::pin(inspect_for_openshift(request, locator, lookups, made)).await;
    }
    let cached = Freshness::cached();
    let known = lookups.index.of_vm(request);
    let candidates = if known.is_empty() { locator.search(request, cached).await? } else { known.clone() };
    if let Some(inspection) = pass_if_sound(request, &candidates, lookups, cached).await? {
        return Ok(inspection);
    }
    let live = cached.live();
    let read_all = async |all: &[Links]| {
        let read = try_join_all(all.iter().map(|links| read_live(links, lookups, live))).await?;
        Ok::<_, ApiError>(
            read.into_iter().flatten().filter(|(objects, _)| is_for(request, objects)).collect::<Vec<_>>(),
        )
    };
    let mut candidates = read_all(&known).await?;
    // Bytes that a known Secret begins with are no other machine's, so no list is needed to refuse a cut.
    let is_its_start = |(_, secret): &(Objects, Option<Secret>)| {
        let stored = secret.as_ref().and_then(|secret| secret.value.payload());
        stored.is_some_and(|stored| stored.expose().starts_with(request.payload().expose()))
    };
    if candidates.is_empty()
        || !(candidates.iter().any(is_its_start) || locator.has_no_others(request, &known, live).await?)
    {
        candidates = read_all(&locator.search(request, live).await?).await?;
    }
    against_best(request, candidates, lookups, made).await
}

/// Its machines are few, and have their VM's name. So one list finds them, and one round of reads decides.
async fn inspect_for_openshift(
    request: &VmRequest,
    locator: &Locator,
    lookups: &Lookups,
    made: Timestamp,
) -> Result<Inspection, ApiError> {
    let named = locator.openshift_machines(request).await?;
    // A Machine need not name any data.
    if named.first().is_some_and(|links| links.secret.is_none()) && request.payload().expose().is_empty() {
        return Ok(Inspection::default());
    }
    let read = try_join_all(named.iter().map(|links| read_live(links, lookups, Freshness::cached().live()))).await?;
    against_best(request, read.into_iter().flatten().collect(), lookups, made).await
}

async fn against_best(
    request: &VmRequest,
    mut candidates: Vec<(Objects, Option<Secret>)>,
    lookups: &Lookups,
    made: Timestamp,
) -> Result<Inspection, ApiError> {
    // Two long Windows names can shorten to one. The bytes tell them apart, or else which still lacks a VM.
    let rank = |(objects, secret): &(Objects, Option<Secret>)| {
        let facts = objects.facts(secret.as_ref());
        (facts.data() == Some(&request.custom_data), !facts.has_used_its_payload())
    };
    let best = candidates.iter().map(rank).max();
    candidates.retain(|candidate| Some(rank(candidate)) == best);
    Ok(match candidates.as_slice() {
        // It may be in another namespace, with a waiver that we cannot see.
        [] if !lookups.api.scope().is_everything() => Inspection::default(),
        [] => {
            let waivers = Waivers::default().lowering(lookups.warn_only);
            alone(request, lookups.verdicts(), "no machine has this name", waivers).await
        }
        [(objects, secret)] => against_secret(request, objects, secret.as_ref(), lookups, made).await?,
        several => {
            let ignored =
                several.iter().map(|(objects, secret)| Waivers::for_report(&objects.facts(secret.as_ref())).ignored);
            let waivers = Waivers {
                ignored: ignored.reduce(|all, one| all.union(one)).unwrap_or_default(),
                lowered: lookups.warn_only,
                ..Waivers::default()
            };
            alone(request, lookups.verdicts(), "several machines have this name", waivers).await
        }
    })
}

/// What may lag is enough to forward the very bytes of one machine's sound Secret.
async fn pass_if_sound(
    request: &VmRequest,
    candidates: &[Links],
    lookups: &Lookups,
    cached: Freshness,
) -> Result<Option<Inspection>, ApiError> {
    let Some(payload) = request.custom_data.payload().filter(|payload| !payload.expose().is_empty()) else {
        return Ok(None);
    };
    let read = async |links: &Links| {
        let secret = lookups.secret(&links.namespace, links.secret.as_deref(), cached);
        tokio::try_join!(secret, lookups.linked_config(links, cached))
    };
    let read = try_join_all(candidates.iter().map(read)).await?;
    let mut holders = candidates.iter().zip(read).filter_map(|(links, (secret, config))| {
        Some((links, secret.filter(|secret| secret.value.payload() == Some(payload))?, config))
    });
    let (Some((links, secret, config)), None) = (holders.next(), holders.next()) else { return Ok(None) };
    let objects = Objects { config, guest: request.guest, version: links.version(), ..Objects::default() };
    let examination = lookups.examine(&objects.facts(Some(&secret)), Moment::Releasing).await;
    Ok((examination.faults.is_empty() && !examination.may_predate_config).then(|| Inspection {
        machine_ref: Some(links.into()),
        comparison: Some(Comparison::Same),
        findings: examination.findings,
        ..Inspection::default()
    }))
}

async fn read_live(
    links: &Links,
    lookups: &Lookups,
    live: Freshness,
) -> Result<Option<(Objects, Option<Secret>)>, ApiError> {
    // The record only ever excuses, so without it a difference could be refused wrongly.
    let objects = lookups.machine_with_objects(links, Also { record: true, cluster: false }, live);
    let (objects, mut secret) =
        tokio::try_join!(objects, lookups.secret(&links.namespace, links.secret.as_deref(), live))?;
    let Some(objects) = objects else { return Ok(None) };
    let named_now = objects.machine.as_ref().and_then(|machine| machine.expected_secret());
    if named_now.as_deref() != links.secret.as_deref() {
        secret = lookups.secret(&links.namespace, named_now.as_deref(), live).await?;
    }
    Ok(Some((objects, secret)))
}

/// The machine may have been replaced by another of its name since the index saw it.
fn is_for(request: &VmRequest, objects: &Objects) -> bool {
    objects.infra.as_ref().is_some_and(|infra| super::locate::makes(infra, request))
}

async fn against_secret(
    request: &VmRequest,
    objects: &Objects,
    secret: Option<&Secret>,
    lookups: &Lookups,
    made: Timestamp,
) -> Result<Inspection, ApiError> {
    let facts = Facts { assumed_guest: request.guest, ..objects.facts(secret) };
    let mut comparison = submission::compare(request, &facts, made);
    let examination = match comparison {
        Some(Comparison::Same) => lookups.examine_to_refuse(&facts, Moment::Releasing).await?,
        Some(Comparison::Earlier | Comparison::Unknown) | None => as_sent(request, &facts, lookups).await?,
        Some(_) => Examination::default(),
    };
    if comparison == Some(Comparison::Other)
        && submission::was_just_rewritten(&facts, made)
        && as_sent(request, &facts, lookups).await?.faults.is_empty()
    {
        comparison = Some(Comparison::Outdated);
    }
    let fault = examination.first_fault();
    let mut findings = Vec::from_iter(comparison.and_then(|comparison| difference(request, &facts, comparison)));
    findings.extend(examination.findings);
    if facts.payload().is_none() {
        findings.push(not_compared(&format!("{} holds no payload", facts.holder())));
    }
    let waivers = Waivers::for_request(&facts, Request::Submit).lowering(lookups.warn_only);
    let findings = waivers.apply(findings);
    lookups.refusals().note(&facts, Some(request.payload().fingerprint()), false, &findings);
    Ok(Inspection {
        machine_ref: objects.machine.as_deref().map(MachineRef::from),
        machine: objects.machine.clone(),
        must_be_repeated: comparison == Some(Comparison::Outdated) && !waivers.covers(Code::SubmittedDiffers),
        comparison,
        fault,
        findings,
    })
}

pub fn difference(request: &VmRequest, facts: &Facts, comparison: Comparison) -> Option<Finding> {
    let held = facts.payload().map(|payload| payload.fingerprint());
    let finding = submission::finding(comparison, request.payload().fingerprint(), &facts.holder(), held);
    finding.map(|finding| finding.about(submission::subject(request)))
}

/// The request's own bytes as this machine's, where they are not what its Secret holds now.
async fn as_sent(request: &VmRequest, facts: &Facts<'_>, lookups: &Lookups) -> Result<Examination, ApiError> {
    let examination = by_itself(request, facts, lookups.verdicts()).await;
    if !examination.has_guest_fault() {
        return Ok(examination);
    }
    Ok(match lookups.find_twin(facts, &request.payload()).await? {
        Some(twin) => by_itself(request, &Facts { joined: &[twin], ..*facts }, lookups.verdicts()).await,
        None => examination,
    })
}

fn examine(request: &VmRequest, facts: &Facts, judgement: &Judgement) -> Examination {
    let subject = || format!("The customData for {}", request.resource);
    submission::examine_unreadable(request)
        .unwrap_or_else(|| examine_bytes(facts, &request.payload(), &subject, judgement, Moment::Releasing))
}

pub async fn by_itself(request: &VmRequest, facts: &Facts<'_>, verdicts: &Verdicts) -> Examination {
    let payload = request.payload();
    examine(request, facts, &*verdicts.judge(&payload, facts.input(&payload)).await)
}

fn not_compared(why: &str) -> Finding {
    Finding::warning(
        Code::NotChecked,
        "alone",
        format!("was judged alone and not compared with its Secret, because {why}"),
    )
    .with_remedy("Run `bootcheck audit`.")
}

/// For a request that no one machine stands behind.
pub async fn alone(request: &VmRequest, verdicts: &Verdicts, why: &str, waivers: Waivers) -> Inspection {
    let examination = by_itself(request, &Facts { assumed_guest: request.guest, ..Facts::default() }, verdicts).await;
    let mut findings = waivers.apply(examination.findings);
    findings.push(not_compared(why));
    Inspection { findings, ..Inspection::default() }
}
