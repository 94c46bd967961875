//! The choices that leave a gap and are no fault. They do not change the exit status.

use std::collections::BTreeSet;

use super::check::Check;
use super::fix::{Fix, Identity};
use super::installation::{Installation, RECORDS, container_of, flag, is_rolling_out};
use crate::cluster::api::{ApiError, Query};
use crate::cluster::objects;
use crate::finding::Verdict::{Pass, Unknown, Warn};
use crate::lenient::{items, text};
use crate::model::kind;
use crate::text::listed;

const OPERATOR: &str = "/apis/monitoring.coreos.com/v1";

pub async fn check(installation: &Installation<'_>) -> Vec<Check> {
    let outcomes = [
        ("refusals", refusals(installation)),
        ("guest-rules", guest_rules(installation)),
        ("records", records(installation).await),
        ("identity", identity(installation).await),
        ("alerts", alerts(installation).await),
    ];
    let check = |(name, outcome): (_, Result<Setting, _>)| match outcome {
        Ok(Setting::On(limits)) => Check::new(name, Ok((Pass, limits))),
        Ok(Setting::Off(why, fix)) => Check::new(name, Ok((Warn, why))).fixed_by(fix),
        Ok(Setting::Unseen(why)) => Check::new(name, Ok((Unknown, why.to_owned()))),
        Err(error) => Check::new(name, Err(error)),
    };
    outcomes.map(check).into()
}

/// Each has what more there is to say, which may be nothing.
enum Setting {
    On(String),
    Off(String, Option<Fix>),
    Unseen(&'static str),
}

impl Setting {
    fn until_set(values: &str) -> Self {
        Self::Off(String::new(), Some(Fix::Set(values.to_owned())))
    }
}

fn refusals(installation: &Installation<'_>) -> Result<Setting, ApiError> {
    let deployment = installation.webhook()?.unwrap_or_default();
    let setting = |name| flag(container_of(&deployment), name);
    if setting("--mode") == Some("warn") {
        return Ok(Setting::until_set("mode=enforce"));
    }
    let lowered: Vec<_> = setting("--warn-only")
        .unwrap_or_default()
        .split(',')
        .collect();
    if lowered.contains(&"empty") || lowered.contains(&"truncated") {
        let why = "Take empty and truncated out of warnOnly.";
        return Ok(Setting::Off(why.to_owned(), None));
    }
    if is_rolling_out(&deployment) {
        return Ok(Setting::Unseen(
            "Replicas with earlier settings still answer.",
        ));
    }
    let limits = [
        ("--namespaces", "Only in"),
        ("--exclude-namespaces", "Not in"),
        ("--warn-only", "These are only warnings:"),
    ];
    let limits: Vec<_> = limits
        .into_iter()
        .filter_map(|(name, words)| Some(format!("{words} {}.", setting(name)?.replace(',', ", "))))
        .collect();
    Ok(Setting::On(limits.join(" ")))
}

fn guest_rules(installation: &Installation<'_>) -> Result<Setting, ApiError> {
    let deployment = installation.webhook()?.unwrap_or_default();
    let only_warns = |name| flag(container_of(&deployment), name) == Some("warn");
    Ok(match (only_warns("--guest-rules"), only_warns("--mode")) {
        (true, true) => Setting::until_set("mode=enforce,guestRules=enforce"),
        (true, false) => Setting::until_set("guestRules=enforce"),
        (false, _) => Setting::On(String::new()),
    })
}

async fn records(installation: &Installation<'_>) -> Result<Setting, ApiError> {
    Ok(match installation.get(RECORDS).await? {
        Some(_) => Setting::On(String::new()),
        None => Setting::Off("The CRDs are missing.".to_owned(), Some(Fix::Reapply)),
    })
}

async fn identity(installation: &Installation<'_>) -> Result<Setting, ApiError> {
    let monitor = installation.monitor()?.unwrap_or_default();
    if items(&container_of(&monitor)["args"]).any(|arg| arg == "--azure") {
        return Ok(Setting::On("Its access was not tried.".to_owned()));
    }
    let provider = installation
        .get("/.well-known/openid-configuration")
        .await?
        .unwrap_or_default();
    let issuer = text(&provider["issuer"]).to_owned();
    if !may_be_public(&issuer) {
        let why = "Azure cannot trust this cluster's tokens until its service account issuer is a public URL.";
        return Ok(Setting::Off(why.to_owned(), None));
    }
    let mut places = BTreeSet::new();
    let clusters = installation
        .api
        .list(kind::AZURE_CLUSTER, Query::default(), |object| {
            let cluster = objects::azure_cluster(&object);
            places.extend(cluster.and_then(|it| it.subscription.zip(it.location)));
        });
    clusters.await?;
    let subscriptions: BTreeSet<_> = places.iter().map(|(id, _)| id.clone()).collect();
    let subscriptions = Vec::from_iter(subscriptions);
    let why = match &subscriptions[..] {
        [] => "No AzureCluster names a subscription and a location, so fill those in.".to_owned(),
        [_] => String::new(),
        [_, others @ ..] => format!(
            "After this, give the identity a role in {} too.",
            listed(others)
        ),
    };
    let placeholders = ("SUBSCRIPTION".to_owned(), "LOCATION".to_owned());
    let (subscription, location) = places.pop_first().unwrap_or(placeholders);
    let fix = Fix::Identity(Identity {
        issuer,
        subscription,
        location,
    });
    Ok(Setting::Off(why, Some(fix)))
}

/// kubeadm's default is `https://kubernetes.default.svc.cluster.local`.
fn may_be_public(issuer: &str) -> bool {
    issuer.starts_with("https://") && !issuer.starts_with("https://kubernetes.default")
}

async fn alerts(installation: &Installation<'_>) -> Result<Setting, ApiError> {
    if installation.get(OPERATOR).await?.is_none() {
        return Ok(Setting::Unseen(
            "The cluster has no Prometheus Operator. Load the chart's files/alerts.yaml into your own Prometheus.",
        ));
    }
    for resource in ["prometheusrules", "podmonitors"] {
        let path = format!(
            "{OPERATOR}/namespaces/{}/{resource}/{}",
            installation.namespace, installation.release
        );
        if installation.get(&path).await?.is_none() {
            return Ok(Setting::until_set(
                "monitoring.alerts=true,monitoring.podMonitor=true",
            ));
        }
    }
    let limit = "Your Prometheus must select them; see monitoring.labels.";
    Ok(Setting::On(limit.to_owned()))
}
