//! Recognises evidence by its content, and takes from it only what it proves. No I/O.

mod cloud_init;
mod cloudbase;
mod ignition;
mod ovf;

use serde_json::Value;

use crate::azure::errors::{self, AzureError};
use crate::azure::inventory::Resource;
use crate::payload::{self, Fingerprint, Guest, Payload};
use crate::text::{Pattern, decode_saved, pattern};

static IGNITION_KEY: Pattern = Pattern::new(|| pattern(r#""ignition"\s*:\s*\{"#));

/// What the guest got. Ordered from the weakest knowledge to the strongest.
#[derive(Clone, Debug, PartialEq)]
pub enum Received {
    /// A log at INFO level says nothing where a jinja payload would have left a line.
    NoTemplateLine,
    Something,
    /// Ignition met the end of its JSON too early.
    Cut,
    Nothing,
    Length(usize),
    Sha512(String),
    /// What the command that `diagnose` suggests prints on the node.
    Fingerprint(Fingerprint),
    Copy(Payload),
}

impl Received {
    pub fn strength(&self) -> u8 {
        match self {
            Self::NoTemplateLine => 0,
            Self::Something => 1,
            Self::Cut => 2,
            Self::Nothing => 3,
            Self::Length(_) => 4,
            Self::Sha512(_) => 5,
            Self::Fingerprint(_) => 6,
            Self::Copy(_) => 7,
        }
    }

    fn of_length(length: usize) -> Self {
        if length == 0 { Self::Nothing } else { Self::Length(length) }
    }
}

#[derive(Debug, Default)]
pub struct Evidence {
    /// Whether it comes from the node, which shows that a VM booted.
    pub is_from_node: bool,
    pub guest: Option<Guest>,
    pub received: Option<Received>,
    /// What the guest said went wrong, in our words, each with its line.
    pub faults: Vec<(&'static str, usize)>,
    pub azure_errors: Vec<AzureError>,
    /// VMs whose state is Failed, with no code.
    pub failed_vms: Vec<String>,
    pub notes: Vec<&'static str>,
}

/// `stored` lets a copy of a payload with no header be known. `None` if it is nothing we know.
pub fn recognise(file_name: &str, bytes: &[u8], stored: &[&Payload]) -> Option<Evidence> {
    let text = decode_saved(bytes);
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
    let is_payload = match text.trim_start().starts_with('{') {
        true => IGNITION_KEY.is_match(&text),
        false => payload::has_known_header(bytes) || payload::is_talos(bytes),
    };
    if is_start_of_stored || is_payload {
        return Some(copy());
    }
    if text.trim_start().starts_with('<') && text.contains("ProvisioningConfigurationSet") {
        return Some(ovf::read(&text));
    }
    // Pasting brings no-break spaces, bare carriage returns and code fences.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{A0}', " ");
    let is_wrapping = |line: &&str| ["```", "//"].iter().any(|start| line.starts_with(start));
    let json: Option<Value> =
        serde_json::from_str(&text.lines().filter(|line| !is_wrapping(line)).collect::<String>()).ok();
    if let Some(evidence) = json.as_ref().and_then(read_vm_views) {
        return Some(evidence);
    }
    // The Azure CLI prints a boot log as one JSON string, and a command's output inside JSON.
    let log = match &json {
        Some(Value::String(log)) => log,
        Some(output) => output["value"][0]["message"].as_str().unwrap_or(&text),
        None => &*text,
    };
    let from_node =
        [read_fingerprint, cloudbase::read, ignition::read, cloud_init::read].into_iter().filter_map(|read| read(log));
    let mut evidence =
        from_node.max_by_key(|evidence| evidence.received.as_ref().map(Received::strength)).unwrap_or_default();
    // A payload must not be searched for codes, since what looks like one would be printed.
    if has_name_of_copy && !evidence.is_from_node {
        return Some(copy());
    }
    evidence.azure_errors = errors::find(&text);
    // A node's log quotes all sorts of errors, and only Azure's verdict on the VM is of interest.
    evidence.azure_errors.retain(|error| !evidence.is_from_node || errors::is_terminal(&error.code));
    (evidence.is_from_node || !evidence.azure_errors.is_empty()).then_some(evidence)
}

/// The output of `az vm show`, `az vm list` or `az vm get-instance-view`.
fn read_vm_views(json: &Value) -> Option<Evidence> {
    let is_vm = |value: &&Value| {
        let properties = value.get("properties").unwrap_or(value);
        ["osProfile", "hardwareProfile", "instanceView", "vmId", "virtualMachineProfile", "userData"]
            .iter()
            .any(|key| properties.get(key).is_some())
    };
    let vms: Vec<_> = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice).iter().filter(is_vm).collect();
    let mut evidence = Evidence::default();
    for (name, code) in vms.iter().flat_map(|vm| Resource::parse(vm).failures) {
        match code {
            Some(code) => evidence.azure_errors.push(AzureError { vm: Some(name), code }),
            None => evidence.failed_vms.push(name),
        }
    }
    evidence.notes.push("`userData: null` and an absent `customData` prove nothing: Azure never returns customData, and userData is a separate field that CAPZ and OpenShift do not set.");
    (!vms.is_empty()).then_some(evidence)
}

/// A line such as `customData received: 2736 <SHA-256>`.
fn read_fingerprint(output: &str) -> Option<Evidence> {
    let mut words = output.split_once("customData received:")?.1.lines().next()?.split_whitespace();
    let bytes = words.next()?.parse().ok()?;
    let sha256 = words.next().filter(|hash| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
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

/// Our wording for the first phrase that the line holds.
fn fault_in(line: &str, faults: &[(&str, &'static str)]) -> Option<&'static str> {
    faults.iter().find(|(phrase, _)| line.contains(phrase)).map(|(_, fault)| *fault)
}
