//! cloud-init.log, or cloud-init's lines on the serial console.

use super::{Evidence, Received, fault_in, number_after};
use crate::judge::Guest;

const FAULTS: [(&str, &str); 7] = [
    ("Ignoring jinja template", "cloud-init ran none of the data, because its jinja template failed"),
    ("Failed loading yaml blob", "cloud-init could not load the data's YAML"),
    ("Unhandled non-multipart", "cloud-init did not recognise the data's format"),
    ("Failed to shellify", "cloud-init could not turn runcmd into a script"),
    ("Failed to run module scripts_user", "the data's commands ended with an error"),
    ("Failed to run module scripts-user", "the data's commands ended with an error"),
    ("error execution phase", "kubeadm ran and failed"),
];
/// When customData is absent or empty, cloud-init says one of these or takes the VM's userData instead.
const NO_DATA: [&str; 3] =
    ["Did not find custom data in", "Unable to find provisioning media", "Retrieved userdata from IMDS"];

#[derive(Default)]
struct Boot<'a> {
    instance: Option<&'a str>,
    length: Option<usize>,
    found_no_data: bool,
    faults: Vec<(&'static str, usize)>,
}

pub fn read(log: &str) -> Option<Evidence> {
    let signs = ["Cloud-init v.", "cloud-init[", ".py[DEBUG]", ".py[INFO]", ".py[WARNING]", ".py[ERROR]"];
    if !signs.iter().any(|sign| log.contains(sign)) {
        return None;
    }
    let (mut boots, mut boot) = (Vec::new(), Boot::default());
    for (index, line) in log.lines().enumerate() {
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
        boot.faults.extend(fault_in(line, &FAULTS).map(|fault| (fault, index + 1)));
    }
    boots.push(boot);

    // The image's own build may have left boots in the log. Of the last instance's, the first got the data.
    let instance = boots.iter().rev().find_map(|boot| boot.instance);
    let first = boots.iter().position(|boot| boot.instance == instance).unwrap_or(0);
    let received = boots[first..].iter().find_map(|boot| match boot.length {
        _ if boot.found_no_data && boot.faults.is_empty() => Some(Received::Nothing),
        Some(length) => Some(Received::of_length(length)),
        None => (!boot.faults.is_empty()).then_some(Received::Something),
    });
    let mut evidence = Evidence { is_from_node: true, guest: Some(Guest::Linux), ..Evidence::default() };
    if received.is_none() {
        evidence.notes.push("This cloud-init output does not show whether data arrived: only DEBUG lines give its length, and `No user-data found` is also logged for scripts and failed templates.");
    }
    evidence.faults = boots.drain(first..).flat_map(|boot| boot.faults).collect();
    Some(Evidence { received, ..evidence })
}
