//! `bootcheck audit`: every machine of a namespace or a cluster. It changes nothing.

use std::collections::HashMap;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context as _;
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;

use super::args::{LiveArgs, RuleArgs};
use super::assessments::{ControlPlanes, JoinProofs, assess_surveyed};
use super::incidents::{ByRollout, reports_of};
use super::report::{self, Columns, Extras, Format, RolloutReport};
use super::rollouts::add_with_templates;
use super::stderr::note;
use crate::azure::args::AzureArgs;
use crate::azure::catalogue::Catalogue;
use crate::azure::identities::Identities;
use crate::azure::inventory;
use crate::cluster::api::{Api, ApiError};
use crate::cluster::rollouts::RolloutSurvey;
use crate::cluster::scope::Scope;
use crate::cluster::survey::{self, Survey};
use crate::cluster::{rollouts, tenants, workload};
use crate::diagnose::tokens;
use crate::diagnose::{Assessment, AzureLookup, Clock, Context, Rerun, Siblings};
use crate::finding::Finding;
use crate::judge::Waivers;
use crate::model::rollout::{RolloutKey, RolloutRecord};
use crate::model::{Facts, Identity, Machine, MachineKind, Origin, Source, kind, proof};
use crate::preflight::Preflight;
use crate::rules::limits::not_checked::not_read;

#[derive(clap::Args)]
pub struct AuditArgs {
    /// Audit every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// Audit only this cluster's machines
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Read the workload clusters: join tokens, and what else a join needs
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
    let is_for_many =
        args.all_namespaces || (!args.scope.namespaces.is_empty() && args.live.namespace.is_none());
    // A namespace that is named with -n is audited even if the scope's lists leave it out.
    let scope = if is_for_many {
        args.scope.clone()
    } else {
        Scope::default()
    };
    let api = args.live.api().await?.within(scope);
    let progress = progress()?;
    let namespace = (!is_for_many).then(|| {
        args.live
            .namespace
            .as_deref()
            .unwrap_or(api.default_namespace())
    });
    let assessments = audit(&args, &api, namespace, arm.as_ref(), &progress).await;
    progress.finish_and_clear();
    let (assessments, rollouts) = assessments?;
    if assessments.is_empty() {
        let place = namespace.map_or("any namespace".to_owned(), |namespace| {
            format!("namespace {namespace}; -A looks in all")
        });
        let cluster = args
            .cluster
            .as_ref()
            .map(|cluster| format!(" of cluster {cluster}"))
            .unwrap_or_default();
        note(&format!(
            "No Azure machines{cluster} were found in {place}."
        ));
    }
    let status = report::print(
        &assessments,
        Extras {
            rollouts: &rollouts,
            ..Extras::default()
        },
        format,
        Columns::All,
    )?;
    if args.publish {
        let published =
            report::publish(&api, namespace, args.cluster.as_deref(), &assessments).await;
        published.context("cannot publish the report")?;
    }
    Ok(args.rules.exit_status(status, &assessments))
}

async fn audit(
    args: &AuditArgs,
    api: &Api,
    namespace: Option<&str>,
    arm: Option<&Identities>,
    progress: &ProgressBar,
) -> anyhow::Result<(Vec<Assessment>, Vec<RolloutReport>)> {
    let cluster = args.cluster.as_deref();
    // Side by side, since one list keeps only one of the API server's cores busy.
    let (survey, rollouts) =
        tokio::try_join!(survey::survey(api, namespace, cluster, progress), async {
            Ok(rollouts::survey(api, namespace, cluster).await)
        },)?;
    let mut in_azure = HashMap::new();
    if let Some(arm) = arm {
        progress.set_message("reading Azure");
        // Each cluster whose tenant stays unknown says so in its results.
        drop(tenants::read_into(arm, api).await);
        in_azure =
            inventory::look_up(arm, &survey.fleet, args.azure.azure_subscription.as_deref()).await;
    }
    let audit = Audit {
        args,
        api,
        namespace,
        progress,
        survey: &survey,
        machines: survey
            .fleet
            .machines
            .iter()
            .map(|(_, machine)| machine)
            .collect(),
        control_planes: ControlPlanes::of(&survey),
        in_azure,
        clock: args.live.clock_at(Timestamp::now()),
        connection_flags: args.live.connection.kubectl_flags(),
    };
    let mut assessments = audit.of_machines().await;
    audit.compare_siblings(&mut assessments);
    let failing = audit.failing_rollouts(&assessments);
    audit.add_rollouts(rollouts, arm, &mut assessments).await;
    audit.add_gaps(&mut assessments);
    Ok((assessments, failing))
}

/// One run, once all but the machines' Secrets has been read.
/// A machine is known by its index.
struct Audit<'a> {
    args: &'a AuditArgs,
    api: &'a Api,
    namespace: Option<&'a str>,
    progress: &'a ProgressBar,
    survey: &'a Survey,
    machines: Vec<&'a Machine>,
    control_planes: ControlPlanes<'a>,
    in_azure: HashMap<usize, AzureLookup>,
    clock: Clock,
    connection_flags: String,
}

impl Audit<'_> {
    fn facts(&self, index: usize) -> Facts<'_> {
        Facts {
            assumed_version: self.args.rules.kubernetes_version,
            ..self
                .survey
                .fleet
                .facts(Origin::default(), self.machines[index])
        }
    }

    fn assess(&self, index: usize, facts: &Facts) -> Assessment {
        let context = Context {
            clock: Some(self.clock),
            control_plane: self.control_planes.failed_for(facts, Some(self.clock)),
            in_azure: self.in_azure.get(&index),
            warn_only: self.args.rules.warn_only.clone(),
            rerun: Rerun {
                connection: &self.connection_flags,
                ..Rerun::default()
            },
            ..Context::default()
        };
        assess_surveyed(self.survey, facts, self.machines[index], context)
    }

    async fn of_machines(&self) -> Vec<Assessment> {
        let mut assessments = vec![Assessment::default(); self.machines.len()];
        let mut needed_tokens = Vec::new();
        let mut keep = |index: usize, facts: &Facts, mut assessment: Assessment| {
            if self.args.tokens {
                let needed = tokens::needed(facts, &mut assessment);
                needed_tokens.extend(needed.into_iter().map(|token| (index, token)));
            }
            assessments[index] = assessment;
        };

        let mut joined = Vec::new();
        let mut undecided = Vec::new();
        // Each Secret is judged as it arrives and then dropped,
        // so that memory does not grow with payloads.
        let on_secret = |index, source: Source| {
            let facts = Facts {
                source,
                ..self.facts(index)
            };
            let assessment = self.assess(index, &facts);
            let about_guest = || {
                assessment
                    .findings()
                    .iter()
                    .filter(|finding| finding.is_about_guest())
            };
            if about_guest().next().is_some() {
                joined.extend(proof::joined(&facts));
            }
            match facts.secret() {
                // A machine that comes later may have joined with the same payload.
                Some(secret) if about_guest().any(Finding::is_error) => {
                    undecided.push((index, secret.clone()))
                }
                _ => keep(index, &facts, assessment),
            }
        };
        survey::secrets(
            self.api,
            self.namespace,
            &self.machines,
            self.progress,
            on_secret,
        )
        .await;

        let mut proofs = JoinProofs::new(joined);
        for (index, secret) in undecided {
            let facts = self.facts(index);
            let facts = Facts {
                source: Source::Secret(&secret),
                joined: proofs.with(facts.joined),
                ..facts
            };
            keep(index, &facts, self.assess(index, &facts));
        }

        self.progress.set_message("looking up join tokens");
        let timeout = self.args.live.request_timeout;
        for (index, finding) in
            workload::look_up_tokens(self.api, &self.machines, needed_tokens, timeout).await
        {
            assessments[index].add(finding);
        }
        assessments
    }

    fn compare_siblings(&self, assessments: &mut [Assessment]) {
        let fleet = &self.survey.fleet;
        let siblings = Siblings::of(fleet, |index| assessments[index].chain.stored()?.seen.bytes);
        for (machine, assessment) in self.machines.iter().zip(assessments) {
            siblings.compare(&fleet.facts(Origin::default(), machine), assessment);
        }
    }

    fn failing_rollouts(&self, assessments: &[Assessment]) -> Vec<RolloutReport> {
        let fleet = &self.survey.fleet;
        let is_recorded = |(_, record): &(_, RolloutRecord)| !record.status.failures.is_empty();
        if assessments.iter().all(|it| it.cause.is_none())
            && !fleet.rollout_records.iter().any(is_recorded)
        {
            return Vec::new();
        }
        let mut rollouts = ByRollout::new();
        for (index, (machine, assessment)) in self.machines.iter().zip(assessments).enumerate() {
            let key = RolloutKey::of_machine(machine);
            let is_member =
                machine.kind != MachineKind::OpenShiftMachineSet && !machine.is_deleting;
            if is_member && !key.is_lone_machine() {
                rollouts
                    .entry(key)
                    .or_default()
                    .push((self.facts(index), Some(assessment)));
            }
        }
        let mut reports = reports_of(&rollouts, Some(fleet), self.clock);
        reports.retain(|report| !report.failures.is_empty());
        reports
    }

    async fn add_rollouts(
        &self,
        survey: Result<RolloutSurvey, ApiError>,
        arm: Option<&Identities>,
        assessments: &mut Vec<Assessment>,
    ) {
        self.progress.set_message("judging rollouts");
        let args = self.args;
        let survey = match survey {
            Ok(survey) => survey,
            Err(error) => {
                let finding = not_read("Templates", error);
                return assessments.push(self.of_whole_kind(kind::KUBEADM_TEMPLATE.name, finding));
            }
        };
        let preflight = Preflight {
            api: self.api,
            azure: arm,
            subscription: args.azure.azure_subscription.as_deref(),
            workload_timeout: args.tokens.then_some(args.live.request_timeout),
            assumed_version: args.rules.kubernetes_version,
            warn_only: &args.rules.warn_only,
        };
        let of_rollouts = preflight.assess(&survey, &mut Catalogue::default()).await;
        add_with_templates(&survey, of_rollouts, &args.rules, assessments);
        for (what, error) in &survey.errors {
            assessments
                .push(self.of_whole_kind(kind::MACHINE_DEPLOYMENT.name, not_read(what, error)));
        }
    }

    /// A result for each kind and each namespace that could not be read.
    fn add_gaps(&self, assessments: &mut Vec<Assessment>) {
        for (kind, error) in &self.survey.unlisted {
            let finding = not_read(format!("{}s of {}", kind.name, kind.group), error);
            assessments.push(self.of_whole_kind(kind.name, finding));
        }
        for (name, error) in &self.survey.forbidden {
            let subject = Identity::named("Namespace", name);
            let remedy = "If it is gone, take it out of --namespaces or the chart's values. If not, apply its roles.";
            let finding = not_read(format!("The machines of {subject}"), error).with_remedy(remedy);
            assessments.push(Assessment::new(subject, Waivers::default(), vec![finding]));
        }
    }

    fn of_whole_kind(&self, kind: &str, finding: Finding) -> Assessment {
        let namespace = self.namespace.unwrap_or_default().to_owned();
        Assessment::new(
            Identity {
                namespace,
                ..Identity::named(kind, "*")
            },
            Waivers::default(),
            vec![finding],
        )
    }
}

/// Drawn on stderr, and only when that is a terminal.
fn progress() -> anyhow::Result<ProgressBar> {
    let progress = ProgressBar::new_spinner().with_style(ProgressStyle::with_template(
        "{spinner} {msg} ({human_pos} objects read)",
    )?);
    progress.enable_steady_tick(Duration::from_millis(120));
    Ok(progress)
}
