//! The machines and Secrets of saved manifests. A reference takes the nearest object of its name.

use std::collections::HashSet;
use std::path::Path;

use super::templates::Templates;
use crate::analysis::{Assessment, Context, assess, source_in_files};
use crate::cli::RuleArgs;
use crate::cluster::objects;
use crate::files::{self, Entry, SavedFile};
use crate::finding::{Finding, Verdict};
use crate::judge::kubeadm::variables::fill;
use crate::judge::{Guest, Payload, STAND_IN};
use crate::model::{Data, Facts, Fleet, Identity, Joined, Machine, Origin, Secret, SecretKey, Source, Use, kind};

pub struct Manifests {
    pub guest: Option<Guest>,
    pub rules: RuleArgs,
    pub fleet: Fleet,
    templates: Templates,
    /// The machines in the files that have their node.
    joined: Vec<Joined>,
    /// The Secrets that have `${NAME}` in their `stringData`.
    with_variables: HashSet<Origin>,
    /// The Secrets that a MachineDeployment names, by namespace and name.
    of_rollouts: HashSet<(String, String)>,
}

/// The objects that some result has spoken for. Several may share a line.
pub type Used<'a> = HashSet<(Origin, &'a str, &'a str)>;

pub fn key(origin: Origin, id: &Identity) -> (Origin, &str, &str) {
    (origin, &id.kind, &id.name)
}

impl Manifests {
    pub fn new(guest: Option<Guest>, rules: RuleArgs) -> Self {
        Self {
            guest,
            rules,
            fleet: Fleet::default(),
            templates: Templates::default(),
            joined: Vec::new(),
            with_variables: HashSet::new(),
            of_rollouts: HashSet::new(),
        }
    }

    pub fn add(&mut self, entry: Entry, file: usize) {
        let (origin, object) = (Origin { file, line: entry.line }, &entry.object);
        let mut values =
            [SecretKey::Value, SecretKey::UserData].into_iter().filter_map(|key| object.written_value(key));
        if object.uid().is_empty() && values.any(|value| value.contains("${")) {
            self.with_variables.insert(origin);
        }
        self.of_rollouts.extend(objects::secret_of_rollout(object).map(|name| (object.namespace().to_owned(), name)));
        files::add_to(&mut self.fleet, object, origin);
        self.templates.add(entry, origin);
    }

    pub fn forget_file(&mut self, file: usize) {
        self.fleet.forget_file(file);
        self.templates.forget_file(file);
    }

    /// One for each machine and class, and for each Secret and config that none of those uses. Also the files that were used.
    pub fn assess(mut self, files: &[SavedFile]) -> (Vec<(Origin, Assessment)>, Vec<usize>) {
        let folder = |file: &SavedFile| Path::new(&file.name).parent().unwrap_or(Path::new("")).to_owned();
        self.fleet.folders = files.iter().map(folder).collect();
        self.withhold_kustomize_patches(files);
        self.joined = self.fleet.joined_machines();
        self.joined.extend(self.fleet.records.iter().flat_map(|(_, record)| record.status.joined.clone()));
        let (mut assessments, mut used, mut referred) = (Vec::new(), Used::new(), self.of_rollouts.clone());
        for (origin, machine) in &self.fleet.machines {
            let namespace = &machine.id.namespace;
            used.extend(self.fleet.secret_of(*origin, machine).map(|(place, secret)| key(*place, &secret.id)));
            let config = machine.config().and_then(|it| self.templates.find(it, namespace, self.fleet.near(*origin)));
            used.extend(config.map(|(place, it)| key(*place, &it.template.id)));
            if machine.is_azure {
                referred.extend(machine.expected_secret().map(|name| (namespace.clone(), name)));
                assessments.push((*origin, self.of_machine(*origin, machine, files)));
            }
        }
        for (origin, secret) in self.fleet.secrets.iter() {
            let (namespace, near) = (&secret.id.namespace, self.fleet.near(*origin));
            let is_wanted = referred.contains(&(namespace.clone(), secret.id.name.clone()))
                || if files[origin.file].is_named {
                    secret.is_meant_for_bootstrap()
                } else {
                    secret.is_plainly_bootstrap()
                };
            if !is_wanted || used.contains(&key(*origin, &secret.id)) {
                continue;
            }
            let owner = secret.rendered_by.as_ref().map(|(_, owner)| owner.identity_in(namespace).reference());
            let config = owner.as_ref().and_then(|it| self.fleet.configs.find(&it.kind, namespace, &it.name, near));
            let config = config.filter(|(place, _)| self.is_secret_of(*place, *origin, secret));
            let template = owner.filter(|_| config.is_some()).and_then(|it| self.templates.find(&it, namespace, near));
            used.extend(template.map(|(place, it)| key(*place, &it.template.id)));
            let facts = Facts { source: Source::Secret(secret), config: config.map(|(_, it)| it), ..Facts::default() };
            assessments.push((*origin, self.of_secret_at(*origin, &secret.id, facts, None, files)));
        }
        assessments.extend(self.templates.assess(&self, files, &mut used));
        (assessments, used.into_iter().map(|(origin, ..)| origin.file).collect())
    }

    /// A Secret with no payload, beside a kustomization, may only add to a namesake that has one.
    fn withhold_kustomize_patches(&mut self, files: &[SavedFile]) {
        let Fleet { secrets, folders, .. } = &mut self.fleet;
        let is_kustomization =
            |file: &&SavedFile| Path::new(&file.name).file_stem().is_some_and(|it| it == "kustomization");
        let overlays: HashSet<_> = files.iter().filter(is_kustomization).map(|file| &folders[file.index]).collect();
        let is_bare = |secret: &Secret| secret.value == Data::Missing && secret.user_data == Data::Missing;
        let whole: HashSet<_> =
            secrets.iter().filter(|(_, it)| !is_bare(it)).map(|(_, it)| it.id.name.clone()).collect();
        for (origin, secret) in secrets.iter_mut() {
            if is_bare(secret) && whole.contains(&secret.id.name) && overlays.contains(&folders[origin.file]) {
                (secret.value, secret.user_data) =
                    (Data::Withheld("a kustomize patch"), Data::Withheld("a kustomize patch"));
            }
        }
    }

    /// A config in another folder may have its own Secret of this name, and then says nothing of this one.
    fn is_secret_of(&self, config: Origin, origin: Origin, Secret { id, .. }: &Secret) -> bool {
        let own = self.fleet.secrets.find(&id.kind, &id.namespace, &id.name, self.fleet.near(config));
        own.is_some_and(|(place, _)| *place == origin)
    }

    fn of_machine(&self, origin: Origin, machine: &Machine, files: &[SavedFile]) -> Assessment {
        let (namespace, near) = (&machine.id.namespace, self.fleet.near(origin));
        let mut facts = Facts { assumed_guest: self.guest, joined: &self.joined, ..self.fleet.facts(origin, machine) };
        if let Some((place, secret)) = self.fleet.secret_of(origin, machine) {
            let config = machine.config().and_then(|it| self.fleet.configs.find(&it.kind, namespace, &it.name, near));
            facts.config =
                facts.config.filter(|_| config.is_some_and(|(it, _)| self.is_secret_of(*it, *place, secret)));
            return self.of_secret_at(*place, &machine.id, facts, None, files);
        }
        // Manifests that have yet to be applied must bring the Secret that they name.
        let is_manifest = !facts.progress().any(|progress| progress.has_status);
        let rivals =
            self.fleet.secrets.all(kind::SECRET.name, namespace, &machine.expected_secret().unwrap_or_default());
        facts.source = match rivals {
            [] => source_in_files(&facts, is_manifest || self.fleet.has_secrets_in(namespace)),
            _ => Source::Ambiguous,
        };
        let config = machine.config().and_then(|it| self.templates.find(it, namespace, near));
        let uses = vec![Use { guest: facts.guest(), version: machine.version() }];
        let predicted = config.map(|(place, config)| config.predict(*place, uses, self, files));
        self.of_secret_at(origin, &machine.id, facts, predicted.as_deref(), files)
    }

    /// `place` is the Secret's, or else the machine's.
    fn of_secret_at(
        &self,
        place: Origin,
        id: &Identity,
        facts: Facts,
        predicted: Option<&[Finding]>,
        files: &[SavedFile],
    ) -> Assessment {
        let mut assessment = self.assess_one(id.clone(), facts, predicted);
        let is_unfilled = assessment.verdict() != Verdict::Pass && self.with_variables.contains(&place);
        if let Some(secret) = facts.secret().filter(|_| is_unfilled) {
            let with = |change: fn(&Data) -> Data| {
                let secret =
                    Secret { value: change(&secret.value), user_data: change(&secret.user_data), ..secret.clone() };
                self.assess_one(id.clone(), Facts { source: Source::Secret(&secret), ..facts }, predicted)
            };
            let other = with(filled);
            if other.verdict() > assessment.verdict() {
                assessment = other;
                assessment.notes.push(
                    "It was judged with stand-ins for its variables, so its length and hash will differ.".to_owned(),
                );
            }
            if assessment.findings().iter().any(|it| it.is_error() && !it.is_about_guest()) {
                assessment =
                    Some(with(withheld_if_shapeless)).filter(|it| it.verdict() > Verdict::Fail).unwrap_or(assessment);
            }
        }
        assessment.locate(&files[place.file].name, |_| place.line);
        assessment
    }

    pub fn assess_one(&self, subject: Identity, facts: Facts, predicted: Option<&[Finding]>) -> Assessment {
        let facts = Facts { assumed_guest: self.guest, assumed_version: self.rules.kubernetes_version, ..facts };
        assess(subject, &facts, &Context { predicted, warn_only: self.rules.warn_only, ..Context::default() })
    }
}

fn filled(data: &Data) -> Data {
    let text = data.payload().and_then(|payload| std::str::from_utf8(payload.expose()).ok());
    text.map_or_else(|| data.clone(), |text| Data::Bytes(Payload::new(fill(text).into_owned())))
}

/// A variable on a line of its own may bring any structure, or the end.
fn withheld_if_shapeless(data: &Data) -> Data {
    let text = data.payload().map(|payload| String::from_utf8_lossy(payload.expose())).unwrap_or_default();
    let is_shapeless = fill(&text).lines().any(|line| line.trim() == STAND_IN);
    if is_shapeless { Data::Withheld("text with whole lines yet to be filled in") } else { data.clone() }
}
