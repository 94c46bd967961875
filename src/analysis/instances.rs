//! A pool's instances, one by one. The pool itself only shows that it lacks a node.

use super::{Clock, failures};
use crate::finding::{Code, Field, Finding};
use crate::model::azure::Reason;
use crate::model::{Facts, Instance};
use crate::text::escaped;

/// One for each instance that has failed or waited too long. `failed_in_azure` have a finding already.
pub fn findings(facts: &Facts, clock: Clock, failed_in_azure: &[&str]) -> Vec<Finding> {
    let finding = |instance: &Instance| {
        let subject = format!("Instance {}", escaped(&instance.name));
        let finding = if instance.progress.vm_failed {
            let code = instance.progress.azure_codes.first();
            failures::finding(&subject, &code.map_or(Reason::State, |code| Reason::Code(code.clone())))
        } else {
            let waited = clock.overdue(instance.created?)?;
            Finding::error(Code::NeverJoined, "instance", format!("has a VM, but no Node has joined in {waited}"))
                .about(subject)
        };
        Some(finding.at(Field::Named(instance.name.clone())))
    };
    let is_new = |instance: &&Instance| !failed_in_azure.iter().any(|name| instance.is_named(name));
    facts.instances_without_node().into_iter().filter(is_new).filter_map(finding).collect()
}
