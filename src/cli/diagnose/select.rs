//! Which machines a name on the command line means.

use std::collections::HashSet;

use crate::model::{Facts, Fleet, Instance, Machine, Origin};

/// The machines that `name` means, or all. Of several saved copies of one object, the last counts.
pub fn select<'a>(
    fleet: &'a Fleet,
    name: Option<&str>,
    in_scope: impl Fn(&Machine) -> bool,
) -> Vec<(Origin, &'a Machine)> {
    let mut seen = HashSet::new();
    let mut machines = Vec::new();
    for (origin, machine) in fleet.machines.iter().rev() {
        let is_meant = in_scope(machine)
            && name.is_none_or(|name| is_named(machine, &fleet.facts(*origin, machine), name));
        if is_meant && seen.insert(&machine.id) {
            machines.push((*origin, machine));
        }
    }
    machines.reverse();
    machines
}

fn is_named(machine: &Machine, facts: &Facts, name: &str) -> bool {
    if instance_named(facts, name).is_some() {
        return true;
    }
    match name.split_once('/') {
        None => machine.id.name == name || facts.is_named_in_azure(name),
        Some((kind, name)) => {
            // kubectl also takes a plural, and a group after it.
            let kind = kind
                .split('.')
                .next()
                .unwrap_or_default()
                .trim_end_matches('s');
            machine.id.name == name && kind.eq_ignore_ascii_case(&machine.id.kind)
        }
    }
}

/// The instance of a pool that has this name, with or without a kind before it.
pub fn instance_named<'a>(facts: &Facts<'a>, name: &str) -> Option<&'a (Origin, Instance)> {
    let name = name.rsplit('/').next().unwrap_or(name);
    facts
        .instances
        .iter()
        .find(|(_, instance)| instance.is_named(name))
}
