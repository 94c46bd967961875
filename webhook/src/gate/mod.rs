//! `bootcheck-webhook gate`: a controller's HTTPS proxy.
//! It decrypts Resource Manager and tunnels all else.

mod authority;
mod forward;
mod inspect;
mod last_seen;
mod proxy;
mod serve;
mod submission;

pub use serve::{GateArgs, serve};
