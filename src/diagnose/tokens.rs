//! Which join tokens a machine still needs.

use super::assessment::Assessment;
use crate::model::Facts;
use crate::model::token::{NeededToken, TokenRole};
use crate::payload::kubeadm::join_token_id;

const NOT_KNOWN: &str = "The token that the scale set was last sent is not known. \
    That takes --azure and a record from the webhook, or else the gate.";

pub fn needed(facts: &Facts, assessment: &mut Assessment) -> Vec<NeededToken> {
    if facts.machine.is_none_or(|machine| machine.is_deleting)
        || (facts.is_single() && facts.has_node())
    {
        return Vec::new();
    }
    let stored = facts
        .payload()
        .and_then(|payload| join_token_id(payload.expose()));
    let mut needed = Vec::new();
    if facts.is_pool() && !was_sent_stored_bytes(facts, assessment) {
        match last_sent(facts, assessment.hash_tag.as_deref()) {
            Some(token) if Some(&token.id) != stored.as_ref() => needed.push(token),
            None if stored.is_some() => assessment.notes.push(NOT_KNOWN.to_owned()),
            _ => {}
        }
    }
    needed.extend(stored.map(|id| NeededToken {
        id,
        role: TokenRole::Stored,
    }));
    needed
}

fn was_sent_stored_bytes(facts: &Facts, assessment: &Assessment) -> bool {
    if let (Some(tag), Some(payload)) = (&assessment.hash_tag, facts.payload()) {
        return **tag == payload.capz_hash();
    }
    let chain = &assessment.chain;
    let submitted = chain
        .submitted
        .as_ref()
        .map(|submitted| submitted.version.seen.fingerprint());
    submitted == chain.stored().map(|stored| stored.seen.fingerprint())
}

/// The gate records the token that it saw.
/// Without the gate, the scale set's tag says which admitted payload was sent.
pub fn last_sent(facts: &Facts, hash_tag: Option<&str>) -> Option<NeededToken> {
    let status = facts.status()?;
    let admitted = hash_tag.and_then(|tag| status.tokens.iter().find(|token| token.hash == tag));
    if let Some(id) = admitted
        .map(|token| &token.id)
        .or(status.sent_token_id.as_ref())
    {
        return Some(NeededToken::sent(id.clone()));
    }
    // The tag is that of none of them, so it is of a payload from before the oldest.
    let oldest = status.tokens.first().filter(|_| hash_tag.is_some())?;
    Some(NeededToken {
        id: oldest.id.clone(),
        role: TokenRole::AfterSent,
    })
}
