//! Ignition's messages on the serial console. It runs again after each failed boot, and the last run counts.

use super::{Evidence, Received, fault_in};
use crate::judge::Guest;

const NO_CONFIG: [&str; 3] = ["provider config was empty", "not a config (empty)", "no config provided by user"];
const FAULTS: [(&str, &str); 3] = [
    ("unsupported config version", "this image's Ignition does not accept the config's version"),
    ("config is not valid", "Ignition found the config invalid"),
    ("Ignition failed", "Ignition failed"),
];
const UNREACHABLE: &str = "Ignition could not fetch the config that the data points to; check the network and the load balancer in front of that server";
/// The SHA-512 of no bytes begins so.
const HASH_OF_NOTHING: &str = "cf83e1357eefb8bdf1542850d66d8007";

pub fn read(log: &str) -> Option<Evidence> {
    if !["ignition[", "\"ignition\"", "Ignition: ", "Ignition failed", "Ignition 2.", "Ignition v"]
        .iter()
        .any(|sign| log.contains(sign))
    {
        return None;
    }
    let mut evidence = Evidence { is_from_node: true, guest: Some(Guest::Linux), ..Evidence::default() };
    // Ignition also hashes the image's base configs. The user's is the one that follows its reading.
    let mut expects_hash = false;
    for (index, line) in log.lines().enumerate() {
        let knows_more =
            evidence.received.as_ref().is_some_and(|received| received.strength() > Received::Cut.strength());
        if line.contains("config has been read from") {
            (evidence.received, expects_hash) = (None, true);
            evidence.faults.clear();
            evidence.notes.clear();
            if line.contains("IMDS userdata") {
                evidence.notes.push("Ignition read the VM's userData, which it prefers, and ignored customData.");
            }
        } else if expects_hash && let Some((_, rest)) = line.split_once("parsing config with SHA512: ") {
            let hash = rest.get(..128).filter(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
            evidence.received = hash.map(|hash| {
                if hash.starts_with(HASH_OF_NOTHING) { Received::Nothing } else { Received::Sha512(hash.to_owned()) }
            });
            expects_hash = false;
        } else if NO_CONFIG.iter().any(|phrase| line.contains(phrase)) {
            evidence.received = Some(Received::Nothing);
        } else if line.contains("unexpected end of JSON input") && !knows_more {
            evidence.received = Some(Received::Cut);
        } else if line.contains("GET result: OK") || line.contains("Ignition finished successfully") {
            evidence.faults.clear();
        } else {
            // The metadata service is asked before any data is read, and over plain HTTP.
            let fault = fault_in(line, &FAULTS)
                .or((line.contains("GET error") && line.contains("https://")).then_some(UNREACHABLE));
            evidence.faults.extend(
                fault
                    .filter(|fault| evidence.faults.iter().all(|(known, _)| known != fault))
                    .map(|fault| (fault, index + 1)),
            );
            let shows_data = fault.is_some_and(|fault| fault != FAULTS[2].1)
                || line.contains("user-provided config was applied")
                || line.contains("GET https://");
            evidence.received = evidence.received.take().or(shows_data.then_some(Received::Something));
        }
    }
    if evidence.received.is_none() {
        evidence.notes.push("Ignition's messages here do not show whether data arrived.");
    }
    Some(evidence)
}
