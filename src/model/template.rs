//! An object that holds a kubeadm config from which payloads will be rendered.

use super::{Identity, Reference};
use crate::finding::CodeSet;
use crate::judge::kubeadm::ConfigSpec;

pub struct Template {
    pub id: Identity,
    /// Where the object keeps the config, such as `spec.template.spec`.
    pub path: &'static str,
    pub spec: ConfigSpec,
    pub is_control_plane: bool,
    /// A control plane's machine template.
    pub infra: Option<Reference>,
    pub ignored: CodeSet,
}
