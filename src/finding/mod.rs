//! The terms in which bootcheck reports: rules, findings and causes.
//!
//! The rules themselves are in `crate::rules`, and the causes in `crate::diagnose::causes`.
//! A conclusion comes from facts, never from a finding, which may have been waived or reworded.

mod cause;
mod data;
mod doubt;
mod rule;
mod severity;
mod waiver;

pub use cause::{Cause, Depth, Explanation, LogKind, Party, Signature, Trait, Voice};
pub use data::{Fault, Field, Finding, Location, has_error};
pub use doubt::Doubt;
pub use rule::{Rule, RuleSet, Topic};
pub use severity::{NOT_CHECKED, Severity, Verdict};
pub use waiver::{IGNORE_ANNOTATION, Waiver};
