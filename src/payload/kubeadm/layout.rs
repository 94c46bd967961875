//! The lines that every payload of the controller's has.

pub const PREAMBLE: &str = "## template: jinja\n#cloud-config\n\nwrite_files:\n-   path: ";
pub const CONFIG_FILE: &str = "-   path: /run/kubeadm/kubeadm";
pub const SENTINEL: &str = "/run/cluster-api/bootstrap-success.complete";
pub const IGNITION_SCRIPT: &str = "/etc/kubeadm.sh";
pub const IGNITION_CONFIG: &str = "/etc/kubeadm.yml";

/// Whether the text starts as the controller's do, or ends before it could differ.
pub fn begins_as_rendered(text: &[u8]) -> bool {
    text.starts_with(PREAMBLE.as_bytes()) || PREAMBLE.as_bytes().starts_with(text)
}

/// Users' commands are in double quotes;
/// the controller's own is bare, or in single quotes for `init`.
pub fn is_kubeadm_command(line: &[u8]) -> bool {
    match line.trim_ascii_end().strip_prefix(b"  - ") {
        Some([b'\'', command @ .., b'\'']) => command.ends_with(SENTINEL.as_bytes()),
        None | Some([b'\'' | b'"', ..]) => false,
        Some(command) => command.ends_with(SENTINEL.as_bytes()),
    }
}
