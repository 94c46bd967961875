use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::{History, MismatchKind};
use crate::rules::check::Check;
use crate::rules::wording::unless_rewritten;

pub const RULE: &Rule = &Rule {
    code: "received-differs",
    topic: Topic::Path,
    summary: "The guest got other data",
    detail: "The node's log or its copy of the data does not match what was sent. Ignition \
        prefers the VM's userData to its customData, so look there too.",
    confirmed_by: None,
    remedy: "Check that the evidence is this machine's. If it is, delete the machine and \
        create it again.",
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(_: &Facts, history: &History) -> Vec<Finding> {
    let Some(mismatch) = &history.mismatch else {
        return Vec::new();
    };
    let what = match &mismatch.kind {
        MismatchKind::Other { received, expected } => {
            format!("The guest received {received}, where {expected} were expected")
        }
        MismatchKind::OtherHash => {
            "The guest received a config with another hash than the Secret's".to_owned()
        }
        _ => return Vec::new(),
    };
    vec![unless_rewritten(RULE.error("received", what), mismatch)]
}
