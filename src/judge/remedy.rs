//! A rendered Secret is fixed through its config, and how depends on whether it is rendered again.

use crate::finding::Finding;
use crate::model::Facts;
use crate::rules::payload::{empty, truncated};

/// The controller renders a pool again only while it has all its nodes,
/// and a new config adopts a Secret that the pool still names.
const RENDER_POOL: &str = "point the pool's bootstrap.configRef at a copy of that config under a new name, and \
    remove its bootstrap.dataSecretName in the same edit";
const REFUSED_ROTATION: &str = "A refused rotation is not retried for some minutes, and the stored Secret's join \
    token is about to expire, after which new instances cannot join.";

/// Why some bytes are examined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// They are being written to the Secret, and an error refuses that.
    SecretWrite,
    /// They have just been written.
    AfterSecretWrite,
    /// They are stored, and an error keeps a VM from being made of them.
    BeforeVm,
    /// They are stored, and an error is only reported.
    Report,
}

impl Occasion {
    /// Such bytes cannot be older than their config, and no node has joined with them yet.
    pub(super) fn has_new_bytes(self) -> bool {
        matches!(self, Self::SecretWrite | Self::AfterSecretWrite)
    }
}

/// The finding's own remedy says what to change. This adds where, and what to do then.
pub fn for_rendered(finding: &Finding, facts: &Facts, occasion: Occasion) -> String {
    let owner = facts
        .secret()
        .and_then(|secret| secret.rendered_by.as_ref());
    let config = owner.map_or("its config".to_owned(), |(_, owner)| {
        format!("{} {}", owner.kind, owner.name)
    });
    // No edit of the config mends these.
    let has_lost_bytes = [truncated::RULE, empty::RULE].contains(&finding.rule());
    let fix = &finding.remedy;
    // A machine's config is a copy, which no later edit of the template changes.
    let in_template = format!("{fix} Do so in the template of {config}, then delete the Machine.");

    // Until the machine names the Secret, the controller is still trying to write it.
    let is_write = occasion == Occasion::SecretWrite;
    if is_write
        && facts
            .machine
            .is_none_or(|machine| machine.secret_name().is_none())
    {
        let is_from_template = facts.is_single()
            && facts
                .machine
                .is_some_and(|machine| machine.controller.is_some());
        return if has_lost_bytes {
            "Find what cuts the Secret on its way, such as a mutating webhook. The controller tries again.".to_owned()
        } else if is_from_template {
            in_template
        } else {
            format!("{fix} Do so in {config}. The controller tries again.")
        };
    }
    if !facts.is_pool() {
        let rewrite = "Write the whole payload, or delete the Machine to have a new one rendered.";
        return if has_lost_bytes {
            rewrite.to_owned()
        } else {
            in_template
        };
    }
    let remedy = if has_lost_bytes {
        format!("Write the whole payload, or have {config} rendered again: {RENDER_POOL}.")
    } else {
        format!("{fix} Do so in {config}, then {RENDER_POOL}.")
    };
    if is_write {
        format!("{REFUSED_ROTATION} {remedy}")
    } else {
        remedy
    }
}
