//! `bootcheck check`: judges saved payloads and manifests, with no cluster.

mod templates;

use std::collections::HashSet;
use std::path::PathBuf;

use crate::cluster::files::{self, Loaded};
use crate::cluster::{Fleet, Identity, Origin};
use crate::examine::Case;
use crate::finding::{Code, Finding, Location};
use crate::payload::{self, Expectation, Guest, Payload};
use crate::report::Outcome;
use templates::Templates;

pub fn check(paths: &[PathBuf], guest: Option<Guest>) -> Vec<Outcome> {
    let (mut fleet, mut templates) = (Fleet::default(), Templates::default());
    let (mut names, mut outcomes) = (Vec::new(), Vec::new());
    files::load(paths, |source| {
        let file = names.len();
        match source.content {
            Loaded::Objects(entries) => {
                for entry in entries {
                    let origin = Origin { file, line: entry.line };
                    fleet.add(&entry.object, origin);
                    templates.add(entry, origin);
                }
            }
            Loaded::Payload(payload) => {
                outcomes.push((Origin { file, line: 1 }, of_raw(&source.name, &payload, guest)))
            }
            Loaded::Unreadable(cause) => outcomes.push((Origin { file, line: 1 }, unreadable(&source.name, &cause))),
        }
        names.push(source.name);
    });
    outcomes.extend(of_objects(&fleet, &templates, &names, guest));
    outcomes.sort_by_key(|(origin, _)| (origin.file, origin.line));
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

pub fn unreadable(file: &str, cause: &str) -> Outcome {
    let finding = Finding::warning(Code::NotChecked, format!("Cannot read {file}: {cause}."));
    Outcome::new(
        Identity::named("File", file),
        vec![finding.with_remedy("Mend the file or its name, and run this again.")],
    )
}

fn of_raw(file: &str, payload: &Payload, guest: Option<Guest>) -> Outcome {
    let judgement = payload::judge(payload.expose(), guest, Expectation::default());
    let located = |finding: Finding| {
        let location = Some(Location { file: file.to_owned(), line: finding.line.unwrap_or(1) });
        Finding { location, ..finding.about("The payload") }
    };
    let mut outcome =
        Outcome::new(Identity::named("File", file), judgement.findings.into_iter().map(located).collect());
    outcome.hops.stored = Some(payload.fingerprint().into());
    outcome.completeness = Some(judgement.completeness);
    outcome
}

/// One outcome for each machine, and for each Secret and config that no machine refers to.
fn of_objects(fleet: &Fleet, templates: &Templates, files: &[String], guest: Option<Guest>) -> Vec<(Origin, Outcome)> {
    let mut outcomes = Vec::new();
    let mut add = |origin: Origin, place: Origin, mut outcome: Outcome| {
        for finding in outcome.findings.iter_mut().filter(|finding| finding.location.is_none()) {
            finding.location = Some(Location { file: files[place.file].clone(), line: place.line });
        }
        outcomes.push((origin, outcome));
    };
    let (mut used_secrets, mut used_configs) = (HashSet::new(), HashSet::new());
    for (origin, machine) in &fleet.machines {
        let namespace = machine.id.namespace.as_str();
        used_secrets.extend(machine.expected_secret().map(|name| (namespace, name)));
        used_configs
            .extend(machine.config.as_ref().map(|config| (namespace, config.kind.as_str(), config.name.as_str())));
        if !machine.is_azure {
            continue;
        }
        let case = Case { assumed_guest: guest, ..fleet.case(*origin, machine) };
        let mut outcome = Outcome::of_case(machine.id.clone(), &case);
        // With no Secret yet, the config tells what the payload will be.
        if let Some(predicted) = case.secret.is_none().then(|| templates.of_machine(*origin, &case, files)).flatten() {
            outcome.findings.retain(|finding| machine.secret_name.is_some() || finding.code != Code::SecretMissing);
            outcome.findings.extend(predicted);
        }
        add(*origin, fleet.secret_of(*origin, machine).map_or(*origin, |(place, _)| *place), outcome);
    }
    for (origin, secret) in fleet.secrets.iter().filter(|(_, secret)| secret.is_meant_for_bootstrap()) {
        let namespace = secret.id.namespace.as_str();
        if used_secrets.contains(&(namespace, secret.id.name.clone())) {
            continue;
        }
        let owner = secret.rendered_by.as_ref().map(|(_, owner)| owner);
        used_configs.extend(owner.map(|owner| (namespace, owner.kind.as_str(), owner.name.as_str())));
        let config = owner.and_then(|owner| fleet.configs.get(&owner.kind, namespace, &owner.name, *origin));
        let case = Case { secret: Some(secret), config, assumed_guest: guest, ..Case::default() };
        add(*origin, *origin, Outcome::of_case(secret.id.clone(), &case));
    }
    let is_used = |id: &Identity| used_configs.contains(&(id.namespace.as_str(), id.kind.as_str(), id.name.as_str()));
    for (origin, outcome) in templates.on_their_own(&is_used, guest, files) {
        add(origin, origin, outcome);
    }
    outcomes
}
