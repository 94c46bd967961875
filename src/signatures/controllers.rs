//! What the controllers of Cluster API, CAPZ and OpenShift put in their logs and conditions.

use std::collections::HashSet;

use super::{Log, Signature, azure};
use crate::finding::Cause::{self, *};
use crate::model::evidence::Sign;
use crate::text::{Pattern, pattern};

/// The most telling first.
const SIGNATURES: &[Signature] = &[
    (&["failed to resolve file source"], FileSourceMissing),
    (&["Failed to read content from secrets for spec.files"], FileSourceMissing),
    (&["converting additional CLC to Ignition"], AdditionalConfigInvalid),
    (&["RESPONSE 429"], AzureThrottled),
    (&["StatusCode=429"], AzureThrottled),
    (&["OperationNotAllowed", "too many requests"], AzureThrottled),
    (&["exceeding approved", "uota"], QuotaExceeded),
    (&["OperationNotAllowed", "uota"], QuotaExceeded),
    (&["no VM image found"], NoDefaultImage),
    (&["failed to get default image"], NoDefaultImage),
    (&["not found in location"], SizeUnavailable),
    (&["VM size should be bigger"], SizeUnfit),
    (&["VM memory should be bigger"], SizeUnfit),
    (&["VM size", "does not support"], SizeUnfit),
    (&["not supported for VM type"], SizeUnfit),
    (&["AADSTS"], ControllerSignIn),
    (&["has unexpected 'Failed' provisioning state"], VmFailed),
    // Elsewhere this code only wraps another.
    (&["ERROR CODE: BadRequest"], AzureRefused),
    (&["Original Error: Code=", "BadRequest"], AzureRefused),
    (&["ERROR CODE: InvalidParameter"], AzureRefused),
    (&["cannot be recovered occurred"], SpecInvalid),
    (&["failed to init machine scope cache"], NoVm),
];
pub const SIGNS_OF_LOG: [&str; 6] = [
    "Reconciler error",
    "Reconciling AzureMachine",
    "Reconciling machine",
    "reconciling Machine",
    "controllerKind",
    "actuator.go:",
];
/// Of each signature, from the end of the log.
const MAX_LINES: usize = 5_000;

static NAME: Pattern = Pattern::new(|| {
    pattern(
        r#"(?-u)\bname\\?"?[=:] ?\\?"([a-z0-9][a-z0-9.-]*)["\\]|(?:/virtualMachines/|\] |\b[Mm]achine \\?"?)([a-z0-9][a-z0-9.]*-[a-z0-9.-]+)[":\\ ?\n]"#,
    )
});
static SOURCE: Pattern = Pattern::new(|| pattern(r"secret not found: ([a-z0-9.-]{1,63}/[a-z0-9.-]{1,253})"));

/// For a condition's or a status's message.
pub fn cause_in(message: &str) -> Option<Cause> {
    SIGNATURES.iter().find(|(strings, _)| strings.iter().all(|it| message.contains(it))).map(|(_, cause)| *cause)
}

/// The Secret that a config's file lacks.
pub fn missing_source(message: &str) -> Option<&str> {
    Some(SOURCE.captures(message)?.get(1)?.as_str())
}

/// The last word of each kind on each machine. A controller's log is about all of its machines.
pub fn read_log(log: Log) -> Vec<Sign> {
    let codes =
        azure::CODES.iter().flat_map(|(codes, cause)| codes.split(' ').map(|code| (vec![code], *cause, Some(code))));
    let own = SIGNATURES.iter().map(|(strings, cause)| (strings.to_vec(), *cause, None));
    let (mut found, mut lines) = (Vec::new(), HashSet::new());
    for (strings, cause, code) in own.chain(codes) {
        let mut machines = HashSet::new();
        for line in log.lines_with(&strings).take(MAX_LINES) {
            let start = &line.text[..line.text.floor_char_boundary(4_000)];
            let about = NAME.captures(start).and_then(|name| Some(name.get(1).or(name.get(2))?.as_str().to_owned()));
            if lines.insert(line.offset) && machines.insert(about.clone()) {
                found.push((line, Sign { cause, line: 0, detail: code.map(str::to_owned), about }));
            }
        }
    }
    log.numbered(found)
}
