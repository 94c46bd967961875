//! What the kubelet and the control plane's programs will be started with.

mod arguments;
mod effective;
mod kubelet_files;

pub use arguments::{Argument, ESCAPED, KUBELET, MAX_FILE, QUOTING, Spot, Via};
pub use effective::{Setting, Settings};
pub use kubelet_files::{FileKind, KubeletFile};
