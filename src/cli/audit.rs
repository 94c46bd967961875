//! The flags of `bootcheck audit`.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};

use super::{LiveArgs, note};
use crate::audit::{Audit, publish};
use crate::azure::cloud::Cloud;
use crate::azure::credential::Method;
use crate::azure::resource_manager::ResourceManager;
use crate::report::{self, Format};

#[derive(clap::Args)]
pub struct AuditArgs {
    /// Audit every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Audit only this cluster's machines
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Look up join tokens in the workload clusters
    #[arg(long)]
    tokens: bool,
    /// Write an openreports.io Report in each namespace
    #[arg(long)]
    publish: bool,
    #[command(flatten)]
    live: LiveArgs,
    /// Read VMs and scale sets from Azure; needs the Reader role
    #[arg(long, requires = "azure_auth", help_heading = "Azure")]
    azure: bool,
    /// How to sign in
    #[arg(long, value_name = "METHOD", env = "BOOTCHECK_AZURE_AUTH", help_heading = "Azure")]
    azure_auth: Option<Method>,
    /// The cloud to read
    #[arg(long, value_name = "CLOUD", default_value = "public", ignore_case = true, help_heading = "Azure")]
    azure_cloud: Cloud,
    /// For machines whose objects do not name their subscription
    #[arg(long, value_name = "ID", env = "AZURE_SUBSCRIPTION_ID", help_heading = "Azure")]
    azure_subscription: Option<String>,
}

pub async fn run(args: AuditArgs, format: Format) -> anyhow::Result<ExitCode> {
    let timeout = args.live.request_timeout;
    let arm =
        args.azure_auth.filter(|_| args.azure).map(|method| ResourceManager::new(method, args.azure_cloud, timeout));
    let api = args.live.api().await?;
    let namespace = (!args.all_namespaces).then(|| args.live.namespace.as_deref().unwrap_or(api.default_namespace()));
    let audit = Audit {
        api: &api,
        namespace,
        cluster: args.cluster.as_deref(),
        stuck_after: args.live.stuck_after(),
        azure: arm
            .transpose()
            .context("cannot set up the Azure credential")?
            .map(|arm| (arm, args.azure_subscription.clone())),
        tokens: args.tokens.then_some(timeout),
        progress: progress()?,
    };
    let outcomes = audit.run().await;
    audit.progress.finish_and_clear();
    let outcomes = outcomes?;
    if outcomes.is_empty() {
        let place =
            namespace.map_or("any namespace".to_owned(), |namespace| format!("namespace {namespace}; -A looks in all"));
        let cluster = audit.cluster.map(|cluster| format!(" of cluster {cluster}")).unwrap_or_default();
        note(&format!("No Azure machines{cluster} were found in {place}."));
    }
    let status = report::print(&outcomes, format)?;
    if args.publish {
        publish(&api, namespace, audit.cluster, &outcomes).await.context("cannot publish the report")?;
    }
    Ok(status)
}

/// Drawn on stderr, and only when that is a terminal.
fn progress() -> anyhow::Result<ProgressBar> {
    let progress = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{spinner} {msg} ({human_pos} objects read)")?);
    progress.enable_steady_tick(Duration::from_millis(120));
    Ok(progress)
}
