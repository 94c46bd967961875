//! cloudbase-init.log. Empty data leaves no line at any level, so silence must be read with care.

use super::{Evidence, Received, number_after};
use crate::judge::Guest;

const START: &str = "Executing plugin 'UserDataPlugin'";
/// It says these only of data that it got.
const SIGNS_OF_DATA: [&str; 6] = [
    "Unsupported user_data format",
    "plugin 'UserDataPlugin' failed",
    "Could not process part type",
    "Processing plugin",
    "An error occurred during",
    "ended with return code",
];

pub fn read(log: &str) -> Option<Evidence> {
    if !log.contains("cloudbaseinit.") {
        return None;
    }
    let mut evidence = Evidence { is_from_node: true, guest: Some(Guest::Windows), ..Evidence::default() };
    // The plugin runs once for each instance. An earlier run is from the building of the image.
    let Some((start, first)) = log.lines().enumerate().filter(|(_, line)| line.contains(START)).last() else {
        evidence.notes_without_proof.push("The cloudbase-init log does not show UserDataPlugin running, so it proves nothing; use the log of the first boot.");
        return Some(evidence);
    };
    let (mut has_finished, mut is_absent, mut length, mut has_activity) = (false, false, None, false);
    let process = process_of(first, " INFO ");
    for line in log.lines().skip(start + 1) {
        if line.contains("Executing plugin '")
            || line.contains("Plugins execution done")
            || line.contains("Cloudbase-Init version")
        {
            has_finished = process_of(line, " INFO ") == process && !line.contains("Cloudbase-Init version");
            break;
        }
        is_absent |= line.contains("file is not present");
        length = length.or(number_after(line, "User data content length:"));
        has_activity |= SIGNS_OF_DATA.iter().any(|phrase| line.contains(phrase))
            || ["template_engine", "userdata"].iter().any(|module| line.contains(module) && !line.contains(" DEBUG "));
    }
    // The level is a setting of each run, so only this process's lines show it.
    let earlier_lines = log.lines().take(start).collect::<Vec<_>>();
    let this_boot = earlier_lines.iter().rev().take_while(|line| !line.contains("Cloudbase-Init version")).copied();
    let is_debug = this_boot
        .chain(log.lines().skip(start).take(200))
        .any(|line| line.contains(" DEBUG ") && process_of(line, " DEBUG ") == process);
    evidence.received = match length.and_then(|length| usize::try_from(length).ok()) {
        Some(length) => Some(Received::of_length(length)),
        None if is_absent => Some(Received::Nothing),
        None if has_activity => Some(Received::Something),
        None if has_finished && is_debug => Some(Received::Nothing),
        None if has_finished => Some(Received::NoTemplateLine),
        None => {
            evidence
                .notes
                .push("The cloudbase-init log stops inside UserDataPlugin, so it does not show whether data arrived.");
            None
        }
    };
    Some(evidence)
}

/// The process ID, which stands just before the level.
fn process_of<'a>(line: &'a str, level: &str) -> Option<&'a str> {
    line.split_once(level)?.0.split_whitespace().last().filter(|id| id.bytes().all(|byte| byte.is_ascii_digit()))
}
