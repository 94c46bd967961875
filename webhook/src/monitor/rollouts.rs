//! Judges all rollouts now and then, and tells each of an error that its next machine will meet.

use std::sync::Arc;
use std::time::Duration;

use bootcheck::azure::catalogue::Catalogue;
use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::events::Warning;
use bootcheck::cluster::rollouts;
use bootcheck::diagnose::Assessment;
use bootcheck::finding::NOT_CHECKED;
use bootcheck::preflight::Preflight;
use jiff::SignedDuration;
use tokio::time::Instant;

use super::leader::{Monitor, TIMEOUT};

const REASON: &str = "RolloutAtRisk";
const PAUSE: Duration = Duration::from_mins(5);
/// Sizes and images seldom change.
const KEEP_CATALOGUE: Duration = Duration::from_hours(6);
/// The API server drops an event after an hour.
const RENEW_EVENT_AFTER: SignedDuration = SignedDuration::from_mins(45);

pub async fn keep_judging(monitor: Arc<Monitor>) {
    loop {
        let mut catalogue = Catalogue::default();
        let began = Instant::now();
        while began.elapsed() < KEEP_CATALOGUE {
            catalogue.forget_what_changes();
            if let Err(error) = judge_all(&monitor, &mut catalogue).await {
                tracing::warn!(%error, "cannot judge the rollouts");
            }
            tokio::time::sleep(PAUSE).await;
        }
    }
}

async fn judge_all(monitor: &Monitor, catalogue: &mut Catalogue) -> Result<(), ApiError> {
    let api = &monitor.lookups.api;
    let survey = rollouts::survey(api, None, None).await?;
    for (what, error) in &survey.errors {
        tracing::warn!(what, %error, "cannot read all that is around the rollouts");
    }
    let preflight = Preflight {
        api,
        azure: monitor.azure.as_ref(),
        subscription: monitor.args.azure.azure_subscription.as_deref(),
        workload_timeout: monitor.args.tokens.then_some(TIMEOUT),
        assumed_version: None,
        warn_only: &monitor.args.warn_only,
    };
    for assessment in preflight.assess(&survey, catalogue).await {
        let rollout = &assessment.subject;
        if let Some(gap) = assessment
            .findings()
            .iter()
            .find(|finding| finding.code() == NOT_CHECKED)
        {
            tracing::warn!(%rollout, reason = gap.message(), "cannot judge all of a rollout");
        }
        if let Some(event) = event_for(&assessment)
            && let Err(error) = event.write_unless_within(api, RENEW_EVENT_AFTER).await
        {
            tracing::warn!(%rollout, %error, "cannot tell a rollout of its error");
        }
    }
    Ok(())
}

fn event_for(assessment: &Assessment) -> Option<Warning> {
    let errors = assessment
        .findings()
        .iter()
        .filter(|finding| finding.is_error());
    let reasons: Vec<_> = errors.map(ToString::to_string).collect();
    let rollout = &assessment.subject;
    let sameness = format!("{REASON} {}", rollout.uid);
    (!reasons.is_empty())
        .then(|| Warning::new(rollout.clone(), REASON, &sameness, &reasons.join(" ")))
}
