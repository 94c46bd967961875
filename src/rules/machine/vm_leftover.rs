use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::History;
use crate::rules::check::Check;

pub const RULE: &Rule = &Rule {
    code: "vm-leftover",
    topic: Topic::Machine,
    summary: "A VM of this name is older than the machine",
    detail: "The machine has no node, and Azure holds an older VM with its name. The \
        controller adopts that VM and never sends the new payload. After a move or a restore, \
        every VM is older than its machine.",
    confirmed_by: None,
    remedy: "Make sure that the VM is unused, and that the cluster was not just moved. Delete \
        the VM in Azure, then delete the machine and create it again.",
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(facts: &Facts, history: &History) -> Vec<Finding> {
    let (Some(created), Some(machine)) = (history.leftover_created, facts.machine) else {
        return Vec::new();
    };
    vec![RULE.error(
        "older-vm",
        format!(
            "Azure holds a VM of this name from {created:.0}, before {} existed",
            machine.id
        ),
    )]
}
