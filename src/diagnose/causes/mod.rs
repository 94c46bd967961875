//! The registry of causes: why a machine has no node.
//!
//! A cause is one file, with a `CAUSE`.
//! To add one, declare its module here and list it in `GROUPS`.

pub mod data {
    pub mod additional_config_invalid;
    pub mod bad_data;
    pub mod data_lost;
    pub mod file_source_missing;
    pub mod no_secret;
}

pub mod vm {
    pub mod azure_denied;
    pub mod azure_fault;
    pub mod azure_refused;
    pub mod azure_throttled;
    pub mod controller_sign_in;
    pub mod extension_failed;
    pub mod gate_cannot_forward;
    pub mod image_not_found;
    pub mod image_terms;
    pub mod leftover_vm;
    pub mod no_capacity;
    pub mod no_default_image;
    pub mod no_node;
    pub mod no_vm;
    pub mod provisioning_error;
    pub mod provisioning_timed_out;
    pub mod quota_exceeded;
    pub mod size_unavailable;
    pub mod size_unfit;
    pub mod spec_invalid;
    pub mod subnet_full;
    pub mod vm_failed;
    pub mod zone_invalid;
}

pub mod guest {
    pub mod commands_failed;
    pub mod config_server_dns;
    pub mod config_server_refuses;
    pub mod config_server_unreachable;
    pub mod config_server_untrusted;
    pub mod data_not_understood;
    pub mod file_not_fetched;
    pub mod files_not_written;
    pub mod ignition_failed;
    pub mod ignition_version;
    pub mod kubeadm_missing;
    pub mod no_boot_network;
    pub mod no_data_source;
    pub mod script_syntax;
    pub mod system_extension_failed;
}

pub mod node {
    pub mod api_server_certificate;
    pub mod api_server_dns;
    pub mod api_server_unreachable;
    pub mod ca_hash_mismatch;
    pub mod certificate_not_issued;
    pub mod cgroup_v1;
    pub mod control_plane_exits;
    pub mod control_plane_flag;
    pub mod control_plane_unhealthy;
    pub mod credential_provider_missing;
    pub mod etcd_unavailable;
    pub mod feature_gate_unknown;
    pub mod folder_not_empty;
    pub mod image_pull_failed;
    pub mod join_token_expired;
    pub mod kubeadm_config_missing;
    pub mod kubeadm_config_rejected;
    pub mod kubeadm_failed;
    pub mod kubelet_config;
    pub mod kubelet_exits;
    pub mod kubelet_flag;
    pub mod kubelet_label;
    pub mod kubelet_swap;
    pub mod kubelet_unhealthy;
    pub mod node_name_taken;
    pub mod node_not_seen;
    pub mod node_unauthorized;
    pub mod preflight_failed;
    pub mod runtime_down;
}

use crate::finding::{Cause, Voice};
use crate::model::azure_codes;

/// The causes by where they strike, each group with its title.
///
/// Where a log has the signatures of several causes, the one that stands first here counts.
/// So a cause with a specific line goes before one with a general line.
pub const GROUPS: &[(&str, &[&Cause])] = &[
    (
        "The data",
        &[
            data::bad_data::CAUSE,
            data::data_lost::CAUSE,
            data::no_secret::CAUSE,
            data::file_source_missing::CAUSE,
            data::additional_config_invalid::CAUSE,
        ],
    ),
    (
        "The controller and Azure",
        &[
            vm::azure_throttled::CAUSE,
            vm::quota_exceeded::CAUSE,
            vm::no_default_image::CAUSE,
            vm::size_unavailable::CAUSE,
            vm::size_unfit::CAUSE,
            vm::controller_sign_in::CAUSE,
            vm::gate_cannot_forward::CAUSE,
            vm::image_not_found::CAUSE,
            vm::image_terms::CAUSE,
            vm::zone_invalid::CAUSE,
            vm::no_capacity::CAUSE,
            vm::azure_denied::CAUSE,
            vm::subnet_full::CAUSE,
            vm::leftover_vm::CAUSE,
            vm::azure_fault::CAUSE,
            vm::provisioning_timed_out::CAUSE,
            vm::provisioning_error::CAUSE,
            vm::extension_failed::CAUSE,
            vm::vm_failed::CAUSE,
            vm::azure_refused::CAUSE,
            vm::spec_invalid::CAUSE,
            vm::no_vm::CAUSE,
            vm::no_node::CAUSE,
        ],
    ),
    (
        "The guest's agent",
        &[
            guest::ignition_version::CAUSE,
            guest::kubeadm_missing::CAUSE,
            guest::data_not_understood::CAUSE,
            guest::files_not_written::CAUSE,
            guest::no_data_source::CAUSE,
            guest::script_syntax::CAUSE,
            guest::no_boot_network::CAUSE,
            guest::file_not_fetched::CAUSE,
            guest::config_server_untrusted::CAUSE,
            guest::config_server_dns::CAUSE,
            guest::config_server_unreachable::CAUSE,
            guest::config_server_refuses::CAUSE,
            guest::system_extension_failed::CAUSE,
            guest::commands_failed::CAUSE,
            guest::ignition_failed::CAUSE,
        ],
    ),
    (
        "kubeadm, the kubelet and the control plane",
        &[
            node::kubelet_label::CAUSE,
            node::feature_gate_unknown::CAUSE,
            node::kubelet_flag::CAUSE,
            node::kubeadm_config_missing::CAUSE,
            node::folder_not_empty::CAUSE,
            node::kubelet_swap::CAUSE,
            node::cgroup_v1::CAUSE,
            node::credential_provider_missing::CAUSE,
            node::runtime_down::CAUSE,
            node::kubelet_config::CAUSE,
            node::image_pull_failed::CAUSE,
            node::preflight_failed::CAUSE,
            node::ca_hash_mismatch::CAUSE,
            node::join_token_expired::CAUSE,
            node::node_name_taken::CAUSE,
            node::certificate_not_issued::CAUSE,
            node::api_server_certificate::CAUSE,
            node::api_server_dns::CAUSE,
            node::etcd_unavailable::CAUSE,
            node::node_unauthorized::CAUSE,
            node::kubelet_unhealthy::CAUSE,
            node::control_plane_unhealthy::CAUSE,
            node::api_server_unreachable::CAUSE,
            node::kubeadm_config_rejected::CAUSE,
            node::control_plane_flag::CAUSE,
            node::control_plane_exits::CAUSE,
            node::kubelet_exits::CAUSE,
            node::kubeadm_failed::CAUSE,
            node::node_not_seen::CAUSE,
        ],
    ),
];

pub fn all() -> impl Iterator<Item = &'static Cause> {
    GROUPS.iter().flat_map(|(_, causes)| causes.iter().copied())
}

pub fn by_code(code: &str) -> Option<&'static Cause> {
    all().find(|cause| cause.code.eq_ignore_ascii_case(code.trim()))
}

/// The strings of each signature of this voice, with its cause.
pub fn signatures_of(
    voice: Voice,
) -> impl Iterator<Item = (&'static [&'static str], &'static Cause)> {
    all().flat_map(move |cause| {
        let own = cause
            .signatures
            .iter()
            .filter(move |(own, _)| *own == voice);
        own.map(move |(_, strings)| (*strings, cause))
    })
}

pub fn of_azure_code(code: &str) -> Option<&'static Cause> {
    let listed = signatures_of(Voice::Azure)
        .find(|(strings, _)| *strings == [code])
        .map(|(_, cause)| cause);
    listed.or(azure_codes::means_no_guest(code).then_some(vm::azure_refused::CAUSE))
}
