//! `bootcheck diagnose`: why did this machine never join?

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, bail, ensure};
use indicatif::ProgressBar;
use jiff::Timestamp;

use super::report::{self, Columns, Format};
use super::{LiveArgs, assess_surveyed, unreadable};
use crate::analysis::{
    Assessment, Context, Diagnosis, Reported, ReportedFailures, Rerun, Siblings, assess, source_in_files, tokens,
};
use crate::azure::args::AzureArgs;
use crate::cluster::survey::{self, Survey};
use crate::cluster::{objects, workload};
use crate::files::{self, Loaded, SavedFile, evidence};
use crate::model::evidence::Evidence;
use crate::model::{Facts, Fleet, Identity, Instance, Machine, MachineKind, Origin, Source, kind};
use crate::text::shell_word;

#[derive(clap::Args)]
pub struct DiagnoseArgs {
    /// A machine, a pool or one of its instances, as NAME or KIND/NAME, or the name of its VM
    machine: Option<String>,
    /// Saved manifests or a must-gather folder, in place of a live cluster
    #[arg(short = 'f', long = "filename", value_name = "MANIFESTS")]
    manifests: Vec<PathBuf>,
    /// A node's or a controller's log, a copy of the data, an Azure error, or an archive of those; may be repeated
    #[arg(short, long, value_name = "FILE")]
    evidence: Vec<PathBuf>,
    /// Look up its join token in the workload cluster
    #[arg(long, requires = "machine", conflicts_with = "manifests")]
    tokens: bool,
    #[command(flatten)]
    live: LiveArgs,
    #[command(flatten)]
    azure: AzureArgs,
}

pub async fn run(args: DiagnoseArgs, format: Format) -> anyhow::Result<ExitCode> {
    ensure!(
        args.machine.is_some() || !args.manifests.is_empty() || !args.evidence.is_empty(),
        "name a machine, saved manifests (-f) or evidence (--evidence)"
    );
    let arm = args.azure.connect(args.live.request_timeout)?;
    ensure!(
        arm.is_none() || args.machine.is_some() || !args.manifests.is_empty(),
        "--azure needs a machine, or saved manifests (-f)"
    );
    let (mut survey, mut saved_files, mut unread) = (Survey::default(), Vec::new(), Vec::new());
    if !args.manifests.is_empty() {
        saved_files = read_saved(&args, &mut survey.fleet, &mut unread);
    } else if let Some(name) = &args.machine {
        survey = read_live(&args.live, name).await?;
    }
    let fleet = &survey.fleet;
    let in_scope = |machine: &Machine| {
        machine.is_azure && args.live.namespace.as_ref().is_none_or(|namespace| *namespace == machine.id.namespace)
    };
    let mut machines = select(fleet, args.machine.as_deref(), in_scope);
    if machines.is_empty() && (args.machine.is_some() || !args.manifests.is_empty()) {
        unread.iter().flat_map(Assessment::findings).for_each(|finding| super::note(&finding.message()));
        bail!(
            "the manifests hold no Azure machine or pool{}",
            args.machine.map(|name| format!(" named {name}")).unwrap_or_default()
        );
    }

    let stored: Vec<_> =
        machines.iter().filter_map(|(origin, machine)| fleet.facts(*origin, machine).payload()).collect();
    let mut gathered = evidence::Gathered::default();
    args.evidence.iter().for_each(|path| gathered.add(path, &stored));
    let evidence = &gathered.evidence;
    if machines.len() > 1 && evidence.iter().any(|evidence| evidence.is_from_node) {
        // A set has no node, and an Azure error among the evidence may say which machine is meant.
        let (count, mut failures) = (machines.len(), ReportedFailures::of(evidence));
        machines.retain(|(origin, machine)| !failures.take(&fleet.facts(*origin, machine), false).is_empty());
        ensure!(
            machines.len() == 1,
            "a node's evidence is about one machine, and {count} match; name it, with -n if need be"
        );
    }

    args.manifests.iter().for_each(|path| gathered.add_controller_logs(path));
    unread.extend(gathered.unread.iter().map(|(file, cause)| unreadable(file, cause)));
    note_left_alone(&gathered.left_alone);
    let evidence = gathered.evidence;
    let connection = args.live.connection_flags();
    let files: String =
        args.manifests.iter().map(|path| format!(" -f {}", shell_word(&path.to_string_lossy()))).collect();
    let rerun = Rerun { connection: &connection, files: &files, has_read_azure: arm.is_some() };
    let (mut failures, mut assessments) = (ReportedFailures::of(&evidence), Vec::new());
    let all_evidence: Vec<_> = evidence.iter().collect();
    let siblings = Siblings::of(fleet, |index| {
        let (origin, machine) = &fleet.machines[index];
        Some(fleet.facts(*origin, machine).payload()?.fingerprint().bytes)
    });
    let mut joined = fleet.joined_machines();
    let of_machines = joined.len();
    for &(origin, machine) in &machines {
        let mut facts = fleet.facts(origin, machine);
        // Only the record's part differs between machines. A copy of the rest for each would be quadratic.
        joined.truncate(of_machines);
        joined.extend_from_slice(facts.joined);
        facts.joined = &joined;
        let mut now = Some(Timestamp::now());
        if let Some(file) = saved_files.get(origin.file) {
            facts.source = source_in_files(&facts, fleet.has_secrets_in(&machine.id.namespace));
            now = facts.progress().any(|progress| progress.has_status).then_some(file.saved);
        } else if facts.secret().is_none() {
            facts.source = Source::Missing;
        }
        // One instance of a pool may be meant.
        let is_meant = |(_, instance): &(Origin, Instance)| {
            args.machine.as_ref().is_some_and(|name| instance.is_named(name_without_kind(name)))
        };
        if let Some(instance) = facts.instances.iter().find(|it| is_meant(it)) {
            facts.instances = std::slice::from_ref(instance);
        }
        let from_azure = match &arm {
            Some(arm) if machine.kind != MachineKind::OpenShiftMachineSet => {
                let subscription = fleet.subscription_of_siblings(machine).or(args.azure.azure_subscription.clone());
                Some(evidence::from_azure(arm, &facts, subscription.as_deref()).await)
            }
            _ => None,
        };
        let own_evidence: Vec<_> = evidence.iter().chain(from_azure.iter().flat_map(|it| &it.consoles)).collect();
        let context = Context {
            clock: now.map(|now| args.live.clock_at(now)),
            evidence: &own_evidence,
            in_azure: from_azure.as_ref().map(|it| &it.lookup),
            is_only_subject: machines.len() == 1,
            rerun,
            reported: &failures.take(&facts, machines.len() == 1),
            ..Context::default()
        };
        let mut assessment = assess_surveyed(&survey, &facts, machine, context);
        from_azure.iter().flat_map(|it| it.unread.clone()).for_each(|finding| assessment.add(finding));
        if args.tokens {
            let needed = tokens::needed(&facts, &mut assessment).into_iter().map(|token| (0, token)).collect();
            let found =
                workload::look_up_tokens(&args.live.api().await?, &[machine], needed, args.live.request_timeout).await;
            found.into_iter().for_each(|(_, finding)| assessment.add(finding));
        }
        siblings.compare(&facts, &mut assessment);
        assessments.push(diagnosed(assessment, &facts, &own_evidence, rerun));
    }
    let vms = failures.rest();
    let results = || {
        let alone = of_evidence_alone(&all_evidence, &vms, machines.is_empty(), rerun).map(Cow::Owned);
        Box::new(assessments.iter().map(Cow::Borrowed).chain(alone).chain(unread.iter().map(Cow::Borrowed)))
            as Box<dyn Iterator<Item = _>>
    };
    Ok(report::print_results(&results, None, format, Columns::Observed)?)
}

fn note_left_alone(files: &[String]) {
    const MAX_NAMED: usize = 20;
    for file in files.iter().take(MAX_NAMED) {
        super::note(&format!("skipped {file}: it is not a log or a copy of the data that bootcheck knows"));
    }
    if files.len() > MAX_NAMED {
        super::note(&format!("skipped {} more such files", files.len() - MAX_NAMED));
    }
}

fn diagnosed(mut assessment: Assessment, facts: &Facts, evidence: &[&Evidence], rerun: Rerun) -> Assessment {
    let facts = Facts { assumed_guest: evidence.iter().find_map(|evidence| evidence.guest), ..*facts };
    assessment.diagnosis = Some(Box::new(Diagnosis::of(&assessment, &facts, rerun)));
    assessment
}

/// One for each failed VM that no machine stands for, and one for a node's evidence that nothing else took.
fn of_evidence_alone(
    all: &[&Evidence],
    vms: &[Vec<Reported>],
    has_no_machine: bool,
    rerun: Rerun,
) -> impl Iterator<Item = Assessment> {
    let is_only_subject = has_no_machine && vms.len() <= 1;
    let alone = move |subject, context: Context| {
        let assessment = assess(subject, &Facts::default(), &Context { is_only_subject, ..context });
        diagnosed(assessment, &Facts::default(), context.evidence, rerun)
    };
    let node_is_only_vm = has_no_machine && vms.len() == 1;
    let evidence: Vec<_> = all.iter().copied().filter(|evidence| node_is_only_vm || !evidence.is_from_node).collect();
    let of_vms = vms.iter().map(move |reported| {
        let name = reported.iter().find_map(|(failure, _)| failure.vm.as_deref()).unwrap_or("(not named)");
        alone(Identity::named("VirtualMachine", name), Context { evidence: &evidence, reported, ..Context::default() })
    });
    let left = all.iter().find(|evidence| evidence.is_from_node).or(if vms.is_empty() { all.first() } else { None });
    let left = if has_no_machine && !node_is_only_vm { left } else { None };
    of_vms.chain(
        left.map(|first| alone(Identity::named("File", &first.file), Context { evidence: all, ..Context::default() })),
    )
}

fn read_saved(args: &DiagnoseArgs, fleet: &mut Fleet, unread: &mut Vec<Assessment>) -> Vec<SavedFile> {
    files::load(&args.manifests, &Default::default(), |file, loaded| match loaded {
        Loaded::Object(entry) => files::add_to(fleet, &entry.object, Origin { file: file.index, line: entry.line }),
        Loaded::Unreadable(cause) => {
            fleet.forget_file(file.index);
            // A must-gather holds thousands of files that have nothing to do with machines.
            if file.is_named {
                unread.push(unreadable(&file.name, &cause));
            } else {
                super::note(&format!("skipped {}: {cause}", file.name));
            }
        }
        Loaded::Payload(_) if file.is_named => {
            unread.push(unreadable(&file.name, "it is not a manifest; a node's copy goes to --evidence"));
        }
        Loaded::Skipped(_) => fleet.forget_file(file.index),
        Loaded::Payload(_) => {}
    })
}

/// The namespace is surveyed whole, so that the machine can be set against its siblings.
async fn read_live(live: &LiveArgs, name: &str) -> anyhow::Result<Survey> {
    let api = live.api().await?;
    let namespace = live.namespace.as_deref().unwrap_or(api.default_namespace());
    let mut survey = survey::survey(&api, Some(namespace), None, &ProgressBar::hidden()).await?;
    let machines = select(&survey.fleet, Some(name), |_| true);
    if machines.is_empty() {
        let causes: String = survey
            .unlisted
            .iter()
            .map(|(kind, error)| format!(" {}s could not be read: {error}.", kind.name))
            .collect();
        bail!("namespace {namespace} has no Azure machine or pool named {name}.{causes}");
    }
    let is_sibling =
        |other: &&Machine| other.progress.nodes > 0 && other.family.is_some() && other.family == machines[0].1.family;
    let siblings = survey.fleet.machines.iter().map(|(_, machine)| machine).filter(is_sibling).take(3);
    let secrets: Vec<_> =
        machines.iter().map(|(_, machine)| *machine).chain(siblings).filter_map(Machine::expected_secret).collect();
    for secret in secrets {
        if let Some(object) =
            api.get(kind::SECRET, namespace, &secret).await.with_context(|| format!("cannot read Secret {secret}"))?
        {
            objects::add_to(&mut survey.fleet, &object, Origin::default());
        }
    }
    Ok(survey)
}

fn name_without_kind(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// The machines that `name` means, or all. Of several saved copies of one object, the last counts.
fn select<'a>(fleet: &'a Fleet, name: Option<&str>, in_scope: impl Fn(&Machine) -> bool) -> Vec<(Origin, &'a Machine)> {
    let is_named = |origin: Origin, machine: &Machine| match name.map(|name| name.split_once('/').ok_or(name)) {
        None => true,
        _ if fleet
            .facts(origin, machine)
            .instances
            .iter()
            .any(|(_, it)| it.is_named(name_without_kind(name.unwrap_or_default()))) =>
        {
            true
        }
        Some(Err(name)) => machine.id.name == name || fleet.facts(origin, machine).is_named_in_azure(name),
        Some(Ok((kind, name))) => {
            let kind = kind.split('.').next().unwrap_or_default().trim_end_matches('s');
            machine.id.name == name && kind.eq_ignore_ascii_case(&machine.id.kind)
        }
    };
    let mut seen = HashSet::new();
    let all = fleet.machines.iter().rev().map(|(origin, machine)| (*origin, machine));
    let mut machines: Vec<_> = all
        .filter(|(origin, machine)| in_scope(machine) && is_named(*origin, machine) && seen.insert(&machine.id))
        .collect();
    machines.reverse();
    machines
}
