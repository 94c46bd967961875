//! How the kubeadm bootstrap controller turns a KubeadmConfig into a payload.

mod layout;
mod preflight;
mod quoting;
mod spec;
mod token;

pub(super) use layout::{
    CONFIG_FILE, Compare, PREAMBLE, Part, begins_as_rendered, ignition_items, is_kubeadm_command, layout,
};
pub use preflight::{FieldFinding, preflight};
pub(super) use quoting::{command_line, unquote};
pub use spec::ConfigSpec;
pub use token::join_token_id;
pub(super) use token::without_join_token;
