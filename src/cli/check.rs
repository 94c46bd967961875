//! `bootcheck check`: judges saved payloads and manifests, with no cluster.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use super::RuleArgs;
use super::report::{self, Columns, Format};
use crate::analysis::{Assessment, Context, assess, predict, source_in_files};
use crate::cluster::objects;
use crate::files::manifest::FieldLines;
use crate::files::{self, Entry, Loaded, SavedFile};
use crate::finding::Finding;
use crate::judge::Guest;
use crate::model::{ByName, Data, Facts, Fleet, Identity, Machine, Origin, Rollouts, Source, Template, Use};

#[derive(clap::Args)]
pub struct CheckArgs {
    /// Files or folders, up to 64 MiB a file; `-` or none for standard input
    #[arg(value_name = "FILE|DIR|-")]
    paths: Vec<PathBuf>,
    /// The guest, where the input does not say [default: an error must be one for both]
    #[arg(long, ignore_case = true)]
    os: Option<Os>,
    #[command(flatten)]
    rules: RuleArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Os {
    Linux,
    Windows,
}

pub fn run(mut args: CheckArgs, format: Format) -> anyhow::Result<ExitCode> {
    if args.paths.is_empty() {
        anyhow::ensure!(
            !std::io::IsTerminal::is_terminal(&std::io::stdin()),
            "name a file or a folder to check, or pipe one in"
        );
        args.paths.push("-".into());
    }
    let guest = args.os.map(|os| match os {
        Os::Linux => Guest::Linux,
        Os::Windows => Guest::Windows,
    });
    let assessments = check(&args.paths, guest, args.rules);
    if assessments.is_empty() {
        // A program that reads the output still gets a document.
        if format != Format::Text {
            report::print(&assessments, format, Columns::Observed)?;
        }
        anyhow::bail!(
            "nothing to check: the input holds no Azure machine, bootstrap Secret, kubeadm config or payload"
        );
    }
    Ok(args.rules.exit_status(report::print(&assessments, format, Columns::Observed)?, &assessments))
}

fn check(paths: &[PathBuf], guest: Option<Guest>, rules: RuleArgs) -> Vec<Assessment> {
    let (files, fleet, templates, rollouts, mut assessments): (_, _, _, _, Vec<_>) = Default::default();
    let mut manifests = Manifests { files, guest, rules, fleet, templates, rollouts };
    manifests.files = files::load(paths, |saved, loaded| {
        let start = Origin { file: saved.index, line: 1 };
        match loaded {
            Loaded::Object(entry) => manifests.add(*entry, saved.index),
            Loaded::Payload(payload) => {
                let facts = Facts { source: Source::File(&Data::Bytes(payload)), ..Facts::default() };
                let mut assessment = manifests.assess_one(Identity::named("File", &saved.name), facts, None);
                assessment.locate(&saved.name, |line| line.unwrap_or(1));
                assessments.push((start, assessment));
            }
            Loaded::Unreadable(cause) => {
                manifests.fleet.forget_file(saved.index);
                manifests.templates.forget_file(saved.index);
                assessments.push((start, super::unreadable(&saved.name, &cause)));
            }
        }
    });
    assessments.extend(manifests.assess());
    // Unlike `sort_by_key`, this makes no second copy of them.
    assessments.sort_by_cached_key(|(origin, _)| (origin.file, origin.line));
    assessments.into_iter().map(|(_, assessment)| assessment).collect()
}

struct Manifests {
    files: Vec<SavedFile>,
    guest: Option<Guest>,
    rules: RuleArgs,
    fleet: Fleet,
    templates: ByName<(Template, HashMap<String, FieldLines>)>,
    rollouts: Rollouts,
}

impl Manifests {
    fn add(&mut self, Entry { object, line, field_lines }: Entry, file: usize) {
        let (origin, namespace) = (Origin { file, line }, object.namespace());
        files::add_to(&mut self.fleet, &object, origin);
        objects::add_to_rollouts(&mut self.rollouts, &object);
        if let Some(template) = objects::template(&object) {
            let template = Template { has_variables: template.id.uid.is_empty(), ..template };
            self.templates.insert(&object.kind, namespace, object.name(), origin, (template, field_lines));
        }
    }

    /// One for each machine, and for each Secret and config that no machine refers to.
    fn assess(&self) -> Vec<(Origin, Assessment)> {
        let (mut assessments, mut used_secrets, mut used_configs) = (Vec::new(), HashSet::new(), HashSet::new());
        for (origin, machine) in &self.fleet.machines {
            let namespace = &machine.id.namespace;
            used_secrets.extend(machine.expected_secret().map(|name| (namespace, name)));
            used_configs.extend(machine.config().map(|config| (namespace, &config.kind, &config.name)));
            if machine.is_azure {
                assessments.push((*origin, self.of_machine(*origin, machine)));
            }
        }
        for (origin, secret) in self.fleet.secrets.iter().filter(|(_, secret)| secret.is_meant_for_bootstrap()) {
            let namespace = &secret.id.namespace;
            if used_secrets.contains(&(namespace, secret.id.name.clone())) {
                continue;
            }
            let owner = secret.rendered_by.as_ref().map(|(_, owner)| owner);
            used_configs.extend(owner.map(|owner| (namespace, &owner.kind, &owner.name)));
            let config = owner.and_then(|owner| self.fleet.configs.get(&owner.kind, namespace, &owner.name, *origin));
            let facts = Facts { source: Source::Secret(secret), config, ..Facts::default() };
            assessments.push((*origin, self.located(self.assess_one(secret.id.clone(), facts, None), *origin)));
        }
        for entry @ (origin, (template, _)) in self.templates.iter() {
            let id = &template.id;
            let uses = if self.rollouts.of(id).is_empty() { vec![Use::default()] } else { self.rollouts.uses_of(id) };
            if !used_configs.contains(&(&id.namespace, &id.kind, &id.name)) && !uses.is_empty() {
                assessments.push((*origin, self.rules.assess_template(template, self.predict(entry, uses))));
            }
        }
        assessments
    }

    fn of_machine(&self, origin: Origin, machine: &Machine) -> Assessment {
        let mut facts = Facts { assumed_guest: self.guest, ..self.fleet.facts(origin, machine) };
        let mut predicted = None;
        if facts.secret().is_none() {
            // Manifests that have yet to be applied must bring the Secret that they name.
            let is_manifest = !facts.progress().any(|progress| progress.has_status);
            facts.source = source_in_files(&facts, is_manifest || self.fleet.has_secrets_in(&machine.id.namespace));
            let config =
                machine.config().and_then(|it| self.templates.find(&it.kind, &machine.id.namespace, &it.name, origin));
            predicted = config
                .map(|config| self.predict(config, vec![Use { guest: facts.guest(), version: machine.version() }]));
        }
        let assessment = self.assess_one(machine.id.clone(), facts, predicted.as_deref());
        self.located(assessment, self.fleet.secret_of(origin, machine).map_or(origin, |(place, _)| *place))
    }

    fn assess_one(&self, subject: Identity, facts: Facts, predicted: Option<&[Finding]>) -> Assessment {
        let facts = Facts { assumed_guest: self.guest, assumed_version: self.rules.kubernetes_version, ..facts };
        assess(subject, &facts, &Context { predicted, warn_only: self.rules.warn_only, ..Context::default() })
    }

    fn located(&self, mut assessment: Assessment, place: Origin) -> Assessment {
        assessment.locate(&self.files[place.file].name, |_| place.line);
        assessment
    }

    fn predict(
        &self,
        (origin, (template, field_lines)): &(Origin, (Template, HashMap<String, FieldLines>)),
        mut uses: Vec<Use>,
    ) -> Vec<Finding> {
        uses.iter_mut().for_each(|it| it.guest = it.guest.or(self.guest));
        let located = predict(template, &self.rules.asked(uses)).into_iter().map(|prediction| {
            let line = field_lines.get(&prediction.field).map_or(origin.line, |it| it.line_of(prediction.content_line));
            prediction.finding.located(&self.files[origin.file].name, line)
        });
        located.collect()
    }
}
