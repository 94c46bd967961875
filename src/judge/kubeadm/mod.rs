//! How the kubeadm bootstrap controller turns a KubeadmConfig into a payload.

mod documents;
mod estimate;
mod layout;
pub(super) mod outline;
mod preflight;
mod quoting;
mod renderer;
mod spec;
mod token;
pub mod variables;

pub(super) use layout::{
    CONFIG_FILE, Compare, PREAMBLE, Part, begins_as_rendered, ignition_items, is_kubeadm_command, layout,
};
pub(super) use outline::field_in_config;
pub use preflight::{FieldFinding, Role, Target, preflight};
pub(super) use quoting::{command_line, unquote};
pub use renderer::Renderer;
pub use spec::ConfigSpec;
pub(super) use token::without_join_token;
pub use token::{join_token_id, with_same_join_token};
