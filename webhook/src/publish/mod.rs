//! Records and events, written off the request path through a bounded queue.

mod admission;
mod announce;
mod event;
mod joined;
mod machine_ref;
mod queue;
mod record;
mod refusal;

pub use admission::Admission;
pub use machine_ref::MachineRef;
pub use queue::{Attempt, Publisher};
pub use record::{Answer, Change};
pub use refusal::{Caller, Refusal, RefusedWrite};
