use crate::finding::{Finding, Rule, Topic};
use crate::model::Facts;
use crate::model::history::{History, Hop};
use crate::rules::check::Check;

pub const RULE: &Rule = &Rule {
    code: "changed-after-release",
    topic: Topic::Path,
    summary: "The Secret changed after it was handed on",
    detail: "The Secret no longer holds the bytes that were admitted or submitted. A VM's \
        customData is fixed when it is created, so the Secret may not show what the VM got.",
    confirmed_by: None,
    remedy: "Find what rewrote the Secret, and replace the machine if it needs the new bytes.",
};

pub const CHECKS: &[Check] = &[Check::Machine(check)];

fn check(facts: &Facts, history: &History) -> Vec<Finding> {
    let (Some(rewrite), Some(stored)) = (&history.rewrite, facts.payload()) else {
        return Vec::new();
    };
    let how = match rewrite.got_to {
        Hop::Admitted => "admitted",
        Hop::Stored => "stored when the VM was created",
        Hop::Submitted => "submitted to Azure",
        Hop::Received => "given to the VM before it was rewritten",
    };
    vec![RULE.warning(
        "rewritten",
        format!(
            "{} holds {stored}, but {} were {how}",
            facts.holder(),
            rewrite.earlier
        ),
    )]
}

/// For the write itself.
pub fn of_write(facts: &Facts) -> Finding {
    let what = format!(
        "{} is rewritten, and a VM that was already created keeps the earlier bytes",
        facts.holder()
    );
    RULE.warning("rewritten", what)
        .with_remedy("Replace the machine if its VM exists and needs the new ones.")
}
