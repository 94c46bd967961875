//! Pure functions from facts to findings: facts, then the chain, then the assessment, then waivers.
//!
//! Findings are output. Nothing here reads one to decide another.

mod assess;
mod causes;
mod chain;
mod classes;
mod delivery;
mod diagnosis;
mod failures;
mod hops;
mod instances;
mod next_steps;
mod payload;
mod progress;
mod remedy;
mod siblings;
pub mod submission;
mod templates;
pub mod tokens;
mod waivers;

pub use assess::{Assessment, AzureLookup, Clock, Context, assess};
pub use chain::Observation;
pub use classes::{CLASS_OVER_LIMIT, ClassPrediction, Inputs, predict_class, predict_class_alone};
pub use diagnosis::Diagnosis;
pub use failures::{Reported, ReportedFailures};
pub use next_steps::Rerun;
pub use payload::{Examination, Moment, examine_bytes, examine_stored, source_in_files};
pub use siblings::Siblings;
pub use templates::predict;
pub use waivers::{Request, Waivers};
