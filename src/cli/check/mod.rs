//! `bootcheck check`: judges saved payloads and manifests, with no cluster.

mod classes;
mod manifests;
mod rollouts;
mod run;
mod saved;
mod scene;
mod templates;

pub use run::{CheckArgs, run};
