//! Ignition's messages on the serial console. It runs again after each failed boot, and the last run counts.

use super::{Evidence, Received};
use crate::judge::Guest;
use crate::signatures::ignition::SIGNS_OF_IT;

const NO_CONFIG: [&str; 3] = ["provider config was empty", "not a config (empty)", "no config provided by user"];
/// It says these only of data that it got.
const SIGNS_OF_DATA: [&str; 4] =
    ["unsupported config version", "config is not valid", "user-provided config was applied", "GET https://"];
/// The SHA-512 of no bytes begins so.
const HASH_OF_NOTHING: &str = "cf83e1357eefb8bdf1542850d66d8007";

pub fn read(log: &str) -> Option<Evidence> {
    if !SIGNS_OF_IT.iter().any(|sign| log.contains(sign)) {
        return None;
    }
    let mut evidence = Evidence { is_from_node: true, guest: Some(Guest::Linux), ..Evidence::default() };
    // Ignition also hashes the image's base configs. The user's is the one that follows its reading.
    let mut expects_hash = false;
    for line in log.lines() {
        let knows_more =
            evidence.received.as_ref().is_some_and(|received| received.strength() > Received::Cut.strength());
        if line.contains("config has been read from") {
            (evidence.received, expects_hash) = (None, true);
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
        } else if evidence.received.is_none() && SIGNS_OF_DATA.iter().any(|phrase| line.contains(phrase)) {
            evidence.received = Some(Received::Something);
        }
    }
    if evidence.received.is_none() {
        evidence.notes_without_proof.push("Ignition's messages here do not show whether data arrived.");
    }
    Some(evidence)
}
