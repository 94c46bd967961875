//! Which join tokens a machine still needs.

use super::assessment::Assessment;
use crate::model::Facts;
use crate::model::token::NeededToken;
use crate::payload::kubeadm::join_token_id;

pub fn needed(facts: &Facts, assessment: &mut Assessment) -> Vec<NeededToken> {
    if facts.machine.is_none_or(|machine| machine.is_deleting)
        || (facts.is_single() && facts.has_node())
    {
        return Vec::new();
    }
    let stored = facts
        .payload()
        .and_then(|payload| join_token_id(payload.expose()));
    let chain = &assessment.chain;
    let submitted = chain
        .submitted
        .as_ref()
        .map(|submitted| submitted.version.seen.fingerprint());
    let mut needed = Vec::new();
    if facts.is_pool() && submitted != chain.stored().map(|stored| stored.seen.fingerprint()) {
        match facts
            .status()
            .and_then(|status| status.sent_token_id.clone())
        {
            Some(id) if Some(&id) != stored.as_ref() => needed.push(NeededToken::sent(id)),
            None if stored.is_some() => {
                let note =
                    "The token that the scale set was last sent is not known; the gate records it.";
                assessment.notes.push(note.to_owned());
            }
            _ => {}
        }
    }
    needed.extend(stored.map(|id| NeededToken { id, is_sent: false }));
    needed
}
