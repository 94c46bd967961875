//! The command, from its flags to its report.

use std::borrow::Cow;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use jiff::Timestamp;

use super::args::DiagnoseArgs;
use super::machine::Diagnoser;
use super::read::{Objects, needs_diagnosis, read_objects};
use super::rollout::Rollouts;
use super::select::select;
use super::unmatched::Unmatched;
use crate::cli::assessments::unreadable;
use crate::cli::report::{self, Columns, Extras, Format};
use crate::cli::stderr::note;
use crate::cluster::tenants;
use crate::diagnose::{Assessment, ReportedFailures, Rerun};
use crate::files::evidence::{Gathered, Options};
use crate::model::evidence::Evidence;
use crate::model::{Fleet, Machine, Origin};

pub async fn run(args: DiagnoseArgs, format: Format) -> anyhow::Result<ExitCode> {
    ensure!(
        args.has_objects() || !args.evidence.is_empty(),
        "name a machine, saved manifests (-f) or evidence (--evidence)"
    );
    let arm = args.azure.connect(args.live.request_timeout)?;
    ensure!(
        arm.is_none() || args.has_objects(),
        "--azure needs a machine, or saved manifests (-f)"
    );

    let objects = read_objects(&args).await?;
    if let Some(identities) = arm.as_ref().filter(|_| objects.files.is_empty()) {
        // A cluster whose tenant stays unknown says so in its result.
        drop(tenants::read_into(identities, &args.live.api().await?).await);
    }
    let all_chosen = chosen_machines(&args, &objects)?;
    let whole = args.whole();
    let mut machines = all_chosen.clone();
    if whole.is_some() {
        machines.retain(|(_, machine)| needs_diagnosis(machine));
        // The oldest have had the most time to show a cause, and they are asked about first.
        machines.sort_by_key(|(_, machine)| (machine.is_deleting, machine.created));
    }
    let gathered = gather(&args, &objects.survey.fleet, &mut machines)?;
    let rerun = Rerun {
        connection: &args.live.connection.kubectl_flags(),
        files: &args.manifest_flags(),
        has_read_azure: arm.is_some(),
    };

    let mut failures = ReportedFailures::of(&gathered.evidence);
    let diagnoser = Diagnoser {
        args: &args,
        objects: &objects,
        evidence: &gathered.evidence,
        arm: arm.as_ref(),
        rerun,
    };
    let of_machines = diagnoser.diagnose(&machines, &mut failures).await?;
    let saved = objects.files.iter().map(|file| file.saved).max();
    let rollouts = whole.as_ref().map_or(Vec::new(), |whole| {
        let rollouts = Rollouts {
            whole,
            objects: &objects,
            clock: args.live.clock_at(saved.unwrap_or_else(Timestamp::now)),
            rerun,
            shows_lines: args.show_lines.is_some(),
        };
        rollouts.reports(&all_chosen, &of_machines)
    });
    let extras = Extras {
        rollouts: &rollouts,
        is_by_rollout: whole.is_some(),
        ..Extras::default()
    };
    let unmatched = Unmatched {
        evidence: &Vec::from_iter(&gathered.evidence),
        vms: &failures.rest(),
        has_machines: !all_chosen.is_empty(),
        rerun,
    };

    let results = || -> Box<dyn Iterator<Item = _>> {
        let of_machines = of_machines.iter().map(Cow::Borrowed);
        let of_evidence = unmatched.assessments().map(Cow::Owned);
        let unread_manifests = objects.unread.iter().map(Cow::Borrowed);
        let unread_evidence = gathered
            .unread
            .iter()
            .map(|(file, cause)| Cow::Owned(unreadable(file, cause)));
        Box::new(
            of_machines
                .chain(of_evidence)
                .chain(unread_manifests)
                .chain(unread_evidence),
        )
    };
    Ok(report::print_results(
        &results,
        extras,
        format,
        Columns::Observed,
    )?)
}

fn chosen_machines<'a>(
    args: &DiagnoseArgs,
    objects: &'a Objects,
) -> anyhow::Result<Vec<(Origin, &'a Machine)>> {
    let namespace = args.live.namespace.as_ref();
    let in_scope = |machine: &Machine| {
        machine.is_azure && namespace.is_none_or(|it| *it == machine.id.namespace)
    };
    let machines = select(&objects.survey.fleet, args.machine.as_deref(), in_scope);
    if machines.is_empty() && !args.manifests.is_empty() {
        for finding in objects.unread.iter().flat_map(Assessment::findings) {
            note(&finding.message());
        }
        let named = args.machine.as_ref().map(|name| format!(" named {name}"));
        bail!(
            "the manifests hold no Azure machine or pool{}",
            named.unwrap_or_default()
        );
    }
    Ok(machines)
}

/// Reads the evidence. If it is from a node, only that node's machine is left in `machines`.
fn gather(
    args: &DiagnoseArgs,
    fleet: &Fleet,
    machines: &mut Vec<(Origin, &Machine)>,
) -> anyhow::Result<Gathered> {
    let stored: Vec<_> = machines
        .iter()
        .filter_map(|(origin, machine)| fleet.facts(*origin, machine).payload())
        .collect();
    let mut gathered = Gathered::default();
    for path in &args.evidence {
        gathered.add(
            path,
            Options {
                stored: &stored,
                lines: args.show_lines.map(usize::from),
            },
        );
    }
    if machines.len() > 1
        && gathered
            .evidence
            .iter()
            .any(|evidence| evidence.is_from_node)
    {
        keep_the_one_that_failed(machines, fleet, &gathered.evidence)?;
    }
    for path in &args.manifests {
        gathered.add_controller_logs(path);
    }
    note_left_alone(&gathered.left_alone);
    Ok(gathered)
}

/// An Azure error among the evidence may say which machine is meant.
fn keep_the_one_that_failed(
    machines: &mut Vec<(Origin, &Machine)>,
    fleet: &Fleet,
    evidence: &[Evidence],
) -> anyhow::Result<()> {
    let count = machines.len();
    let mut failures = ReportedFailures::of(evidence);
    machines.retain(|(origin, machine)| {
        !failures
            .take(&fleet.facts(*origin, machine), false)
            .is_empty()
    });
    ensure!(
        machines.len() == 1,
        "a node's evidence is about one machine, and {count} match; name it, with -n if need be"
    );
    Ok(())
}

fn note_left_alone(files: &[String]) {
    const MAX_NAMED: usize = 20;
    for file in files.iter().take(MAX_NAMED) {
        note(&format!(
            "skipped {file}: it is not a log or a copy of the data that bootcheck knows"
        ));
    }
    if files.len() > MAX_NAMED {
        note(&format!(
            "skipped {} more such files",
            files.len() - MAX_NAMED
        ));
    }
}
