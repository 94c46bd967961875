//! Finds a machine and reads its objects, for the webhook, the gate and the monitor.
//!
//! No Secret is watched or cached, and a config is kept only as digests.

mod already_read;
mod cache;
mod examine;
mod find;
mod interruption;
mod joined;
mod links;
mod locate;
mod lookups;
mod objects;
mod referrers;
mod refusals;
mod verdicts;

pub use cache::Freshness;
pub use find::{Clue, MAX_MACHINES};
pub use interruption::Interruption;
pub use links::Links;
pub use lookups::Lookups;
pub use objects::{Objects, Wanted};
pub use verdicts::Verdicts;
