//! A rendered Secret is fixed through its config, and how depends on whether it is rendered again.

use super::Moment;
use crate::finding::{Code, Finding};
use crate::model::Facts;

/// The controller renders a pool again only while it has all its nodes, and a new config adopts a Secret
/// that the pool still names.
const RENDER_POOL: &str = "point the pool's bootstrap.configRef at a copy of that config under a new name, and \
    remove its bootstrap.dataSecretName in the same edit";
const REFUSED_ROTATION: &str = "A refused rotation is not retried for some minutes, and the stored Secret's join \
    token is about to expire, after which new instances cannot join.";

pub fn for_rendered(finding: &Finding, facts: &Facts, moment: Moment) -> String {
    let owner = facts.secret().and_then(|secret| secret.rendered_by.as_ref());
    let config = owner.map_or("its config".to_owned(), |(_, owner)| format!("{} {}", owner.kind, owner.name));
    let is_cut = matches!(finding.code(), Code::Truncated | Code::Empty);
    let fix = &finding.remedy;
    // Until the machine names the Secret, the controller is still trying to write it.
    if moment == Moment::Writing && facts.machine.is_none_or(|machine| machine.secret_name().is_none()) {
        return if is_cut {
            "Find what cuts the Secret on its way, such as a mutating webhook; the bootstrap controller retries a refused write.".to_owned()
        } else {
            format!("{fix} {}", while_refused(&config, facts))
        };
    }
    let remedy = match (is_cut, facts.is_pool()) {
        (true, false) => "Write the whole payload, or delete the Machine to have a new one rendered.".to_owned(),
        (false, false) => {
            format!(
                "{fix} Do so in the template of {config}, then delete the Machine; deleting alone repeats the fault."
            )
        }
        (true, true) => format!("Write the whole payload, or have {config} rendered again: {RENDER_POOL}."),
        (false, true) => format!("{fix} Do so in {config}, then {RENDER_POOL}."),
    };
    if moment == Moment::Writing && facts.is_pool() { format!("{REFUSED_ROTATION} {remedy}") } else { remedy }
}

/// A machine's config is a copy, which no later edit of the template changes.
fn while_refused(config: &str, facts: &Facts) -> String {
    if facts.machine.is_some_and(|machine| machine.controller.is_some() && machine.kind.is_single()) {
        format!("Do so in the template of {config}, then delete the Machine, which keeps its copy of the old template.")
    } else {
        format!("Do so in {config}; the controller tries again for as long as the Secret is refused.")
    }
}
