//! Judges one request to create a VM or a scale set.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::azure::request::VmRequest;
use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::{Data, Machine, Secret, kind};
use bootcheck::custody::{Comparison, compare_submission};
use bootcheck::examine::{Afresh, Case, Exemption, Judge, Vantage};
use bootcheck::finding::{Code, Finding};
use bootcheck::payload::Payload;

use super::locate::Locator;
use crate::lookup::{Freshness, Surroundings};

pub struct Inspection {
    pub machine: Option<Arc<Machine>>,
    pub findings: Vec<Finding>,
}

/// `locator` is `None` when there is no API server to ask.
pub async fn inspect(request: &VmRequest, locator: Option<&Locator>, deadline: Duration) -> Inspection {
    let Some(locator) = locator else { return alone(request, "the gate has no access to an API server") };
    let against_secret = async {
        let cached = Freshness::cached();
        match attempt(request, locator, cached, false).await? {
            Ok(inspection) if inspection.findings.iter().all(|finding| finding.code == Code::NearLimit) => {
                Ok(Ok(inspection))
            }
            // The cache may admit, but anything else rests on live reads and on the record.
            _ => attempt(request, locator, cached.live(), true).await,
        }
    };
    match tokio::time::timeout(deadline, against_secret).await.unwrap_or(Err(ApiError::TimedOut)) {
        Ok(Ok(inspection)) => inspection,
        Ok(Err(why)) => alone(request, why),
        Err(error) => alone(request, &error.to_string()),
    }
}

/// The inner error says why no one machine could be found.
async fn attempt(
    request: &VmRequest,
    locator: &Locator,
    freshness: Freshness,
    reads_record: bool,
) -> Result<Result<Inspection, &'static str>, ApiError> {
    let lookups = &locator.lookups;
    let mut candidates: Vec<(Surroundings, Option<Secret>)> = Vec::new();
    for machine in locator.candidates(request, freshness).await? {
        let name = machine.expected_secret().unwrap_or_default();
        let secret = lookups.read_as_fresh((kind::SECRET, &machine.id.namespace, &name), freshness, |object| {
            Some(Secret::parse(object))
        });
        candidates.push(tokio::try_join!(lookups.surround(Arc::clone(&machine), freshness), secret)?);
    }
    // Two long Windows names can shorten to one. The bytes tell them apart, or else which still lacks a VM.
    let rank = |(around, secret): &(Surroundings, Option<Secret>)| {
        let case = around.case(secret.as_ref(), None);
        (case.data() == Some(&request.custom_data), !case.has_used_its_payload())
    };
    let best = candidates.iter().map(rank).max();
    candidates.retain(|candidate| Some(rank(candidate)) == best);
    let (around, secret) = match candidates.as_slice() {
        [] => return Ok(Err("no machine has this name")),
        [only] => only,
        _ => return Ok(Err("several machines have this name")),
    };
    let record = match around.machine.as_ref().filter(|_| reads_record) {
        // The record only ever excuses, so without it a difference could be refused wrongly.
        Some(machine) => lookups.record(machine).await?,
        None => None,
    };
    let case = Case { assumed_guest: request.guest, ..around.case(secret.as_ref(), record.as_ref()) };
    let mut findings = against_secret(request, &case, lookups.judge());
    case.ignore().apply(&mut findings);
    Exemption::of(&case).inspect(|exemption| exemption.apply(&mut findings));
    Ok(Ok(Inspection { machine: around.machine.clone(), findings }))
}

fn subject(request: &VmRequest) -> String {
    format!("The request for {}", request.resource)
}

fn against_secret(request: &VmRequest, case: &Case, judge: &dyn Judge) -> Vec<Finding> {
    let Some(stored) = case.payload() else {
        let mut findings = by_itself(request, case, judge);
        findings.push(not_compared(&format!("{} holds no payload", case.holder())));
        return findings;
    };
    let submitted = match (&request.custom_data, &request.readable_start) {
        (Data::Bytes(payload), _) => payload.clone(),
        (Data::Missing, _) => Payload::new(""),
        (Data::NotBase64, Some(start)) if stored.continues(start.fingerprint()) => start.clone(),
        (Data::NotBase64, _) => return by_itself(request, case, judge),
    };
    let status = case.record.map(|record| &record.status);
    match compare_submission((&subject(request), &submitted), (&case.holder(), stored), status, jiff::Timestamp::now())
    {
        Comparison::Same => case.examine(Vantage::Release, judge).findings,
        Comparison::Superseded(warning) => [warning].into_iter().chain(by_itself(request, case, judge)).collect(),
        Comparison::Lost(error) => vec![error],
    }
}

fn by_itself(request: &VmRequest, case: &Case, judge: &dyn Judge) -> Vec<Finding> {
    let finding = match &request.custom_data {
        Data::Bytes(payload) if payload.fingerprint().bytes > 0 => {
            return case
                .examine_bytes(payload, &|| format!("The customData for {}", request.resource), Vantage::Release, judge)
                .findings;
        }
        Data::Bytes(_) => Finding::error(Code::SubmittedEmpty, "has empty customData")
            .with_remedy("Check that the machine's bootstrap Secret is not empty."),
        // CAPZ always sends the field, so this may be someone's update of an existing VM.
        Data::Missing => Finding::warning(Code::SubmittedEmpty, "has no customData"),
        Data::NotBase64 => Finding::error(Code::EncodingInvalid, "has customData that is not base64"),
    };
    vec![finding.about(&subject(request))]
}

fn not_compared(why: &str) -> Finding {
    Finding::warning(
        Code::NotChecked,
        format!("The payload was judged alone and not compared with its Secret, because {why}."),
    )
    .with_remedy("Run `bootcheck audit`.")
}

fn alone(request: &VmRequest, why: &str) -> Inspection {
    let mut findings = by_itself(request, &Case { assumed_guest: request.guest, ..Case::default() }, &Afresh);
    let note = not_compared(why);
    for error in findings.iter_mut().filter(|finding| finding.is_error()) {
        error.message = format!("{} {}", error.message, note.message);
    }
    findings.push(note);
    Inspection { machine: None, findings }
}
