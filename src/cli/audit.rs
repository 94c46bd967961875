//! `bootcheck audit`: every machine of a namespace or a cluster, hop by hop. It changes nothing.

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context as _;
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;

use super::report::{self, Columns, Format};
use super::{LiveArgs, RuleArgs, assess_surveyed, note};
use crate::analysis::tokens;
use crate::analysis::{Assessment, Context, Rerun, Siblings, Waivers, predict};
use crate::azure::args::AzureArgs;
use crate::azure::inventory;
use crate::azure::resource_manager::ResourceManager;
use crate::cluster::api::Api;
use crate::cluster::scope::Scope;
use crate::cluster::{survey, workload};
use crate::finding::Finding;
use crate::model::{Facts, Identity, Joined, Machine, Origin, Source, kind};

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
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    azure: AzureArgs,
}

pub async fn run(args: AuditArgs, format: Format) -> anyhow::Result<ExitCode> {
    let arm = args.azure.connect(args.live.request_timeout)?;
    let is_for_many = args.all_namespaces || (!args.scope.namespaces.is_empty() && args.live.namespace.is_none());
    // One namespace that is asked for is audited, whatever the lists say.
    let scope = if is_for_many { args.scope.clone() } else { Scope::default() };
    let (api, progress) = (args.live.api().await?.within(scope), progress()?);
    let namespace = (!is_for_many).then(|| args.live.namespace.as_deref().unwrap_or(api.default_namespace()));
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
        in_azure = inventory::look_up(arm, fleet, args.azure.azure_subscription.as_deref()).await;
    }

    let connection = args.live.connection_flags();
    let rerun = Rerun { connection: &connection, ..Rerun::default() };
    let clock = Some(args.live.clock_at(Timestamp::now()));
    let (mut assessments, mut needed_tokens) = (vec![Assessment::default(); machines.len()], Vec::new());
    let facts_of = |index: usize| Facts {
        assumed_version: args.rules.kubernetes_version,
        ..fleet.facts(Origin::default(), machines[index])
    };
    let assess = |index: usize, facts: &Facts| {
        let warn_only = args.rules.warn_only;
        let context = Context { clock, in_azure: in_azure.get(&index), warn_only, rerun, ..Context::default() };
        let mut assessment = assess_surveyed(&survey, facts, machines[index], context);
        let tokens = if args.tokens { tokens::needed(facts, &mut assessment) } else { Vec::new() };
        (assessment, tokens.into_iter().map(move |token| (index, token)))
    };
    let (mut joined, mut undecided) = (Vec::new(), Vec::new());
    // Each Secret is judged as it arrives and then dropped, so that memory does not grow with payloads.
    survey::secrets(api, namespace, &machines, progress, |index, source| {
        let facts = Facts { source, ..facts_of(index) };
        let (assessment, tokens) = assess(index, &facts);
        let mut of_guest = assessment.findings().iter().filter(|finding| finding.is_about_guest()).peekable();
        if of_guest.peek().is_some() {
            joined.extend(Joined::of(&facts));
        }
        match facts.secret() {
            // A machine that comes later may have joined with the same payload.
            Some(secret) if of_guest.any(Finding::is_error) => undecided.push((index, secret.clone())),
            _ => {
                assessments[index] = assessment;
                needed_tokens.extend(tokens);
            }
        }
    })
    .await;
    let of_machines = joined.len();
    for (index, secret) in undecided {
        let facts = facts_of(index);
        joined.truncate(of_machines);
        joined.extend_from_slice(facts.joined);
        let (assessment, tokens) = assess(index, &Facts { source: Source::Secret(&secret), joined: &joined, ..facts });
        assessments[index] = assessment;
        needed_tokens.extend(tokens);
    }

    progress.set_message("looking up join tokens");
    for (index, finding) in workload::look_up_tokens(api, &machines, needed_tokens, args.live.request_timeout).await {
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
    if let Err(error) = listed.await {
        let subject = Identity::named(kind::KUBEADM_TEMPLATE.name, "*");
        let subject = Identity { namespace: namespace.unwrap_or_default().to_owned(), ..subject };
        assessments.push(Assessment::new(subject, Waivers::default(), vec![Finding::not_read("Templates", error)]));
    }
    assessments.extend(survey.unlisted.iter().map(|(kind, error)| {
        let subject =
            Identity { namespace: namespace.unwrap_or_default().to_owned(), ..Identity::named(kind.name, "*") };
        let finding = Finding::not_read(format!("{}s of {}", kind.name, kind.group), error);
        Assessment::new(subject, Waivers::default(), vec![finding])
    }));
    assessments.extend(survey.forbidden.iter().map(|(name, error)| {
        let subject = Identity::named("Namespace", name);
        let remedy = "If it is gone, take it out of --namespaces or the chart's values. If not, apply its roles.";
        let finding = Finding::not_read(format!("The machines of {subject}"), error).with_remedy(remedy);
        Assessment::new(subject, Waivers::default(), vec![finding])
    }));
    Ok(assessments)
}

/// Drawn on stderr, and only when that is a terminal.
fn progress() -> anyhow::Result<ProgressBar> {
    let progress = ProgressBar::new_spinner()
        .with_style(ProgressStyle::with_template("{spinner} {msg} ({human_pos} objects read)")?);
    progress.enable_steady_tick(Duration::from_millis(120));
    Ok(progress)
}
