//! Reads the objects, from saved manifests or from a live cluster.

use anyhow::{Context as _, bail};
use indicatif::ProgressBar;

use super::args::DiagnoseArgs;
use super::select::select;
use crate::cli::args::LiveArgs;
use crate::cli::assessments::unreadable;
use crate::cli::stderr::note;
use crate::cluster::objects;
use crate::cluster::survey::{self, Survey};
use crate::diagnose::Assessment;
use crate::files::{self, Loaded, SavedFile};
use crate::model::{Fleet, Machine, Origin, kind};

/// Enough to show what a healthy payload is like.
const SIBLINGS_READ: usize = 3;

#[derive(Default)]
pub struct Objects {
    pub survey: Survey,
    /// Empty for a live cluster.
    pub files: Vec<SavedFile>,
    /// A result for each file that could not be read.
    pub unread: Vec<Assessment>,
}

pub async fn read_objects(args: &DiagnoseArgs) -> anyhow::Result<Objects> {
    let mut objects = Objects::default();
    if !args.manifests.is_empty() {
        objects.files = read_saved(args, &mut objects.survey.fleet, &mut objects.unread);
    } else if let Some(name) = &args.machine {
        objects.survey = read_live(&args.live, name).await?;
    }
    Ok(objects)
}

fn read_saved(
    args: &DiagnoseArgs,
    fleet: &mut Fleet,
    unread: &mut Vec<Assessment>,
) -> Vec<SavedFile> {
    files::load(
        &args.manifests,
        &Default::default(),
        |file, loaded| match loaded {
            Loaded::Object(entry) => files::add_to(
                fleet,
                &entry.object,
                Origin {
                    file: file.index,
                    line: entry.line,
                },
            ),
            Loaded::Unreadable(cause) => {
                fleet.forget_file(file.index);
                // A must-gather holds thousands of files that have nothing to do with machines.
                if file.is_named {
                    unread.push(unreadable(&file.name, &cause));
                } else {
                    note(&format!("skipped {}: {cause}", file.name));
                }
            }
            Loaded::Payload(_) if file.is_named => {
                unread.push(unreadable(
                    &file.name,
                    "it is not a manifest; a node's copy goes to --evidence",
                ));
            }
            Loaded::Skipped(_) => fleet.forget_file(file.index),
            Loaded::Payload(_) => {}
        },
    )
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
    let family = &machines[0].1.family;
    let all = survey.fleet.machines.iter().map(|(_, machine)| machine);
    let siblings =
        all.filter(|other| other.progress.nodes > 0 && family.is_some() && other.family == *family);
    let wanted = machines
        .iter()
        .map(|(_, machine)| *machine)
        .chain(siblings.take(SIBLINGS_READ));
    let secrets: Vec<_> = wanted.filter_map(Machine::expected_secret).collect();
    for secret in secrets {
        let read = api.get(kind::SECRET, namespace, &secret).await;
        if let Some(object) = read.with_context(|| format!("cannot read Secret {secret}"))? {
            objects::add_to(&mut survey.fleet, &object, Origin::default());
        }
    }
    Ok(survey)
}
