//! Which objects are told of a refusal. A controller's refused write shows nowhere else in kubectl.

use bootcheck::cluster::events::Warning;
use bootcheck::finding::Finding;
use bootcheck::model::{Identity, Machine};

use crate::decision::Decision;

/// A refused machine may never exist and a held one may be deleted, so its controller is told too.
pub fn warnings_for(machine: &Machine, exists: bool, decision: Decision, findings: &[Finding]) -> Vec<Warning> {
    let reason = if decision == Decision::Refused { "BootstrapDataRejected" } else { "BootstrapDataInvalid" };
    let codes: String = findings.iter().filter(|it| it.is_error()).map(|it| it.code().as_str()).collect();
    let message = decision.explain(findings).join(" ");
    let warning =
        |about, sameness: &str| Warning::new(about, reason, &format!("{sameness} {reason} {codes}"), &message);
    let id = &machine.id;
    // A machine that is never created comes back under a new UID, and from a set under a new name.
    let unborn = || Identity { uid: String::new(), ..id.clone() };
    let own = match (exists, &machine.controller) {
        (true, _) => warning(id.clone(), &id.uid),
        (false, Some(owner)) => warning(unborn(), &format!("of {}", owner.uid)),
        (false, None) => warning(unborn(), &id.name),
    };
    let of_controller = machine.controller.as_ref().map(|owner| warning(owner.identity_in(&id.namespace), &owner.uid));
    [own].into_iter().chain(of_controller).collect()
}
