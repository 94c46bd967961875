//! The configs, templates and ClusterClasses of saved manifests, and the objects that use them.

use std::collections::HashMap;

use serde_json::Value;

use crate::cluster::objects;
use crate::files::Entry;
use crate::files::manifest::FieldLines;
use crate::finding::RuleSet;
use crate::model::{ByName, Identity, Near, Origin, Reference, Rollout, Template};
use crate::payload::Guest;
use crate::predict::topology::{Class, Topology};

type Lines = HashMap<String, FieldLines>;

pub struct SavedTemplate {
    pub template: Template,
    pub lines: Lines,
}

pub struct SavedClass {
    pub class: Class,
    pub lines: Lines,
    pub ignored: RuleSet,
}

#[derive(Default)]
pub struct Saved {
    pub templates: ByName<SavedTemplate>,
    /// Of the objects that a class may patch.
    pub specs: ByName<Value>,
    pub guests: ByName<Guest>,
    pub classes: ByName<SavedClass>,
    pub rollouts: Vec<(Origin, Rollout)>,
    pub clusters: Vec<(Origin, Topology)>,
}

impl Saved {
    pub fn add(
        &mut self,
        Entry {
            object,
            field_lines: lines,
            ..
        }: Entry,
        origin: Origin,
    ) {
        let Identity {
            kind,
            namespace,
            name,
            ..
        } = &object.identity();
        let has_variables = object.uid().is_empty();
        self.rollouts
            .extend(objects::rollout(&object).map(|rollout| (origin, rollout)));
        self.clusters
            .extend(objects::topology(&object).map(|topology| (origin, topology)));
        if let Some(guest) = objects::guest_of_machines(&object) {
            self.guests.insert(kind, namespace, name, origin, guest);
        }
        if kind.ends_with("Template") {
            self.specs
                .insert(kind, namespace, name, origin, object.spec());
        }
        if let Some(template) = objects::template(&object) {
            let template = Template {
                has_variables,
                ..template
            };
            self.templates.insert(
                kind,
                namespace,
                name,
                origin,
                SavedTemplate { template, lines },
            );
        } else if let Some(class) = objects::class(&object) {
            let saved = SavedClass {
                class: Class {
                    has_variables,
                    ..class
                },
                lines,
                ignored: object.ignored(),
            };
            self.classes.insert(kind, namespace, name, origin, saved);
        }
    }

    pub fn forget_file(&mut self, file: usize) {
        self.templates.forget_file(file);
        self.specs.forget_file(file);
        self.guests.forget_file(file);
        self.classes.forget_file(file);
        self.rollouts.truncate(
            self.rollouts
                .partition_point(|(origin, _)| origin.file < file),
        );
        self.clusters.truncate(
            self.clusters
                .partition_point(|(origin, _)| origin.file < file),
        );
    }

    pub fn template(
        &self,
        named: &Reference,
        namespace: &str,
        near: Near,
    ) -> Option<&(Origin, SavedTemplate)> {
        self.templates
            .find(&named.kind, namespace, &named.name, near)
    }
}
