//! A join token that a machine still needs, by its public ID.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::payload::Payload;
use crate::payload::kubeadm::join_token_id;

pub struct NeededToken {
    pub id: String,
    pub role: TokenRole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TokenRole {
    /// It is in the Secret now.
    Stored,
    /// It is the one that a scale set was last sent.
    Sent,
    /// The scale set was last sent an older one, whose ID is not known.
    /// That ended no later than this.
    AfterSent,
}

impl NeededToken {
    pub fn sent(id: String) -> Self {
        Self {
            id,
            role: TokenRole::Sent,
        }
    }
}

pub enum TokenState {
    Gone,
    /// It is alive, but `cluster-info` has no signature by it.
    Unsigned,
    /// `None` for never.
    Expires(Option<Timestamp>),
}

/// A payload of a pool's that the webhook admitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdmittedToken {
    /// The public ID of its join token.
    pub id: String,
    /// What CAPZ puts in the scale set's tag when it sends this payload.
    pub hash: String,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl AdmittedToken {
    /// Adds the payload's token, unless it is the last.
    /// A few are enough, since all before them have expired.
    pub fn note(payload: &Payload, all: &mut Vec<Self>) {
        const KEPT: usize = 8;
        let Some(id) = join_token_id(payload.expose()) else {
            return;
        };
        let hash = payload.capz_hash();
        if all.iter().all(|known| known.hash != hash) {
            all.push(Self {
                id,
                hash,
                unknown: Map::new(),
            });
            all.drain(..all.len().saturating_sub(KEPT));
        }
    }
}
