//! Kubeadm configs and templates in saved manifests, judged before any payload exists.

use std::collections::HashMap;

use crate::cluster::files::Entry;
use crate::cluster::template::Template;
use crate::cluster::{Identity, Origin, Reference, guest_of};
use crate::examine::{Case, Ignore};
use crate::finding::{Finding, Location};
use crate::payload::Guest;
use crate::report::Outcome;

#[derive(Default)]
pub struct Templates {
    entries: Vec<(Origin, Entry)>,
    /// The infrastructure template that a MachineDeployment pairs with each config template.
    infra_of: HashMap<(String, String), Reference>,
    guests: HashMap<(String, String), Guest>,
}

impl Templates {
    pub fn add(&mut self, entry: Entry, origin: Origin) {
        let object = &entry.object;
        let (namespace, spec) = (object.metadata.namespace.clone(), &object.spec["template"]["spec"]);
        if let (Some(config), Some(infra)) =
            (Reference::parse(&spec["bootstrap"]["configRef"]), Reference::parse(&spec["infrastructureRef"]))
        {
            self.infra_of.insert((namespace, config.name), infra);
        } else if let Some(guest) = guest_of(&spec["osDisk"]).filter(|_| object.kind == "AzureMachineTemplate") {
            self.guests.insert((namespace, object.metadata.name.clone()), guest);
        } else if Template::of(object).is_some() {
            self.entries.push((origin, entry));
        }
    }

    /// `None` if the machine's config is not among the files.
    pub fn of_machine(&self, near: Origin, case: &Case, files: &[String]) -> Option<Vec<Finding>> {
        let (machine, config) = (case.machine?, case.machine?.config.as_ref()?);
        let named = self.entries.iter().filter(|(_, Entry { object, .. })| {
            object.metadata.name == config.name
                && object.kind == config.kind
                && object.metadata.namespace == machine.id.namespace
        });
        let (origin, entry) = named.max_by_key(|(origin, _)| origin.file == near.file)?;
        Some(predict(entry, &files[origin.file], case.guest(), case.ignore()))
    }

    pub fn on_their_own(
        &self,
        is_used: &dyn Fn(&Identity) -> bool,
        guest: Option<Guest>,
        files: &[String],
    ) -> Vec<(Origin, Outcome)> {
        let outcome = |(origin, entry): &(Origin, Entry)| {
            let id = Some(entry.object.identity()).filter(|id| !is_used(id))?;
            let paired = || self.infra_of.get(&(id.namespace.clone(), id.name.clone())).cloned();
            let infra = Template::of(&entry.object)?.infra().or_else(paired);
            if infra.as_ref().is_some_and(|infra| !infra.kind.starts_with("Azure")) {
                return None;
            }
            let guest = infra.and_then(|infra| self.guests.get(&(id.namespace.clone(), infra.name)).copied()).or(guest);
            Some((*origin, Outcome::new(id, predict(entry, &files[origin.file], guest, Ignore::default()))))
        };
        self.entries.iter().filter_map(outcome).collect()
    }
}

fn predict(entry: &Entry, file: &str, guest: Option<Guest>, ignore: Ignore) -> Vec<Finding> {
    let predictions = Template::of(&entry.object).map(|template| template.predict(guest, ignore)).unwrap_or_default();
    let located = predictions.into_iter().map(|prediction| {
        let line =
            entry.field_lines.get(&prediction.field).map_or(entry.line, |lines| lines.line_of(prediction.content_line));
        Finding { location: Some(Location { file: file.to_owned(), line }), ..prediction.finding }
    });
    located.collect()
}
