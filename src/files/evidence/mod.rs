//! Recognises evidence by its content, and takes from it only what it proves.

mod cloud_init;
mod cloudbase;
mod from_azure;
mod ignition;
mod ovf;
mod wrapping;

pub use from_azure::{FromAzure, from_azure};
pub use wrapping::Gathered;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::azure::errors::{self, AzureError};
use crate::azure::view::View;
use crate::judge::{self, Fingerprint, Payload};
use crate::lenient::for_each_item;
use crate::model::azure::{Reason, VmFailure};
use crate::model::azure_codes;
use crate::model::evidence::{Evidence, Received};
use crate::signatures::{self, Log, controllers};
use crate::text::{Pattern, decode_saved, pattern};

static IGNITION_KEY: Pattern = Pattern::new(|| pattern(r#""ignition"\s*:\s*\{"#));

/// `stored` lets a copy of a payload with no header be known. `None` if it is nothing we know.
fn recognise(file_name: &str, bytes: &[u8], stored: &[&Payload]) -> Option<Evidence> {
    let mut text = decode_saved(bytes);
    let is_start_of_stored = stored.iter().any(|stored| stored.expose().starts_with(bytes));
    let copy = || Evidence {
        is_from_node: true,
        received: Some(Received::Copy(Payload::new(bytes.to_vec()))),
        ..Evidence::default()
    };
    // A failed download also leaves an empty file, so only its name can make it the node's copy.
    let has_name_of_copy = ["customdata", "user-data"].iter().any(|name| file_name.to_lowercase().contains(name));
    if bytes.is_empty() {
        return has_name_of_copy.then(copy);
    }
    // Azure's errors and a journal are JSON too.
    let is_payload = if text.trim_start().starts_with('{') {
        IGNITION_KEY.is_match(&text)
    } else {
        judge::has_known_header(bytes) || judge::is_talos(bytes)
    };
    if is_start_of_stored || is_payload {
        return Some(copy());
    }
    if text.trim_start().starts_with('<') && text.contains("ProvisioningConfigurationSet") {
        return Some(ovf::read(&text));
    }
    // Pasting brings no-break spaces, bare carriage returns and code fences.
    for (pasted, plain) in [("\r\n", "\n"), ("\r", "\n"), ("\u{A0}", " ")] {
        if text.contains(pasted) {
            text = text.replace(pasted, plain).into();
        }
    }
    let is_wrapping = |line: &&str| ["```", "//"].iter().any(|start| line.starts_with(start));
    let json: String = text.lines().filter(|line| !is_wrapping(line)).collect();
    if let Some(evidence) = read_vm_views(&json) {
        return Some(evidence);
    }
    let unwrapped = log_in_json(&json);
    drop(json);
    let log = unwrapped.as_deref().unwrap_or(&text);
    let mut evidence = read_node_log(log);
    // A payload must not be searched for codes and names, since what looks like one would be printed.
    if has_name_of_copy && !evidence.is_from_node {
        return Some(copy());
    }
    if !evidence.is_from_node {
        evidence.signs = controllers::read_log(Log::new(log));
    }
    let is_controller_log = Log::new(log).has_any(&controllers::SIGNS_OF_LOG);
    let looks_like_error = text.contains("message") || text.contains("Message");
    for AzureError { vm, code } in errors::find(&text) {
        // A node's log quotes all sorts of errors, and only Azure's verdict on the VM is of interest.
        if evidence.is_from_node && azure_codes::terminal(&code).is_none() {
            continue;
        }
        if azure_codes::is_known(&code) {
            evidence.vm_failures.push(VmFailure { vm, reason: Reason::Code(code) });
        } else if looks_like_error {
            evidence.vm_failures.push(VmFailure { vm, reason: Reason::UnknownCode });
        }
    }
    evidence.vm_failures.sort();
    evidence.vm_failures.dedup();
    (evidence.is_from_node || is_controller_log || !evidence.signs.is_empty() || !evidence.vm_failures.is_empty())
        .then_some(evidence)
}

/// What a node's programs show. If none of them wrote it, `is_from_node` is false.
fn read_node_log(log: &str) -> Evidence {
    // A controller quotes all sorts of errors, those of nodes too.
    if Log::new(log).has_any(&controllers::SIGNS_OF_LOG) {
        return Evidence::default();
    }
    let of_delivery =
        [read_fingerprint, cloudbase::read, ignition::read, cloud_init::read].into_iter().filter_map(|read| read(log));
    let mut evidence =
        of_delivery.max_by_key(|evidence| evidence.received.as_ref().map(Received::strength)).unwrap_or_default();
    let found = signatures::read_node_log(Log::new(log));
    evidence.notes.extend(found.notes);
    Evidence {
        is_from_node: evidence.is_from_node || found.is_from_node,
        proof_of_delivery: found.proof_of_delivery,
        success: found.success,
        has_kubeadm_failed: found.has_kubeadm_failed,
        signs: found.signs,
        ..evidence
    }
}

/// The Azure CLI prints a boot log as one JSON string, and a command's output inside JSON.
fn log_in_json(json: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct CommandOutput {
        value: Vec<Status>,
    }
    #[derive(Deserialize)]
    struct Status {
        message: String,
    }
    let of_command = || Some(serde_json::from_str::<CommandOutput>(json).ok()?.value.into_iter().next()?.message);
    serde_json::from_str(json).ok().or_else(of_command)
}

/// The output of `az vm show`, `az vm list` or `az vm get-instance-view`.
fn read_vm_views(json: &str) -> Option<Evidence> {
    serde_json::from_str::<IgnoredAny>(json).ok()?;
    let (mut has_vm, mut vm_failures) = (false, Vec::new());
    let mut note = |json: &str| {
        let view = serde_json::from_str::<View>(json)?;
        if view.is_vm() {
            has_vm = true;
            vm_failures.extend(view.failure());
        }
        serde_json::Result::Ok(())
    };
    if json.trim_start().starts_with('[') { for_each_item(json, note) } else { note(json) }.ok()?;
    has_vm.then(|| Evidence {
        vm_failures,
        notes: vec!["`userData: null` and an absent `customData` prove nothing: Azure never returns customData, and userData is a separate field that CAPZ and OpenShift do not set."],
        ..Evidence::default()
    })
}

/// A line such as `customData received: 2736 <SHA-256>`.
fn read_fingerprint(output: &str) -> Option<Evidence> {
    const NO_COPY: &str =
        "The node has no copy of the data at that path, which is normal for some images and proves nothing.";
    if output.contains("customData file not found") && !output.contains("cloudbaseinit.") {
        return Some(Evidence { is_from_node: true, notes: vec![NO_COPY], ..Evidence::default() });
    }
    let mut words = output.split_once("customData received:")?.1.lines().next()?.split_whitespace();
    let bytes = words.next()?.parse().ok()?;
    let sha256 = words.next().filter(|hash| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
    // PowerShell gives a file that does not exist the length 0, and no hash.
    if bytes == 0 && sha256.is_none() {
        return Some(Evidence { is_from_node: true, notes: vec![NO_COPY], ..Evidence::default() });
    }
    let received = sha256.map_or(Received::of_length(bytes), |hash| {
        Received::Fingerprint(Fingerprint { bytes, sha256: hash.to_lowercase() })
    });
    Some(Evidence { is_from_node: true, received: Some(received), ..Evidence::default() })
}

/// The whole number that follows `marker`.
fn number_after(line: &str, marker: &str) -> Option<i64> {
    let rest = line.split_once(marker)?.1.trim_start();
    rest[..rest.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(rest.len())].parse().ok()
}
