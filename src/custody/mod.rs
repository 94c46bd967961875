//! The payload's path: what each hop saw, and what a difference between hops means. No I/O.

mod drift;
mod record;
mod submission;

pub use drift::{drift, observed_submission};
pub use record::{Admitted, Hop, Record, Status, Submitted};
pub use submission::{Comparison, compare_submission};
