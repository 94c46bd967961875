//! A rendered Secret is mended through its config, and how depends on whether it is rendered again.

use super::{Case, Vantage};
use crate::finding::{Code, Finding};

pub fn fit_to_rendered(finding: &mut Finding, case: &Case, vantage: Vantage) {
    let owner = case.secret.and_then(|secret| secret.rendered_by.as_ref());
    let config = owner.map_or("its config".to_owned(), |(_, owner)| format!("{} {}", owner.kind, owner.name));
    let is_pool = case.machine.is_some_and(|machine| !machine.kind.is_single());
    // Until the machine names the Secret, the controller is still trying to write it.
    let is_retried = vantage == Vantage::Write && case.machine.is_none_or(|machine| machine.secret_name.is_none());
    finding.remedy = match (matches!(finding.code, Code::Truncated | Code::Empty), is_retried, is_pool) {
        (true, true, _) => "Find what cuts the Secret on its way, such as a mutating webhook; the bootstrap controller retries by itself.".to_owned(),
        (true, false, false) => "Write the whole payload, or delete the Machine to have a new one rendered.".to_owned(),
        (true, false, true) => "Write the whole payload, or give the pool a new config to have one rendered.".to_owned(),
        (false, true, _) => format!("{} Do so in {config} and in its template; the Secret is then rendered again by itself.", finding.remedy),
        (false, false, false) => format!("{} Do so in the template of {config}, then delete the Machine; deleting alone repeats the fault.", finding.remedy),
        (false, false, true) => format!("{} Do so in {config}; a pool that has nodes is rendered again when its token rotates, and any other needs a new config.", finding.remedy),
    };
}
