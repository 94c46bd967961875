//! Which join tokens a machine still needs, and what it means when one is no longer valid.

use jiff::Timestamp;

use super::Assessment;
use crate::finding::{Code, Finding};
use crate::judge::kubeadm::join_token_id;
use crate::model::{Facts, Machine};

pub struct NeededToken {
    pub id: String,
    /// It is the one that a scale set was last sent, not the one in the Secret.
    is_sent: bool,
}

impl NeededToken {
    pub fn sent(id: String) -> Self {
        Self { id, is_sent: true }
    }
}

pub enum TokenState {
    Gone,
    /// `None` for never.
    Expires(Option<Timestamp>),
}

pub fn needed(facts: &Facts, assessment: &mut Assessment) -> Vec<NeededToken> {
    if facts.machine.is_none_or(|machine| machine.is_deleting) || (facts.is_single() && facts.has_node()) {
        return Vec::new();
    }
    let stored = facts.payload().and_then(|payload| join_token_id(payload.expose()));
    let chain = &assessment.chain;
    let submitted = chain.submitted.as_ref().map(|submitted| submitted.version.seen.fingerprint());
    let mut needed = Vec::new();
    if facts.is_pool() && submitted != chain.stored().map(|stored| stored.seen.fingerprint()) {
        match facts.status().and_then(|status| status.sent_token_id.clone()) {
            Some(id) if Some(&id) != stored.as_ref() => needed.push(NeededToken::sent(id)),
            None if stored.is_some() => {
                let note = "The token that the scale set was last sent is not known; the gate records it.";
                assessment.notes.push(note.to_owned());
            }
            _ => {}
        }
    }
    needed.extend(stored.map(|id| NeededToken { id, is_sent: false }));
    needed
}

pub fn finding(token: &NeededToken, machine: &Machine, state: &TokenState, now: Timestamp) -> Option<Finding> {
    let state = match state {
        TokenState::Gone => "is gone from the workload cluster".to_owned(),
        TokenState::Expires(Some(expiry)) if *expiry < now => format!("expired at {expiry:.0}"),
        TokenState::Expires(_) => return None,
    };
    let id = &token.id;
    if !token.is_sent {
        let finding = Finding::error(Code::TokenExpired, "stored", state);
        let finding = finding.about(format!("Join token {id} in the payload of {}", machine.id));
        return Some(if machine.kind.is_single() {
            finding
        } else {
            finding.with_remedy("The bootstrap controller should rotate a pool's token. Look for a refused rotation in the pool's events, then read the controller's log.")
        });
    }
    // CAPZ sends a fresh token when it scales out, so an old one matters only to instances that are missing.
    let report = if machine.progress.missing_nodes() > 0 { Finding::error } else { Finding::warning };
    let finding =
        report(Code::TokenExpired, "sent", format!("{state}, so instances that Azure adds or reimages cannot join"));
    Some(
        finding
            .about(format!("Join token {id}, which the scale set of {} was last sent,", machine.id))
            .with_remedy("Scale the pool up through Cluster API, which sends the present token, then replace the instances that did not join."),
    )
}
