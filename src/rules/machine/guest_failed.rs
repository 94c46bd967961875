use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::History;
use crate::rules::check::Check;
use crate::rules::wording::shown_in_log;

pub const RULE: &Rule = &Rule {
    code: "guest-failed",
    topic: Topic::Machine,
    summary: "The node's log shows a failure",
    detail: "It says that cloud-init, cloudbase-init or Ignition did not use the \
        data, or that its commands failed.",
    confirmed_by: None,
    remedy: "Read the log at that line, fix the cause, then delete the machine and create it \
        again.",
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(_: &Facts, history: &History) -> Vec<Finding> {
    history
        .on_node
        .iter()
        .map(|explanation| shown_in_log(RULE, explanation, "the node's log"))
        .collect()
}
