//! Judges one request to create a VM or a scale set.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::diagnose::submission;
use bootcheck::finding::{Finding, Rule};
use bootcheck::judge::{Examination, Occasion, Request, Waivers, examine_bytes};
use bootcheck::model::azure::VmRequest;
use bootcheck::model::record::Comparison;
use bootcheck::model::{Facts, Machine};
use bootcheck::rules::limits::not_checked::not_compared;
use bootcheck::rules::path::submitted_differs;
use futures_util::future::try_join_all;
use jiff::Timestamp;

use crate::index::View;
use crate::lookup::{Clue, Freshness, Links, Lookups, MAX_MACHINES, Objects, Verdicts, Wanted};
use crate::publish::MachineRef;

#[derive(Default)]
pub struct Inspection {
    pub machine_ref: Option<MachineRef>,
    /// Set whenever there is an error to tell it of.
    pub machine: Option<Arc<Machine>>,
    pub comparison: Option<Comparison>,
    /// The first error of the submitted bytes themselves.
    pub fault: Option<&'static Rule>,
    pub findings: Vec<Finding>,
    /// It has no error, but its bytes cannot be vouched for.
    /// A retry carries those that the Secret holds now.
    pub must_be_repeated: bool,
    /// The reads did not come in time, so the findings rest on what the watches last showed.
    pub was_interrupted: bool,
}

/// With the index this takes at most two rounds of reads:
/// one that may forward, and one that may refuse.
pub async fn inspect(
    request: &VmRequest,
    lookups: &Lookups,
    made: Timestamp,
) -> Result<Inspection, ApiError> {
    let clue = Clue::Vm(request);
    let cached = Freshness::cached();
    let known = lookups.indexed(clue, View::Current);
    // OpenShift's machines are few, so the live round alone serves them.
    if !request.is_openshift {
        let candidates = if known.is_empty() {
            lookups.search(clue, MAX_MACHINES, cached).await?
        } else {
            known.clone()
        };
        if let Some(inspection) = pass_if_sound(request, &candidates, lookups, cached).await? {
            return Ok(inspection);
        }
    }
    let candidates = lookups
        .find(clue, &known, Wanted::SECRET_AND_RECORD, cached.made_live())
        .await?;
    // An OpenShift Machine need not name any data.
    let names_no_data = candidates
        .first()
        .is_some_and(|objects| objects.facts().names_no_secret());
    if request.is_openshift && names_no_data && request.payload().expose().is_empty() {
        return Ok(Inspection::default());
    }
    against_best(request, candidates, lookups, made).await
}

async fn against_best(
    request: &VmRequest,
    mut candidates: Vec<Objects>,
    lookups: &Lookups,
    made: Timestamp,
) -> Result<Inspection, ApiError> {
    // Two long Windows names can shorten to the same VM name.
    // Pick the machine whose Secret has these bytes, or else the one with no VM yet.
    prefer(&mut candidates, |facts| {
        facts.data() == Some(&request.custom_data)
    });
    prefer(&mut candidates, |facts| !facts.has_used_its_payload());
    let mut waivers = Waivers::default().lowering(&lookups.warn_only);
    Ok(match candidates.as_slice() {
        // It may be in another namespace, with a waiver that we cannot see.
        [] if !lookups.api.scope().is_everything() => Inspection::default(),
        [] => {
            alone(
                request,
                lookups.verdicts(),
                "no machine has this name",
                waivers,
            )
            .await
        }
        [objects] => against_secret(request, objects, lookups, made).await?,
        several => {
            for objects in several {
                waivers.ignored = waivers
                    .ignored
                    .union(&Waivers::for_report(&objects.facts()).ignored);
            }
            alone(
                request,
                lookups.verdicts(),
                "several machines have this name",
                waivers,
            )
            .await
        }
    })
}

/// Keeps only the likelier candidates, if there are any.
fn prefer(candidates: &mut Vec<Objects>, is_likelier: impl Fn(&Facts) -> bool) {
    if candidates
        .iter()
        .any(|objects| is_likelier(&objects.facts()))
    {
        candidates.retain(|objects| is_likelier(&objects.facts()));
    }
}

/// Cached data is enough to forward a request,
/// if it has exactly the bytes of one machine's sound Secret.
async fn pass_if_sound(
    request: &VmRequest,
    candidates: &[Links],
    lookups: &Lookups,
    cached: Freshness,
) -> Result<Option<Inspection>, ApiError> {
    let Some(payload) = request
        .custom_data
        .payload()
        .filter(|payload| !payload.expose().is_empty())
    else {
        return Ok(None);
    };
    let read = async |links: &Links| {
        let secret = lookups.secret(&links.namespace, links.secret.as_deref(), cached);
        tokio::try_join!(secret, lookups.linked_config(links, cached))
    };
    let read = try_join_all(candidates.iter().map(read)).await?;
    let mut holders = candidates
        .iter()
        .zip(read)
        .filter_map(|(links, (secret, config))| {
            Some((
                links,
                secret.filter(|secret| secret.value.payload() == Some(payload))?,
                config,
            ))
        });
    let (Some((links, secret, config)), None) = (holders.next(), holders.next()) else {
        return Ok(None);
    };
    let objects = Objects {
        config,
        guest: request.guest,
        version: links.version(),
        ..Objects::default()
    };
    let examination = lookups
        .examine(&objects.facts_with(&secret), Occasion::BeforeVm)
        .await;
    Ok(
        (examination.faults.is_empty() && !examination.may_predate_config).then(|| Inspection {
            machine_ref: Some(links.into()),
            comparison: Some(Comparison::Same),
            findings: examination.findings,
            ..Inspection::default()
        }),
    )
}

async fn against_secret(
    request: &VmRequest,
    objects: &Objects,
    lookups: &Lookups,
    made: Timestamp,
) -> Result<Inspection, ApiError> {
    let facts = Facts {
        assumed_guest: request.guest,
        ..objects.facts()
    };
    let mut comparison = submission::compare(request, &facts, made);
    let examination = match comparison {
        Some(Comparison::Same) => {
            lookups
                .examine_to_refuse(&facts, Occasion::BeforeVm)
                .await?
        }
        Some(Comparison::Earlier | Comparison::Unknown) | None => {
            as_sent(request, &facts, lookups).await?
        }
        Some(_) => Examination::default(),
    };
    if comparison == Some(Comparison::Other)
        && submission::was_just_rewritten(&facts, made)
        && as_sent(request, &facts, lookups).await?.faults.is_empty()
    {
        comparison = Some(Comparison::Outdated);
    }
    let fault = examination.first_fault();
    let mut findings = comparison
        .map(|it| submission::difference(request, &facts, it))
        .unwrap_or_default();
    findings.extend(examination.findings);
    if facts.payload().is_none() {
        findings.push(not_compared(&format!(
            "{} holds no payload",
            facts.holder()
        )));
    }
    let waivers = Waivers::for_request(&facts, Request::Submit).lowering(&lookups.warn_only);
    let findings = waivers.apply(findings);
    lookups.refusals().note(
        &facts,
        Some(request.payload().fingerprint()),
        false,
        &findings,
    );
    Ok(Inspection {
        was_interrupted: false,
        machine_ref: objects.machine.as_deref().map(MachineRef::from),
        machine: objects.machine.clone(),
        must_be_repeated: comparison == Some(Comparison::Outdated)
            && !waivers.covers(submitted_differs::RULE),
        comparison,
        fault,
        findings,
    })
}

/// The request's own bytes as this machine's, where they are not what its Secret holds now.
async fn as_sent(
    request: &VmRequest,
    facts: &Facts<'_>,
    lookups: &Lookups,
) -> Result<Examination, ApiError> {
    let examination = by_itself(request, facts, lookups.verdicts()).await;
    if !examination.has_guest_fault() {
        return Ok(examination);
    }
    Ok(match lookups.find_twin(facts, &request.payload()).await? {
        Some(twin) => {
            by_itself(
                request,
                &Facts {
                    joined: &[twin],
                    ..*facts
                },
                lookups.verdicts(),
            )
            .await
        }
        None => examination,
    })
}

/// For the findings about a request's own bytes.
pub fn holder(request: &VmRequest) -> String {
    format!("the request for {}", request.resource)
}

pub async fn by_itself(request: &VmRequest, facts: &Facts<'_>, verdicts: &Verdicts) -> Examination {
    if let Some(examination) = submission::examine_unreadable(request) {
        return examination;
    }
    let payload = request.payload();
    let judgement = verdicts.judge(&payload, facts.input(&payload)).await;
    examine_bytes(facts, &payload, &judgement, Occasion::BeforeVm).held_by(|| holder(request))
}

/// For a request that no one machine stands behind.
pub async fn alone(
    request: &VmRequest,
    verdicts: &Verdicts,
    why: &str,
    waivers: Waivers,
) -> Inspection {
    let examination = by_itself(
        request,
        &Facts {
            assumed_guest: request.guest,
            ..Facts::default()
        },
        verdicts,
    )
    .await;
    let mut findings = waivers.apply(examination.findings);
    findings.push(not_compared(why));
    Inspection {
        findings,
        ..Inspection::default()
    }
}
