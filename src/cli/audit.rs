//! `bootcheck audit`: every machine of a namespace or a cluster, hop by hop. It changes nothing.

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context as _;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;

use super::report::{self, Columns, Format};
use super::{LiveArgs, RuleArgs, assess_surveyed, note};
use crate::analysis::tokens::{self, NeededToken};
use crate::analysis::{Assessment, Context, Siblings, Waivers, predict};
use crate::azure::cloud::Cloud;
use crate::azure::credential::Method;
use crate::azure::inventory;
use crate::azure::resource_manager::ResourceManager;
use crate::cluster::api::Api;
use crate::cluster::{survey, workload};
use crate::finding::Finding;
use crate::model::{Facts, Identity, Machine, Origin, kind};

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
    rules: RuleArgs,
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
    let arm = match args.azure_auth {
        Some(method) if args.azure => Some(
            ResourceManager::new(method, args.azure_cloud, args.live.request_timeout)
                .context("cannot set up the Azure credential")?,
        ),
        _ => None,
    };
    let (api, progress) = (args.live.api().await?, progress()?);
    let namespace = (!args.all_namespaces).then(|| args.live.namespace.as_deref().unwrap_or(api.default_namespace()));
    let assessments = audit(&args, &api, namespace, arm.as_ref(), &progress).await;
    progress.finish_and_clear();
    let assessments = assessments?;
    if assessments.is_empty() {
        let place =
            namespace.map_or("any namespace".to_owned(), |namespace| format!("namespace {namespace}; -A looks in all"));
        let cluster = args.cluster.as_ref().map(|cluster| format!(" of cluster {cluster}")).unwrap_or_default();
        note(&format!("No Azure machines{cluster} were found in {place}."));
    }
    let status = report::print(&assessments, format, Columns::All)?;
    if args.publish {
        let published = report::publish(&api, namespace, args.cluster.as_deref(), &assessments).await;
        published.context("cannot publish the report")?;
    }
    Ok(args.rules.exit_status(status, &assessments))
}

async fn audit(
    args: &AuditArgs,
    api: &Api,
    namespace: Option<&str>,
    arm: Option<&ResourceManager>,
    progress: &ProgressBar,
) -> anyhow::Result<Vec<Assessment>> {
    let survey = survey::survey(api, namespace, args.cluster.as_deref(), progress).await?;
    let fleet = &survey.fleet;
    let machines: Vec<&Machine> = fleet.machines.iter().map(|(_, machine)| machine).collect();
    let mut in_azure = HashMap::new();
    if let Some(arm) = arm {
        progress.set_message("reading Azure");
        in_azure = inventory::look_up(arm, fleet, args.azure_subscription.as_deref()).await;
    }

    let clock = Some(args.live.clock_at(Timestamp::now()));
    let (mut assessments, mut needed_tokens) = (vec![Assessment::default(); machines.len()], Vec::new());
    // Each Secret is judged as it arrives and then dropped, so that memory does not grow with payloads.
    survey::secrets(api, namespace, &machines, progress, |index, source| {
        let facts = Facts {
            source,
            assumed_version: args.rules.kubernetes_version,
            ..fleet.facts(Origin::default(), machines[index])
        };
        let context =
            Context { clock, in_azure: in_azure.get(&index), warn_only: args.rules.warn_only, ..Context::default() };
        assessments[index] = assess_surveyed(&survey, &facts, machines[index], context);
        if args.tokens {
            needed_tokens.extend(tokens::needed(&facts, &mut assessments[index]).into_iter().map(|it| (index, it)));
        }
    })
    .await;

    progress.set_message("looking up join tokens");
    for (index, finding) in look_up_tokens(api, &machines, needed_tokens, args.live.request_timeout).await {
        assessments[index].add(finding);
    }
    let siblings = Siblings::of(fleet, |index| assessments[index].chain.stored()?.seen.bytes);
    for (machine, assessment) in machines.iter().zip(&mut assessments) {
        siblings.compare(&fleet.facts(Origin::default(), machine), assessment);
    }
    progress.set_message("judging templates");
    let listed = survey::templates(api, namespace, args.cluster.as_deref(), |template, uses| {
        let predictions = predict(&template, &args.rules.asked(uses)).into_iter();
        assessments.push(args.rules.assess_template(&template, predictions.map(|it| it.finding).collect()));
    });
    match listed.await {
        // A role of an earlier release does not allow it, and its audit must still pass.
        Err(error) if error.is(http::StatusCode::FORBIDDEN) && args.rules.kubernetes_version.is_none() => {
            progress.suspend(|| note(&format!("Templates were not judged: {error}")));
        }
        Err(error) => {
            let subject = Identity::named(kind::KUBEADM_TEMPLATE.name, "*");
            let subject = Identity { namespace: namespace.unwrap_or_default().to_owned(), ..subject };
            assessments.push(Assessment::new(subject, Waivers::default(), vec![Finding::not_read("Templates", error)]));
        }
        Ok(()) => {}
    }
    assessments.extend(survey.unlisted.iter().map(|(kind, error)| {
        let subject =
            Identity { namespace: namespace.unwrap_or_default().to_owned(), ..Identity::named(kind.name, "*") };
        let finding = Finding::not_read(format!("{}s of {}", kind.name, kind.group), error);
        Assessment::new(subject, Waivers::default(), vec![finding])
    }));
    Ok(assessments)
}

/// Tokens and findings each come with the index of their machine.
async fn look_up_tokens(
    api: &Api,
    machines: &[&Machine],
    tokens: Vec<(usize, NeededToken)>,
    timeout: Duration,
) -> Vec<(usize, Finding)> {
    let mut clusters: HashMap<_, Vec<_>> = HashMap::new();
    for (index, token) in tokens {
        let Machine { id, cluster, .. } = machines[index];
        clusters
            .entry((id.namespace.as_str(), cluster.as_deref().unwrap_or_default()))
            .or_default()
            .push((index, token));
    }
    let of_cluster = async |((namespace, cluster), tokens): ((&str, &str), Vec<(usize, NeededToken)>)| {
        let mut workload =
            workload::connect(api, namespace, cluster, timeout).await.map_err(|error| format!("{error:#}"));
        let mut findings = Vec::new();
        for (index, token) in tokens {
            let state = match &workload {
                Ok(api) => workload::join_token(api, &token.id).await.map_err(|error| error.to_string()),
                Err(cause) => Err(cause.clone()),
            };
            match state {
                Ok(state) => {
                    findings.extend(
                        tokens::finding(&token, machines[index], &state, Timestamp::now()).map(|it| (index, it)),
                    );
                }
                Err(cause) => {
                    findings.push((
                        index,
                        Finding::not_read(format!("Join token {} in cluster {cluster}", token.id), &cause),
                    ));
                    // The next lookup would fail alike, and perhaps as slowly.
                    workload = Err(cause);
                }
            }
        }
        stream::iter(findings)
    };
    stream::iter(clusters).map(of_cluster).buffer_unordered(survey::CONCURRENCY).flatten().collect().await
}

/// Drawn on stderr, and only when that is a terminal.
fn progress() -> anyhow::Result<ProgressBar> {
    let progress = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{spinner} {msg} ({human_pos} objects read)")?);
    progress.enable_steady_tick(Duration::from_millis(120));
    Ok(progress)
}
