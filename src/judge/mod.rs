//! Runs the rules, and weighs what they find: an error that is not proved becomes a warning.

mod bad_values;
mod classes;
mod config;
mod document;
mod examination;
mod guests;
mod judgement;
mod payload;
mod remedy;
mod rollout;
mod templates;
mod waivers;

pub use classes::{ClassInputs, ClassPrediction, predict_class, predict_class_alone};
pub use examination::{Examination, examine_bytes, examine_history, examine_stored};
pub use judgement::Judgement;
pub use payload::{judge, judge_quickly};
pub use remedy::Occasion;
pub use rollout::judge_rollout;
pub use templates::predict;
pub use waivers::{Request, Waivers};
