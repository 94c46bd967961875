//! The command, from its flags to its report.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use serde_json::{Value, json};

use super::check::Check;
use super::fix::{Fix, Release};
use super::installation::{Installation, webhook_without_rules};
use super::protection::{Protection, sum_up};
use super::{gates, parts, print, settings};
use crate::cli::report::{Format, exit_status, write_json};
use crate::cluster::api::Api;
use crate::cluster::connect::ClusterArgs;
use crate::finding::Verdict;
use crate::lenient::text;

#[derive(clap::Args)]
pub struct DoctorArgs {
    /// A namespace that bootcheck checks, in which to try a dry run [default: the first of those]
    #[arg(short, long, value_name = "NS")]
    namespace: Option<String>,
    /// The Helm release, if there are several
    #[arg(long, value_name = "NAME")]
    release: Option<String>,
    /// How long to wait for each answer
    #[arg(long, value_name = "DURATION", default_value = "40s", value_parser = crate::text::parse_duration)]
    request_timeout: Duration,
    #[command(flatten)]
    connection: ClusterArgs,
}

pub async fn run(args: DoctorArgs, format: Format) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(
        matches!(format, Format::Text | Format::Json),
        "doctor prints text or json"
    );
    let api = Api::new(args.connection.config().await?, 4, args.request_timeout)?;
    let found = Installation::find(&api, args.release.as_deref(), args.namespace).await;
    let (checks, protection) = match found.context("cannot look for the installation")? {
        Some(installation) => of_installation(&installation, &args.connection).await,
        None => {
            let name = args.release.as_deref();
            let webhook = webhook_without_rules(&api, name).await;
            let webhook = webhook.context("cannot look for the installation")?;
            of_no_rules(name, webhook, &args.connection)
        }
    };
    let mut out = std::io::stdout();
    // A closed pipe, as after `head`, does not change the exit status.
    drop(if format == Format::Json {
        let report = json!({"schemaVersion": 1, "checks": checks, "protection": protection});
        write_json(&mut out, &report)
    } else {
        print::write(&mut out, &checks, &protection)
    });
    Ok(exit_status(checks.iter().map(|check| check.verdict).min()))
}

async fn of_installation(
    installation: &Installation<'_>,
    connection: &ClusterArgs,
) -> (Vec<Check>, Vec<Protection>) {
    let mut checks = parts::check(installation).await;
    checks.extend(gates::check(installation, connection).await);
    let settings = settings::check(installation).await;
    let deployment = installation.webhook().ok().flatten().unwrap_or_default();
    let release = Release {
        name: &installation.release,
        namespace: &installation.namespace,
        metadata: &deployment["metadata"],
        connection,
    };
    let protection = sum_up(&checks, &settings, &release);
    (checks, protection)
}

/// `webhook` is the Deployment of a release whose rules were deleted.
fn of_no_rules(
    name: Option<&str>,
    webhook: Option<Value>,
    connection: &ClusterArgs,
) -> (Vec<Check>, Vec<Protection>) {
    let (remedy, fix, metadata) = match webhook {
        Some(webhook) => (
            "Apply the chart again.",
            Fix::Reapply,
            webhook["metadata"].clone(),
        ),
        None => {
            let metadata =
                json!({"name": name.unwrap_or("bootcheck"), "namespace": "bootcheck-system"});
            ("Install the chart.", Fix::Install, metadata)
        }
    };
    let message =
        format!("The cluster has no webhook rules of bootcheck's, so nothing is checked. {remedy}");
    let checks = vec![Check::new("webhook", Ok((Verdict::Fail, message))).fixed_by(fix)];
    let release = Release {
        name: text(&metadata["name"]),
        namespace: text(&metadata["namespace"]),
        metadata: &metadata,
        connection,
    };
    let protection = sum_up(&checks, &[], &release);
    (checks, protection)
}
