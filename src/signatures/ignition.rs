//! Ignition and Afterburn on the serial console. They retry without end, so only the last attempt counts.

use super::{Findings, Log, Signature};
use crate::finding::Cause::*;

pub const SIGNS_OF_IT: [&str; 6] =
    ["ignition[", "\"ignition\"", "Ignition: ", "Ignition failed", "Ignition 2.", "Ignition v"];

const FATAL: &[Signature] =
    &[(&["unsupported config version"], IgnitionVersion), (&["config is not valid"], DataNotUnderstood)];
const UNEXPLAINED: [&str; 3] = ["failed to fetch config", "failed to acquire config", "Ignition failed"];
const WHY_NOT_FETCHED: &[Signature] = &[
    (&["createFiles"], FileNotFetched),
    (&["x509: "], ConfigServerUntrusted),
    (&["GET error", "lookup "], ConfigServerDns),
    (&["GET error"], ConfigServerUnreachable),
    (&["GET result"], ConfigServerRefuses),
];
const AFTER_IGNITION: &[Signature] = &[
    (&["Failed to start", "systemd-sysext"], SystemExtensionFailed),
    (&["Failed to start", "Merge System Extension"], SystemExtensionFailed),
    (&["Failed to start", "kubeadm"], CommandsFailed),
];

pub fn read(log: Log) -> Option<Findings> {
    if !log.has_any(&SIGNS_OF_IT) && !log.has_any(&["afterburn["]) {
        return None;
    }
    // Ignition runs again after each failed boot.
    let boot = log.from(log.last(&["config has been read from"]));
    let stage = boot.after(boot.last_of(&["GET result: OK", "Ignition finished successfully"]));
    // The metadata service is asked before any data is read.
    let fetch = boot.without(&["169.254.169.254", "168.63.129.16"]).last_of(&["GET http", "Get \"http", "Get http"]);
    let answer = fetch.and_then(|_| stage.without(&["169.254.169.254"]).last_of(&["GET error", "GET result"]));
    // Until the network is up, DNS goes to the VM itself.
    let is_start_up = |text: &str| text.contains("[::1]:53") && stage.lines_with(&["[::1]:53"]).nth(8).is_none();
    let not_fetched =
        answer.filter(|line| !is_start_up(line.text)).and_then(|line| log.only(line).first_match(WHY_NOT_FETCHED));
    let afterburn = log.after(log.last(&["Fetch successful"]));
    let no_network = afterburn.last(&["Failed to fetch", "Network is unreachable"]).filter(|_| {
        afterburn.has_any(&[
            "Failed to start Afterburn",
            "Failed to start afterburn",
            "Emergency",
            "maximum number of retries",
        ])
    });
    let sign = stage.first_match(FATAL).or(not_fetched).or(no_network.map(|line| (NoBootNetwork, line)));
    let sign = sign.or_else(|| stage.last_of(&UNEXPLAINED).map(|line| (IgnitionFailed, line)));
    let mut found = Findings::of_node(sign.or_else(|| boot.first_match(AFTER_IGNITION)).map(|it| log.sign(it)));
    // JSON that is cut does not parse. The VM's userData is other data than ours.
    let is_parsed = fetch.is_some()
        || boot.has_any(&["unsupported config version", "kubeadm.service", "user-provided config was applied"]);
    if is_parsed && !boot.has_any(&["IMDS userdata"]) {
        found.proof_of_delivery = Some("Ignition acted on the data, so it arrived whole.");
    }
    Some(found)
}
