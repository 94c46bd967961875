//! Records and events, written off the request path through a bounded queue.

mod announce;
mod event;
mod joined;
mod queue;
mod record;
mod refusal;

pub use queue::{Attempt, Publisher};
pub use record::{Admission, Answer, Change, MachineRef};
pub use refusal::{Caller, Refusal, RefusedWrite};
