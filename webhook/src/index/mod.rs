//! The machines that exist, known ahead of time from watches, by Secret and by Azure name.
//!
//! A watch may lag, so the index says what to read, and may admit.
//! It refuses only when those reads fail.

mod shared;
mod tables;
mod watch;

pub use shared::Index;
pub use tables::View;
pub use watch::start_watching;
