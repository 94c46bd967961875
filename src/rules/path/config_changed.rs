use crate::finding::{Finding, Rule, Topic};
use crate::rules::check::{Check, Subject};

pub const RULE: &Rule = &Rule {
    code: "config-changed",
    topic: Topic::Path,
    summary: "The config changed after the payload was rendered",
    detail: "The payload lacks something that its config now declares, but it was whole when \
        it was admitted, or a node has joined with it. Or it holds all of it, in another \
        order. A single Machine's payload is never rendered again.",
    confirmed_by: None,
    remedy: "Replace the machine if it needs the change.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

/// What shows that a payload once held all that its config declared.
#[derive(Clone, Copy)]
pub enum Proof {
    Admitted,
    NodeJoined,
}

fn check(subject: &Subject) -> Vec<Finding> {
    if !subject.document.is_reordered {
        return Vec::new();
    }
    vec![RULE.warning(
        "reordered",
        "The payload holds all that its config declares, but in another order",
    )]
}

pub fn of_shortfall(proof: Proof) -> Finding {
    let proof = match proof {
        Proof::Admitted => "it was whole when it was admitted",
        Proof::NodeJoined => "a node has joined with it",
    };
    RULE.warning(
        "lacks-declared",
        format!("The payload lacks something that its config now declares, but {proof}"),
    )
}
