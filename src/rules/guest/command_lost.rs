use crate::finding::{Finding, Rule, Topic};
use crate::payload::boot::{Mishap, Outcome};
use crate::rules::check::{Check, Subject};
use crate::rules::wording::{CLOUD_INIT, at_command, command_at, shell_fault};

pub const RULE: &Rule = &Rule {
    code: "command-lost",
    topic: Topic::Guest,
    summary: "A command other than kubeadm's does not run",
    detail: "A shell syntax error ends its script, so the commands from there on are lost. \
        This is found after kubeadm, in `bootCommands`, and in a script that the payload \
        writes and runs. The node may still join, so it is only ever a warning.",
    confirmed_by: Some(CLOUD_INIT),
    remedy: "Fix the command.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

fn check(subject: &Subject) -> Vec<Finding> {
    subject.mishaps().iter().filter_map(finding).collect()
}

fn finding(mishap: &Mishap) -> Option<Finding> {
    let Outcome::StepLost(reason) = mishap.outcome else {
        return None;
    };
    let fault = shell_fault(reason);
    let what = format!(
        "{} {}, so a step is lost",
        command_at(&mishap.place),
        fault.does
    );
    Some(at_command(
        RULE.warning(fault.case, what).with_remedy(fault.remedy),
        &mishap.place,
    ))
}
