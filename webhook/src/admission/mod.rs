//! `bootcheck-webhook serve`: the validating webhook.

mod class;
mod machine;
mod outcome;
mod review;
mod secret;
mod secret_path;
mod serve;
mod template;
mod upgrade;
mod webhook;
mod wire;

pub use serve::{ServeArgs, serve};
