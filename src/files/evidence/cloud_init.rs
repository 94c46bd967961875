//! cloud-init.log, or cloud-init's lines on the serial console.

use super::{Evidence, Received, number_after};
use crate::judge::Guest;
use crate::signatures::cloud_init::SIGNS_OF_IT;

/// It says these only of data that it got.
const SIGNS_OF_DATA: [&str; 5] = [
    "Ignoring jinja template",
    "Failed loading yaml blob",
    "Unhandled non-multipart",
    "Failed to shellify",
    "Failed to run module scripts",
];
/// When customData is absent or empty, cloud-init says one of these or takes the VM's userData instead.
const NO_DATA: [&str; 3] =
    ["Did not find custom data in", "Unable to find provisioning media", "Retrieved userdata from IMDS"];

#[derive(Default)]
struct Boot<'a> {
    instance: Option<&'a str>,
    length: Option<usize>,
    found_no_data: bool,
    had_data: bool,
}

pub fn read(log: &str) -> Option<Evidence> {
    if !SIGNS_OF_IT.iter().any(|sign| log.contains(sign)) {
        return None;
    }
    let (mut boots, mut boot) = (Vec::new(), Boot::default());
    for line in log.lines() {
        if line.contains("running 'init-local'") {
            boots.push(std::mem::take(&mut boot));
        }
        if line.contains("Writing to")
            && let Some((folder, rest)) = line.split_once("/user-data.txt - wb: [")
        {
            // Two instances' lines may follow each other with no banner between them.
            let instance = folder.rsplit('/').next();
            if boot.instance.is_some_and(|earlier| Some(earlier) != instance) {
                boots.push(std::mem::take(&mut boot));
            }
            boot.instance = instance;
            boot.length = boot.length.or(number_after(rest, "]").and_then(|length| length.try_into().ok()));
        }
        boot.found_no_data |= NO_DATA.iter().any(|phrase| line.contains(phrase));
        boot.had_data |= SIGNS_OF_DATA.iter().any(|phrase| line.contains(phrase));
    }
    boots.push(boot);

    // The image's own build may have left boots in the log. Of the last instance's, the first got the data.
    let instance = boots.iter().rev().find_map(|boot| boot.instance);
    let first = boots.iter().position(|boot| boot.instance == instance).unwrap_or(0);
    let received = boots[first..].iter().find_map(|boot| match boot.length {
        _ if boot.found_no_data && !boot.had_data => Some(Received::Nothing),
        Some(length) => Some(Received::of_length(length)),
        None => boot.had_data.then_some(Received::Something),
    });
    let mut evidence = Evidence { is_from_node: true, guest: Some(Guest::Linux), ..Evidence::default() };
    if received.is_none() {
        evidence.notes_without_proof.push("This cloud-init output does not show whether data arrived: only DEBUG lines give its length, and `No user-data found` is also logged for scripts and failed templates.");
    }
    Some(Evidence { received, ..evidence })
}
