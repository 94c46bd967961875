//! Azure's errors as they get pasted: nested, escaped many times over, and wrapped.

use std::collections::HashSet;

use crate::model::azure_codes::{TERMINAL, TIMED_OUT, terminal};

/// Wrapper codes, which only say that an inner error follows, and the gate's own codes.
const WRAPPERS: [&str; 7] = [
    "Conflict",
    "BadRequest",
    "DeploymentFailed",
    "ResourceDeploymentFailure",
    "ResourceOperationFailure",
    "Failed",
    "BootstrapDataRejected",
];

/// Answers that a controller meets on its way to a healthy VM.
const PASSING: [&str; 5] = [
    "NotFound",
    "ResourceNotFound",
    "ParentResourceNotFound",
    "TooManyRequests",
    "RetryableError",
];

/// The code is any word that stands where Azure puts one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AzureError {
    pub vm: Option<String>,
    pub code: String,
}

pub fn has_form_of_code(text: &str) -> bool {
    let is_word = text.len() <= 64 && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_word
        && text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.contains(char::is_lowercase)
}

/// Each innermost code, with the VM that it is about where the text names one.
pub fn find(pasted: &str) -> Vec<AzureError> {
    let text = flatten(pasted);
    let codes = codes(&text);
    let only_path = only_vm_in_paths(pasted);
    let mut errors: Vec<AzureError> = Vec::new();
    for (index, &(at, code)) in codes.iter().enumerate() {
        let next = codes.get(index + 1).map_or(text.len(), |next| next.0);
        let previous = index.checked_sub(1).map_or(0, |previous| codes[previous].0);
        // The rest of this error's own JSON object, before and after the code.
        let after = text[at..next].split('}').next().unwrap_or_default();
        let before = text[previous..at]
            .rsplit(['{', '}'])
            .next()
            .unwrap_or_default();
        let holds_next =
            next < text.len() && at + after.len() == next && after.contains("details\":[");
        let is_passing =
            PASSING.contains(&code) || is_throttling(code, &text[previous..at], &text[at..next]);
        if WRAPPERS.contains(&code) || is_passing || (holds_next && terminal(code).is_none()) {
            continue;
        }
        let vm = quoted_vm(after).or_else(|| quoted_vm(before)).or(only_path);
        errors.push(AzureError {
            vm: vm.map(str::to_owned),
            code: code.to_owned(),
        });
    }
    // Some tools keep the message and drop the code.
    if errors.iter().all(|error| error.vm.is_some()) {
        let mut named: HashSet<_> = errors.iter().filter_map(|error| error.vm.clone()).collect();
        for (at, phrase) in text.match_indices("OSProvisioningforVM'") {
            let rest = &text[at + phrase.len()..];
            let vm = name_at(rest);
            if !vm.is_empty()
                && rest[vm.len()..].starts_with("'didnotfinish")
                && named.insert(vm.to_owned())
            {
                errors.push(AzureError {
                    vm: Some(vm.to_owned()),
                    code: TIMED_OUT.to_owned(),
                });
            }
        }
    }
    let with_vm: HashSet<_> = errors
        .iter()
        .filter(|error| error.vm.is_some())
        .map(|error| error.code.clone())
        .collect();
    let mut seen = HashSet::new();
    errors.retain(|error| {
        (error.vm.is_some() || !with_vm.contains(&error.code)) && seen.insert(error.clone())
    });
    errors
}

/// Compute uses one code for throttling and for quotas, so the message decides.
/// The texts run up to the next code on each side.
fn is_throttling(code: &str, before: &str, after: &str) -> bool {
    let has_status = ["RESPONSE429", "StatusCode=429", "Status=429"]
        .iter()
        .any(|status| before.contains(status));
    code == "OperationNotAllowed"
        && (has_status || after.to_lowercase().contains("toomanyrequests"))
}

/// Removes white space and backslashes, so that escaping and line wrapping do not matter.
fn flatten(pasted: &str) -> String {
    let unwrapped = pasted
        .lines()
        .flat_map(|line| line.trim_start_matches(['>', '│', '|', ' ', '\t']).chars());
    let mut text = String::with_capacity(pasted.len());
    let mut is_escaped = false;
    for c in unwrapped.filter(|c| !c.is_whitespace()) {
        if c != '\\' && !(is_escaped && "rnt".contains(c)) {
            text.push(match c {
                '“' | '”' => '"',
                '‘' | '’' => '\'',
                c => c,
            });
        }
        is_escaped = c == '\\';
    }
    let escapes = [
        ("u0027", "'"),
        ("u0022", "\""),
        ("&quot;", "\""),
        ("&#39;", "'"),
        ("\"\"", "\""),
        ("''", "'"),
    ];
    escapes.iter().fold(text, |text, (from, to)| {
        if text.contains(from) {
            text.replace(from, to)
        } else {
            text
        }
    })
}

/// Every code with its offset, in order.
fn codes(text: &str) -> Vec<(usize, &str)> {
    let mut found = Vec::new();
    for key in [
        "\"code\":\"",
        "\"Code\":\"",
        "'code':'",
        "Code=\"",
        "ProvisioningState/failed/",
    ] {
        for (at, _) in text.match_indices(key) {
            let rest = &text[at + key.len()..];
            let length = rest
                .bytes()
                .take(64)
                .take_while(u8::is_ascii_alphanumeric)
                .count();
            // Azure's SDK for Go follows `Code=` with `Message=`;
            // a script's `ActivationCode=` does not.
            let is_azure_s = key != "Code=\"" || rest[length..].starts_with("\"Message=");
            if is_azure_s
                && has_form_of_code(&rest[..length])
                && rest[length..].starts_with(['"', '\''])
            {
                found.push((at + key.len(), &rest[..length]));
            }
        }
    }
    // Without quotes a code runs into the next word, so only known ones are found.
    for code in TERMINAL.map(|terminal| terminal.code) {
        found.extend(
            text.match_indices(code)
                .filter(|(at, _)| !text[..*at].ends_with("Zonal")),
        );
    }
    found.sort_by_key(|&(at, code)| (at, std::cmp::Reverse(code.len())));
    found.dedup_by_key(|(at, _)| *at);
    found
}

fn name_at(text: &str) -> &str {
    &text[..text
        .bytes()
        .take(80)
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
        .count()]
}

fn quoted_vm(text: &str) -> Option<&str> {
    let rest = &text[text.find("VM'")? + 3..];
    Some(name_at(rest)).filter(|name| !name.is_empty() && rest[name.len()..].starts_with('\''))
}

fn only_vm_in_paths(pasted: &str) -> Option<&str> {
    let mut names = pasted
        .split("/virtualMachines/")
        .skip(1)
        .map(|rest| name_at(rest).trim_end_matches('.'));
    let first = names.next().filter(|name| !name.is_empty())?;
    names.all(|name| name == first).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NESTED: &str = r#"{"error": {"code": "SomeNewWrapper", "message": "See details.", "details": [
        {"code": "OSProvisioningTimedOut", "message": "OS Provisioning for VM 'node-1' did not finish in the allotted time."},
        {"message": "OS Provisioning failed for VM 'node-2' due to an internal error.", "code": "OSProvisioningInternalError"}]}}"#;

    fn found(text: &str) -> Vec<String> {
        find(text)
            .iter()
            .map(|error| format!("{} {}", error.vm.as_deref().unwrap_or("?"), error.code))
            .collect()
    }

    #[test]
    fn no_depth_of_escaping_or_width_of_wrapping_changes_the_result() {
        let mut text = NESTED.to_owned();
        for _ in 0..5 {
            for width in [7, 13, 40, 80, usize::MAX] {
                let lines: Vec<_> = text
                    .as_bytes()
                    .chunks(width)
                    .map(String::from_utf8_lossy)
                    .collect();
                assert_eq!(
                    found(&lines.join("\r\n  ")),
                    [
                        "node-1 OSProvisioningTimedOut",
                        "node-2 OSProvisioningInternalError"
                    ]
                );
            }
            text = serde_json::to_string(&text).unwrap();
        }
    }

    #[test]
    fn each_tool_s_wording_is_read() {
        let message = "OS Provisioning for VM 'a' did not finish in the allotted time.";
        for text in [
            format!(
                "(OSProvisioningTimedOut) {message}\nCode: OSProvisioningTimedOut\nMessage: {message}"
            ),
            format!("Code=\"OSProvisioningTimedOut\" Message=\"{message}\""),
            "PUT https://host/virtualMachines/a\n-----\nERROR CODE: OSProvisioningTimedOut\n-----"
                .to_owned(),
            message.to_owned(),
        ] {
            assert_eq!(found(&text), ["a OSProvisioningTimedOut"], "{text}");
        }
        assert_eq!(
            found(r#"{"code": "ZonalAllocationFailed"}"#),
            ["? ZonalAllocationFailed"]
        );
    }

    #[test]
    fn throttling_is_no_fault_of_the_request() {
        let error = |message: &str| {
            format!(r#"{{"error": {{"code": "OperationNotAllowed", "message": "{message}"}}}}"#)
        };
        assert_eq!(
            found(&error(
                "The server rejected the request because too many requests have been received"
            )),
            [""; 0]
        );
        assert_eq!(
            found(&format!(
                "RESPONSE 429: 429\nERROR CODE: OperationNotAllowed\n{}",
                error("later")
            )),
            [""; 0]
        );
        assert_eq!(
            found(&format!("RESPONSE 409: 409 Conflict\n{}", error("no"))),
            ["? OperationNotAllowed"]
        );
    }

    #[test]
    fn the_gate_s_refusal_and_healthy_statuses_are_not_failures() {
        assert!(
            find(r#"{"code": "BootstrapDataRejected"} {"code": "PowerState/running"}"#).is_empty()
        );
    }
}
