//! The configs, templates and ClusterClasses of saved manifests, with what uses each.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::manifests::{Manifests, Used, key};
use crate::analysis::{Assessment, ClassPrediction, Inputs, Waivers, predict, predict_class};
use crate::cluster::objects;
use crate::files::manifest::FieldLines;
use crate::files::{Entry, SavedFile};
use crate::finding::{Code, CodeSet, Finding};
use crate::judge::Guest;
use crate::model::{ByName, Identity, Near, Origin, Reference, Rollout, Template, Use, kind};
use crate::topology::{Class, GoTime, Topology};

type Lines = HashMap<String, FieldLines>;

pub struct SavedTemplate {
    pub template: Template,
    lines: Lines,
}

struct SavedClass {
    class: Class,
    lines: Lines,
    ignored: CodeSet,
}

#[derive(Default)]
pub struct Templates {
    templates: ByName<SavedTemplate>,
    /// Of the objects that a class may patch.
    specs: ByName<Value>,
    guests: ByName<Guest>,
    classes: ByName<SavedClass>,
    rollouts: Vec<(Origin, Rollout)>,
    clusters: Vec<(Origin, Topology)>,
}

impl SavedTemplate {
    pub fn predict(
        &self,
        origin: Origin,
        mut uses: Vec<Use>,
        manifests: &Manifests,
        files: &[SavedFile],
    ) -> Vec<Finding> {
        uses.iter_mut().for_each(|it| it.guest = it.guest.or(manifests.guest));
        let located = predict(&self.template, &manifests.rules.asked(uses)).into_iter().map(|it| {
            let line = self.lines.get(&it.field).map_or(origin.line, |lines| lines.line_of(it.content_line));
            it.finding.located(&files[origin.file].name, line)
        });
        located.collect()
    }
}

impl Templates {
    pub fn add(&mut self, Entry { object, field_lines: lines, .. }: Entry, origin: Origin) {
        let (kind, namespace, name) = (&object.kind, object.namespace(), object.name());
        let has_variables = object.uid().is_empty();
        self.rollouts.extend(objects::rollout(&object).map(|rollout| (origin, rollout)));
        self.clusters.extend(objects::topology(&object).map(|topology| (origin, topology)));
        if let Some(guest) = objects::guest_of_machines(&object) {
            self.guests.insert(kind, namespace, name, origin, guest);
        }
        if kind.ends_with("Template") {
            self.specs.insert(kind, namespace, name, origin, object.spec());
        }
        if let Some(template) = objects::template(&object) {
            let template = Template { has_variables, ..template };
            self.templates.insert(kind, namespace, name, origin, SavedTemplate { template, lines });
        } else if let Some(class) = objects::class(&object) {
            let saved = SavedClass { class: Class { has_variables, ..class }, lines, ignored: object.ignored() };
            self.classes.insert(kind, namespace, name, origin, saved);
        }
    }

    pub fn forget_file(&mut self, file: usize) {
        self.templates.forget_file(file);
        self.specs.forget_file(file);
        self.guests.forget_file(file);
        self.classes.forget_file(file);
        self.rollouts.truncate(self.rollouts.partition_point(|(origin, _)| origin.file < file));
        self.clusters.truncate(self.clusters.partition_point(|(origin, _)| origin.file < file));
    }

    pub fn find(&self, named: &Reference, namespace: &str, near: Near) -> Option<&(Origin, SavedTemplate)> {
        self.templates.find(&named.kind, namespace, &named.name, near)
    }

    pub fn assess<'a>(
        &'a self,
        manifests: &Manifests,
        files: &[SavedFile],
        used: &mut Used<'a>,
    ) -> Vec<(Origin, Assessment)> {
        let mut assessments = self.assess_classes(manifests, files, used);
        // `None` for a use that is not on Azure.
        let mut uses: HashMap<_, Vec<Option<Use>>> = HashMap::new();
        for (origin, rollout @ Rollout { id, template, .. }) in &self.rollouts {
            let near = manifests.fleet.near(*origin);
            let guest = rollout.infra.as_ref().and_then(|it| self.guests.get(&it.kind, &id.namespace, &it.name, near));
            let own = rollout.may_be_on_azure().then_some(Use { guest: guest.copied(), version: rollout.version });
            match self.templates.nearest(&template.kind, &id.namespace, &template.name, near)[..] {
                _ if *template == id.reference() => uses.entry(key(*origin, id)).or_default().push(own),
                [(place, saved)] => {
                    uses.entry(key(*place, &saved.template.id)).or_default().push(own);
                    used.extend((place.file != origin.file && own.is_some()).then(|| key(*origin, id)));
                }
                [_, _, ..] if own.is_some() => {
                    assessments.push(only(ambiguous(template), id, *origin, files));
                }
                _ => {}
            }
        }
        for (origin, saved) in self.templates.iter() {
            let key = key(*origin, &saved.template.id);
            let uses =
                uses.get(&key).map_or(vec![Use::default()], |uses| Use::different(uses.iter().flatten().copied()));
            if !used.contains(&key) && !uses.is_empty() {
                let findings = saved.predict(*origin, uses, manifests, files);
                assessments.push((*origin, manifests.rules.assess_template(&saved.template, findings)));
            }
        }
        assessments
    }

    /// A class speaks for its templates, whose text its patches may replace.
    fn assess_classes<'a>(
        &'a self,
        manifests: &Manifests,
        files: &[SavedFile],
        used: &mut Used<'a>,
    ) -> Vec<(Origin, Assessment)> {
        let (mut assessments, mut clusters) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        // A Cluster does not say what it runs on, so its neighbours must.
        let azure_files: HashSet<_> = self.guests.iter().map(|(origin, _)| origin.file).collect();
        let azure_classes: HashSet<_> =
            self.classes.iter().filter(|(_, it)| it.class.is_on_azure()).map(|(_, it)| &*it.class.id.name).collect();
        for (origin, topology) in &self.clusters {
            let ((namespace, name), near) = (topology.class(), manifests.fleet.near(*origin));
            match self.classes.nearest(kind::CLUSTER_CLASS.name, namespace, name, near)[..] {
                [(place, saved)] => {
                    clusters.entry(key(*place, &saved.class.id)).or_default().push(topology);
                    used.extend(saved.class.is_on_azure().then(|| key(*origin, &topology.cluster)));
                }
                [(_, first), _, ..] if first.class.is_on_azure() => {
                    assessments.push(only(ambiguous(&first.class.id.reference()), &topology.cluster, *origin, files));
                }
                [] if azure_files.contains(&origin.file) || azure_classes.contains(name) => {
                    let id = Identity::named(kind::CLUSTER_CLASS.name, name);
                    let finding = not_used(
                        &id.reference(),
                        "the files have none in its namespace",
                        "Check the Cluster together with its class.",
                    );
                    assessments.push(only(finding, &topology.cluster, *origin, files));
                }
                _ => {}
            }
        }
        let go_time = GoTime::default();
        for (origin, saved @ SavedClass { class, .. }) in self.classes.iter() {
            let (namespace, near, here) =
                (&class.id.namespace, manifests.fleet.near(*origin), &files[origin.file].name);
            let (mut findings, mut ignored) = (Vec::new(), saved.ignored);
            let mut references: Vec<_> = class.parts().into_iter().map(|part| part.bootstrap).collect();
            references.retain(|it| Template::layout_of(&it.kind).is_some());
            for named in &references {
                match self.templates.nearest(&named.kind, namespace, &named.name, near)[..] {
                    [(place, it)] => {
                        used.insert(key(*place, &it.template.id));
                        ignored = ignored.union(it.template.ignored);
                    }
                    [] => findings.push(left_out(named).located(here, origin.line)),
                    _ => findings.push(ambiguous(named).located(here, origin.line)),
                }
            }
            if !class.is_on_azure() || references.is_empty() {
                continue;
            }
            let predictions = predict_class(&Inputs {
                class,
                clusters: clusters.get(&key(*origin, &class.id)).map_or(&[], Vec::as_slice),
                spec_of: &|named| self.specs.get(&named.kind, namespace, &named.name, near),
                go_time: &go_time,
                asked: Use { guest: manifests.guest, version: manifests.rules.kubernetes_version },
            });
            findings.dedup();
            findings.extend(predictions.into_iter().map(|it| {
                let template = self.find(&it.template, namespace, near).filter(|_| it.source.patch.is_none());
                let (place, lines) = template.map_or((origin, &saved.lines), |(place, it)| (place, &it.lines));
                let line =
                    lines.get(&it.source.field).map_or(place.line, |lines| lines.line_of(line_in_source(&it, class)));
                it.finding.located(&files[place.file].name, line)
            }));
            let waivers = Waivers { ignored, lowered: manifests.rules.warn_only, ..Waivers::default() };
            assessments.push((*origin, Assessment::new(class.id.clone(), waivers, findings)));
        }
        assessments
    }
}

/// What a Go template gives is looked for in it by its text.
fn line_in_source(prediction: &ClassPrediction, class: &Class) -> Option<usize> {
    let (line, text) = prediction.content_line.as_ref()?;
    match class.go_template_at(&prediction.source.field) {
        Some(template) => template.lines().position(|it| it.contains(text.trim())).map(|index| index + 1),
        None => Some(*line),
    }
}

/// The result for an object of which there is just one thing to say.
fn only(finding: Finding, subject: &Identity, origin: Origin, files: &[SavedFile]) -> (Origin, Assessment) {
    let findings = vec![finding.located(&files[origin.file].name, origin.line)];
    (origin, Assessment::new(subject.clone(), Waivers::default(), findings))
}

fn not_used(named: &Reference, why: &str, remedy: &'static str) -> Finding {
    let finding = Finding::warning(Code::Unverified, "reference", format!("was not judged for this, because {why}"));
    finding.about(crate::text::escaped(&format!("{} {}", named.kind, named.name))).with_remedy(remedy)
}

fn ambiguous(named: &Reference) -> Finding {
    not_used(
        named,
        "the name is ambiguous: several files have one, and none is nearest",
        "Check each folder by itself.",
    )
}

fn left_out(named: &Reference) -> Finding {
    not_used(named, "the files leave it out", "Check the class together with its templates.")
}
