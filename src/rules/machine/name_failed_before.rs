use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::{EarlierFailure, History};
use crate::rules::check::Check;
use crate::text::escaped;

pub const RULE: &Rule = &Rule {
    code: "name-failed-before",
    topic: Topic::Machine,
    summary: "An earlier VM of this name failed too",
    detail: "When a name is used again, the controller can adopt the failed VM, disk or \
        network interface instead of creating one.",
    confirmed_by: None,
    remedy: "Delete the VM, disk and network interface of that name in Azure before you create \
        the machine again.",
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(facts: &Facts, history: &History) -> Vec<Finding> {
    let finding = |failure: &EarlierFailure| {
        match failure {
        EarlierFailure::Event(code) => {
            let name = escaped(facts.machine.map_or("", |machine| &machine.id.name));
            RULE.warning("event", format!("An earlier machine named {name} failed too, with {code}"))
        }
        EarlierFailure::Files { vm, count } => RULE.warning(
            "files",
            format!("{vm} fails in each of {count} files. If these are separate attempts, the name has failed before"),
        ),
        EarlierFailure::Leftover(code) => {
            RULE.warning("older-vm", format!("The older VM failed too, with {}", code.as_deref().unwrap_or("no code")))
        }
    }
    };
    history.earlier_failures.iter().map(finding).collect()
}
