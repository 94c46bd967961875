//! Runs the rules, and weighs what they find: an error that is not proved becomes a warning.

mod classes;
mod config;
mod document;
mod examination;
mod guests;
mod judgement;
mod kubeadm_values;
mod payload;
mod remedy;
mod templates;
mod waivers;

pub use classes::{ClassInputs, ClassPrediction, predict_class, predict_class_alone};
pub use examination::{Examination, examine_bytes, examine_history, examine_stored};
pub use judgement::Judgement;
pub use payload::{judge, judge_quickly};
pub use remedy::Occasion;
pub use templates::predict;
pub use waivers::{Request, Waivers};
