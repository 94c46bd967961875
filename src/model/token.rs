//! A join token that a machine still needs, by its public ID.

use jiff::Timestamp;

pub struct NeededToken {
    pub id: String,
    /// It is the one that a scale set was last sent, not the one in the Secret.
    pub is_sent: bool,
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
