//! The checks of the webhook, its certificate and roles, and the monitor.

use http::StatusCode;
use jiff::Timestamp;
use serde_json::json;

use super::check::{Check, Outcome};
use super::fix::Fix;
use super::installation::{Installation, RECORDS, container_of, flag, is_rolling_out};
use crate::cluster::api::ApiError;
use crate::finding::Verdict::{Fail, Pass, Warn};
use crate::lenient::{items, text};
use crate::text::{decode_base64, listed};

const WARN_DAYS: i64 = 14;
/// A leader renews its lease every few seconds. The margin allows for clock skew.
const LEASE_SECONDS: i64 = 120;
/// What every server needs.
pub const TO_REPORT: [&str; 4] = [
    "get secrets",
    "create events",
    "create bootstraprecords.bootcheck.dev",
    "update bootstraprecords.bootcheck.dev",
];
const TO_WATCH: [&str; 3] = [
    "watch machines.cluster.x-k8s.io",
    "watch azuremachines.infrastructure.cluster.x-k8s.io",
    "watch machines.machine.openshift.io",
];

pub async fn check(installation: &Installation<'_>) -> Vec<Check> {
    let is_monitor_off = matches!(installation.monitor(), Ok(None));
    let turn_on = is_monitor_off.then(|| Fix::Set("monitor.enabled=true".to_owned()));
    vec![
        Check::new("webhook", dry_run(installation).await),
        Check::new("path", secret_path(installation).await),
        Check::new("certificate", certificate(installation).await),
        Check::new("roles", roles(installation).await).fixed_by(Fix::Reapply),
        Check::new("mode", mode(installation)),
        Check::new("versions", versions(installation).await),
        Check::new("monitor", monitor(installation).await).fixed_by(turn_on),
    ]
}

async fn dry_run(
    Installation {
        api,
        checked_namespace: namespace,
        ..
    }: &Installation<'_>,
) -> Outcome {
    let name = "bootcheck-doctor";
    let owner = json!({"apiVersion": "bootstrap.cluster.x-k8s.io/v1beta2", "kind": "KubeadmConfig", "name": name, "uid": name});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "ownerReferences": [owner]}, "data": {"value": ""}});
    let answer = api
        .request(
            &format!("/api/v1/namespaces/{namespace}/secrets?dryRun=All"),
            Some(&secret),
        )
        .await;
    let (verdict, what) = match answer {
        Err(ApiError::Refused { message, .. })
            if message.contains("bootcheck.dev\" denied the request: [empty]") =>
        {
            (Pass, "was refused.")
        }
        Err(ApiError::Refused { status, .. }) if status == StatusCode::INTERNAL_SERVER_ERROR => (
            Fail,
            "failed, as all such writes do while no replica answers. Look at the pods and the certificate.",
        ),
        Err(error) => return Err(error),
        Ok((_, warnings)) if warnings.iter().any(|it| it.contains("[not-checked]")) => (
            Fail,
            "passed unchecked, because the webhook cannot read from the API server. Its log has the cause.",
        ),
        Ok((_, warnings)) if warnings.iter().any(|it| it.contains("[empty]")) => {
            (Pass, "drew a warning.")
        }
        Ok(_) => (
            Fail,
            "passed in silence, so no replica answers. Look at the pods, the next two checks and any network policy.",
        ),
    };
    Ok((
        verdict,
        format!("A dry run of an empty bootstrap Secret in {namespace} {what}"),
    ))
}

/// The path itself is never printed.
async fn secret_path(installation: &Installation<'_>) -> Outcome {
    let deployment = installation.webhook()?.unwrap_or_default();
    if flag(container_of(&deployment), "--secret-path-in").is_none() {
        return Ok((
            Warn,
            "The webhook answers anyone who can reach it. Upgrade the chart.".to_owned(),
        ));
    }
    let account = (
        installation.namespace.as_str(),
        text(&deployment["spec"]["template"]["spec"]["serviceAccountName"]),
    );
    let lacking = installation.lacking_for_own_rules(account).await?;
    if !lacking.is_empty() {
        let predicate = format!(
            "may not {}, so it turns the API server away",
            listed(&lacking)
        );
        return Ok((
            Fail,
            format!("The webhook {predicate}. Apply the chart's roles again."),
        ));
    }
    let injections = installation.injections().await?;
    let webhooks = installation.webhooks.iter().chain(&injections);
    let paths: Vec<_> = webhooks
        .map(|webhook| text(&webhook["clientConfig"]["service"]["path"]))
        .collect();
    Ok(if paths.contains(&"") {
        (
            Fail,
            "The rules have no secret path, so the API server is turned away. Look at the webhook's pods and log."
                .to_owned(),
        )
    } else if paths
        .iter()
        .any(|path| ["/validate", "/mutate"].contains(path))
    {
        (Warn, "The webhook answers anyone until its rollout is finished. Then it writes a secret path.".to_owned())
    } else {
        (
            Pass,
            "The webhook answers only at the secret path in its rules.".to_owned(),
        )
    })
}

async fn certificate(installation: &Installation<'_>) -> Outcome {
    if installation.rules["clientConfig"]["caBundle"].is_null() {
        return Ok((
            Fail,
            "The webhook rules have no caBundle. Check that cert-manager or OpenShift's service CA runs.".to_owned(),
        ));
    }
    let deployment = installation.webhook()?.unwrap_or_default();
    let volume =
        items(&deployment["spec"]["template"]["spec"]["volumes"]).find(|it| it["name"] == "tls");
    let name = volume.map_or("bootcheck-tls", |volume| {
        text(&volume["secret"]["secretName"])
    });
    let secret = installation
        .get(&format!(
            "/api/v1/namespaces/{}/secrets/{name}",
            installation.namespace
        ))
        .await?;
    let expiry = || {
        let (_, pem) = x509_parser::pem::parse_x509_pem(&decode_base64(
            text(&secret?["data"]["tls.crt"]).as_bytes(),
        )?)
        .ok()?;
        Timestamp::from_second(pem.parse_x509().ok()?.validity().not_after.timestamp()).ok()
    };
    Ok(
        match expiry().map(|expiry| (expiry, expiry.duration_since(Timestamp::now()))) {
            None => (
                Fail,
                format!("Secret {name} is missing, or holds no certificate. Check its issuer."),
            ),
            Some((expiry, left)) if left.is_negative() => {
                (Fail, format!("It expired at {expiry}. Check its issuer."))
            }
            Some((expiry, left)) if left.as_hours() < 24 * WARN_DAYS => {
                (Warn, format!("It expires at {expiry}. Check its issuer."))
            }
            Some((expiry, _)) => (Pass, format!("It is valid until {expiry}.")),
        },
    )
}

async fn roles(installation: &Installation<'_>) -> Outcome {
    let needed = [&TO_REPORT[..], &TO_WATCH].concat();
    let namespaces = &installation.named_namespaces;
    for deployment in installation.deployments() {
        let deployment = deployment?;
        let account = text(&deployment["spec"]["template"]["spec"]["serviceAccountName"]);
        for checked in namespaces {
            let lacking = installation
                .lacking((&installation.namespace, account), checked, &needed)
                .await?;
            if !lacking.is_empty() {
                let remedy = "Apply the chart's roles again, or take a namespace that is gone out of its values.";
                return Ok((
                    Fail,
                    format!(
                        "In {checked}, {account} may not {}. {remedy}",
                        listed(&lacking)
                    ),
                ));
            }
        }
    }
    Ok((
        Pass,
        format!("The servers may read and report in {}.", listed(namespaces)),
    ))
}

fn mode(installation: &Installation<'_>) -> Outcome {
    let Some(deployment) = installation.webhook()? else {
        return Ok((Fail, "The webhook's Deployment is missing.".to_owned()));
    };
    let setting = |name, default| flag(container_of(&deployment), name).unwrap_or(default);
    let mode = setting("--mode", "enforce");
    let guest_rules = setting("--guest-rules", "enforce");
    let lowered = setting("--warn-only", "none");
    let policy = text(&installation.rules["failurePolicy"]);
    let settings = format!(
        "mode is {mode}, guestRules {guest_rules}, warnOnly {lowered} and failurePolicy {policy}."
    );
    Ok(if mode == "warn" {
        (Warn, format!("Nothing is refused: {settings}"))
    } else if guest_rules == "warn" {
        (
            Warn,
            format!("A config that cannot make a node is let through: {settings}"),
        )
    } else {
        (Pass, format!("The {settings}"))
    })
}

async fn versions(installation: &Installation<'_>) -> Outcome {
    let mut images = Vec::new();
    let mut is_unsettled = false;
    for deployment in installation.deployments() {
        let deployment = deployment?;
        images.push(text(&container_of(&deployment)["image"]).to_owned());
        is_unsettled |= is_rolling_out(&deployment);
    }
    images.dedup();
    let server = installation.get("/version").await?.unwrap_or_default();
    let kubernetes = text(&server["gitVersion"]);
    let own = env!("CARGO_PKG_VERSION");
    let summary = format!(
        "The servers run {}, on Kubernetes {kubernetes}; this command is {own}.",
        listed(&images)
    );
    Ok(
        if text(&server["minor"])
            .trim_end_matches('+')
            .parse()
            .is_ok_and(|minor: u32| minor < 29)
        {
            (Fail, format!("{summary} The chart needs Kubernetes 1.29."))
        } else if installation.get(RECORDS).await?.is_none() {
            (
                Fail,
                format!("{summary} The BootstrapRecord CRD is missing; the chart installs it."),
            )
        } else if is_unsettled {
            (
                Warn,
                format!(
                    "{summary} Their rollout is unfinished, so an earlier image and mode still answer. Look at the pods."
                ),
            )
        } else {
            (if images.len() > 1 { Warn } else { Pass }, summary)
        },
    )
}

async fn monitor(installation: &Installation<'_>) -> Outcome {
    let Some(deployment) = installation.monitor()? else {
        return Ok((
            Warn,
            "It is off, so a machine that fails goes unreported.".to_owned(),
        ));
    };
    let container = container_of(&deployment);
    let name = flag(container, "--lease").unwrap_or("bootcheck-monitor");
    let path = format!(
        "/apis/coordination.k8s.io/v1/namespaces/{}/leases/{name}",
        installation.namespace
    );
    let lease = installation.get(&path).await?.unwrap_or_default();
    let renewed = text(&lease["spec"]["renewTime"])
        .parse()
        .ok()
        .filter(|_| lease["spec"]["holderIdentity"].is_string());
    Ok(
        if renewed
            .is_none_or(|time| Timestamp::now().duration_since(time).as_secs() > LEASE_SECONDS)
        {
            (
                Fail,
                "No replica holds its lease. Look at its pod and its log.".to_owned(),
            )
        } else if items(&container["args"]).any(|arg| arg == "--azure") {
            (Pass, "It is at work, and has an Azure identity.".to_owned())
        } else {
            (
                Pass,
                "It is at work. It has no Azure identity, so it reads no consoles.".to_owned(),
            )
        },
    )
}
