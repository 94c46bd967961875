//! The flags of `bootcheck diagnose`, and the reading of its inputs.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use indicatif::ProgressBar;
use jiff::Timestamp;

use super::LiveArgs;
use crate::audit::gather::{self, Survey};
use crate::audit::stuck::Clock;
use crate::check::unreadable;
use crate::cluster::files::{self, Loaded};
use crate::cluster::{Fleet, Machine, Origin, kind};
use crate::diagnose::{Exhibit, Inquiry, evidence};
use crate::examine::Case;
use crate::payload::Payload;
use crate::report::{self, Format, Outcome};

#[derive(clap::Args)]
pub struct DiagnoseArgs {
    /// A machine or pool, as NAME or KIND/NAME, or the name of its VM
    machine: Option<String>,
    /// Saved manifests or a must-gather folder, in place of a live cluster
    #[arg(short = 'f', long = "filename", value_name = "MANIFESTS")]
    manifests: Vec<PathBuf>,
    /// A node's log or copy of the data, an Azure error, or `az vm show` output; may be repeated
    #[arg(short, long, value_name = "FILE")]
    evidence: Vec<PathBuf>,
    #[command(flatten)]
    live: LiveArgs,
}

pub async fn run(args: DiagnoseArgs, format: Format) -> anyhow::Result<ExitCode> {
    ensure!(
        args.machine.is_some() || !args.manifests.is_empty() || !args.evidence.is_empty(),
        "name a machine, saved manifests (-f) or evidence (--evidence)"
    );
    let (mut survey, mut saved_at, mut unread) = (Survey::default(), Vec::new(), Vec::new());
    if !args.manifests.is_empty() {
        read_saved(&args, &mut survey.fleet, &mut saved_at, &mut unread);
    } else if let Some(name) = &args.machine {
        survey = read_live(&args.live, name).await?;
    }
    let fleet = &survey.fleet;
    let in_scope = |machine: &Machine| {
        machine.is_azure && args.live.namespace.as_ref().is_none_or(|namespace| *namespace == machine.id.namespace)
    };
    let mut machines = select(fleet, args.machine.as_deref(), in_scope);
    if machines.is_empty() && (args.machine.is_some() || !args.manifests.is_empty()) {
        unread.iter().flat_map(|outcome: &Outcome| &outcome.findings).for_each(|finding| super::note(&finding.message));
        bail!(
            "the manifests hold no Azure machine or pool{}",
            args.machine.map(|name| format!(" named {name}")).unwrap_or_default()
        );
    }

    let stored: Vec<_> =
        machines.iter().filter_map(|(origin, machine)| fleet.case(*origin, machine).payload()).collect();
    let mut exhibits = Vec::new();
    for path in &args.evidence {
        match read_exhibit(path, &stored) {
            Ok(exhibit) => exhibits.push(exhibit),
            Err(cause) => unread.push(unreadable(&files::display_name(path), &cause)),
        }
    }
    if machines.len() > 1 && exhibits.iter().any(|(_, evidence)| evidence.is_from_node) {
        // A set has no node, and an Azure error among the evidence may say which machine is meant.
        let vms: Vec<_> = exhibits
            .iter()
            .flat_map(|(_, evidence)| &evidence.azure_errors)
            .filter_map(|error| error.vm.as_deref())
            .collect();
        let count = machines.len();
        machines.retain(|(origin, machine)| vms.iter().any(|vm| fleet.case(*origin, machine).is_named_in_azure(vm)));
        ensure!(
            machines.len() == 1,
            "a node's evidence is about one machine, and {count} match; name it, with -n if need be"
        );
    }

    let clock_for = |origin: Origin, case: &Case| {
        let has_status = case.machine.is_some_and(|it| it.progress.has_status)
            || case.infra.is_some_and(|it| it.progress.has_status);
        let now = saved_at.get(origin.file).map_or(Some(Timestamp::now()), |saved| has_status.then_some(*saved))?;
        Some(Clock { now, stuck_after: args.live.stuck_after() })
    };
    let mut outcomes =
        Inquiry { fleet, machines: machines.clone(), exhibits: &exhibits, clock_for: &clock_for }.diagnose();
    for (outcome, (_, machine)) in outcomes.iter_mut().zip(machines) {
        outcome.findings.extend(survey.gaps_for(machine));
    }
    outcomes.extend(unread);
    Ok(report::print(&outcomes, format)?)
}

fn read_exhibit(path: &Path, stored: &[&Payload]) -> Result<Exhibit, String> {
    let bytes = files::read_limited(path)?;
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let evidence = evidence::recognise(&file_name, &bytes, stored).ok_or(match bytes.is_empty() {
        true => "it is empty; if it is the node's copy of the data, name it CustomData.bin or user-data.txt",
        false => "it is not a guest's log, a copy of the data, an Azure error or `az vm show` output",
    })?;
    Ok((files::display_name(path), evidence))
}

fn read_saved(args: &DiagnoseArgs, fleet: &mut Fleet, saved_at: &mut Vec<Timestamp>, unread: &mut Vec<Outcome>) {
    files::load(&args.manifests, |source| {
        let file = saved_at.len();
        saved_at.push(source.saved);
        let is_named = args.manifests.iter().any(|path| files::display_name(path) == source.name);
        match source.content {
            Loaded::Objects(entries) => {
                entries.iter().for_each(|entry| fleet.add(&entry.object, Origin { file, line: entry.line }))
            }
            // A must-gather holds thousands of files that have nothing to do with machines.
            Loaded::Unreadable(cause) if !is_named => super::note(&format!("skipped {}: {cause}", source.name)),
            Loaded::Unreadable(cause) => unread.push(unreadable(&source.name, &cause)),
            Loaded::Payload(_) if is_named => {
                unread.push(unreadable(&source.name, "it is not a manifest; a node's copy goes to --evidence"))
            }
            Loaded::Payload(_) => {}
        }
    });
}

/// The namespace is surveyed whole, so that the machine can be set against its siblings.
async fn read_live(live: &LiveArgs, name: &str) -> anyhow::Result<Survey> {
    let api = live.api().await?;
    let namespace = live.namespace.as_deref().unwrap_or(api.default_namespace());
    let mut survey = gather::survey(&api, Some(namespace), None, &ProgressBar::hidden()).await?;
    let machines = select(&survey.fleet, Some(name), |_| true);
    if machines.is_empty() {
        let causes: String = survey
            .unlisted
            .iter()
            .flat_map(|outcome| &outcome.findings)
            .map(|finding| format!(" {}", finding.message))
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
            survey.fleet.add(&object, Origin::default());
        }
    }
    Ok(survey)
}

/// The machines that `name` means, or all. Of several saved copies of one object, the last counts.
fn select<'a>(fleet: &'a Fleet, name: Option<&str>, in_scope: impl Fn(&Machine) -> bool) -> Vec<(Origin, &'a Machine)> {
    let is_named = |origin: Origin, machine: &Machine| match name.map(|name| name.split_once('/').ok_or(name)) {
        None => true,
        Some(Err(name)) => machine.id.name == name || fleet.case(origin, machine).is_named_in_azure(name),
        Some(Ok((kind, name))) => {
            let kind = kind.split('.').next().unwrap_or_default().trim_end_matches('s');
            machine.id.name == name && kind.eq_ignore_ascii_case(&machine.id.kind)
        }
    };
    let mut seen = std::collections::HashSet::new();
    let all = fleet.machines.iter().rev().map(|(origin, machine)| (*origin, machine));
    let mut machines: Vec<_> = all
        .filter(|(origin, machine)| in_scope(machine) && is_named(*origin, machine) && seen.insert(&machine.id))
        .collect();
    machines.reverse();
    machines
}
