//! The kubelet's journal.
//! It fails until kubeadm has written its config, and while a control plane starts.

use super::search::{Line, Log, Match};
use crate::diagnose::causes::node::{image_pull_failed, kubelet_exits, kubelet_flag};
use crate::finding::Voice;
use crate::model::evidence::{Evidence, Sign};

const SUCCESSES: [&str; 2] = [
    "Successfully registered node",
    "Node was previously registered",
];
const EXITS: [&str; 7] = [
    "Failed to register CRI auth plugins",
    "failed to parse kubelet flag",
    "failed to validate kubelet",
    "failed to load kubelet config file",
    "ailed to run Kubelet",
    "ailed to run kubelet",
    "labels specified with --node-labels",
];
const NOT_REGISTERED: &str = "Unable to register node";
const NO_CERTIFICATE: &str = "cannot create certificate signing request";
/// It says these only once it is past its flags and its config.
const RUNNING: [&str; 3] = [
    "Attempting to register node",
    NOT_REGISTERED,
    NO_CERTIFICATE,
];

pub fn read(log: Log) -> Option<Evidence> {
    let success = log.last_of(&SUCCESSES);
    let has_run = success.is_some() || log.has_any(&RUNNING);
    if !has_run && !log.has_any(&EXITS) {
        return None;
    }
    let since_success = log.after(success);
    let since_running = since_success.after(since_success.last_of(&RUNNING));
    let exit = since_running
        .last_of(&EXITS)
        .filter(|exit| !is_waiting_for_kubeadm(exit));
    let sign = match exit {
        Some(exit) => Some(sign_of_exit(exit, log)),
        None => why_not_registered(since_success).map(|found| log.sign(found)),
    };
    let mut evidence = Evidence {
        success: success.map(|line| log.number_of(line)),
        ..Evidence::of_node(sign)
    };
    // Its flags and its config are kubeadm's work.
    if has_run || exit.is_some() {
        evidence.proof_of_delivery =
            Some("The kubelet was set up on the node, so the data arrived.");
    } else {
        evidence.notes.push(
            "The kubelet waits for its config, as it does until kubeadm writes it. \
            cloud-init-output.log or the console shows why kubeadm has not.",
        );
    }
    Some(evidence)
}

fn is_waiting_for_kubeadm(exit: &Line) -> bool {
    exit.text.contains("no such file") && exit.text.contains("failed to load kubelet config file")
}

fn sign_of_exit(exit: Line, log: Log) -> Sign {
    // A message of several lines goes on after its first.
    let found = log.from(Some(exit)).first_match(Voice::KubeletExit);
    let found = found.unwrap_or(Match {
        cause: kubelet_exits::CAUSE,
        line: exit,
    });
    let flag = if found.cause == kubelet_flag::CAUSE {
        found.line.known_flag()
    } else {
        None
    };
    Sign {
        detail: flag,
        ..log.sign(found)
    }
}

fn why_not_registered(log: Log<'_>) -> Option<Match<'_>> {
    // With no sandbox image no pod starts, and so no API server.
    if let Some(line) = log.last(&["failed to get sandbox image"]) {
        return Some(Match {
            cause: image_pull_failed::CAUSE,
            line,
        });
    }
    let last_failure = |text: &str| {
        let failures: Vec<_> = log.lines_with(&[text]).take(2).collect();
        let last = *failures.first()?;
        // One refused connection is what any start looks like.
        (failures.len() > 1 || !last.text.contains("refused")).then_some(last)
    };
    let failures = [NO_CERTIFICATE, NOT_REGISTERED]
        .into_iter()
        .filter_map(last_failure);
    let found = failures.filter_map(|line| log.only(line).first_match(Voice::KubeletRegistration));
    found.min_by_key(|found| found.cause.depth)
}
