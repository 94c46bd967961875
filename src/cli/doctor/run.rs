//! The command, from its flags to its report.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use serde_json::json;

use super::check::Check;
use super::installation::Installation;
use super::{gates, parts};
use crate::cli::report::{Format, exit_status, write_json};
use crate::cluster::api::Api;
use crate::cluster::connect::ClusterArgs;
use crate::finding::Verdict;
use crate::text::escaped;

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
    let checks = match found.context("cannot look for the installation")? {
        Some(installation) => [
            parts::check(&installation).await,
            gates::check(&installation).await,
        ]
        .into_iter()
        .flatten()
        .collect(),
        None => {
            let message = "The cluster has no webhook rules of bootcheck's, so nothing is checked. Install the chart.";
            vec![Check::new(
                "webhook",
                Ok((Verdict::Fail, message.to_owned())),
            )]
        }
    };
    let mut out = std::io::stdout();
    let write_line = |it: &Check| {
        writeln!(
            out,
            "{:<8} {:<12} {}",
            it.verdict.as_str(),
            it.name,
            escaped(&it.message)
        )
    };
    // A closed pipe, as after `head`, does not change the exit status.
    drop(if format == Format::Json {
        write_json(
            &mut std::io::stdout(),
            &json!({"schemaVersion": 1, "checks": checks}),
        )
    } else {
        checks.iter().try_for_each(write_line)
    });
    Ok(exit_status(checks.iter().map(|check| check.verdict).min()))
}
