//! kubeadm's output. It retries much, so only a run that ends in failure has a cause.

use super::search::{Line, Log, Match};
use crate::diagnose::causes::node::{folder_not_empty, kubeadm_config_rejected, kubeadm_failed};
use crate::finding::Voice;
use crate::model::evidence::{Evidence, Sign};

pub const STARTS: [&str; 2] = [
    "[preflight] Running pre-flight checks",
    "[init] Using Kubernetes version",
];
const SUCCESSES: [&str; 2] = [
    "This node has joined the cluster",
    "control-plane has initialized successfully",
];
const PHASE_FAILS: &str = "error execution phase";
const PREFLIGHT_FAILS: &str = "Some fatal errors occurred";
/// kubeadm prints these after any error.
/// When it rejects its config, it prints nothing else that we know.
const OFFERS_TRACE: &str = "To see the stack trace of this error";
const RETRIES: [&str; 2] = ["will try again", "Retrying due to error"];
/// Lines to skip: warnings, retries,
/// other programs' lines in the same journal, and kubeadm's general advice.
const NOISE: &[&str] = &[
    "will try again",
    "Retrying due to error",
    "[WARNING ",
    "kubelet[",
    "containerd[",
    "ignition[",
    "waagent",
    "python3[",
    ":\"kubelet\"",
    ":\"containerd\"",
    "[kubelet-check] The HTTP call",
    ".py[",
    "retrying of unary invoker failed",
    "could not fetch a Kubernetes version",
];
/// Its retries show why it failed only when it gave up on them.
const DISCOVERY: [&str; 2] = ["validate the identity of the API Server", "cluster-info"];

/// The preflight checks that may be named in a message.
const CHECKS: [&str; 13] = [
    "DirAvailable",
    "FileAvailable",
    "FileContent",
    "FileExisting",
    "IsPrivilegedUser",
    "ExternalEtcd",
    "KubeletVersion",
    "Port",
    "Service",
    "SystemVerification",
    "NumCPU",
    "Mem",
    "Hostname",
];

pub fn read(log: Log) -> Option<Evidence> {
    let success = log.last_of(&SUCCESSES);
    let failure = log
        .after(success)
        .last_of(&[PHASE_FAILS, PREFLIGHT_FAILS, OFFERS_TRACE]);
    let has_ended = success.is_some() || failure.is_some();
    if !has_ended && !log.has_any(&STARTS) {
        return None;
    }
    let mut evidence = Evidence {
        proof_of_delivery: Some("kubeadm ran on the node, so the data arrived."),
        success: success
            .filter(|_| failure.is_none())
            .map(|line| log.number_of(line)),
        has_kubeadm_failed: failure.is_some(),
        ..Evidence::of_node(failure.map(|failure| sign_of(failure, log)))
    };
    if !has_ended {
        evidence
            .notes
            .push("This log ends while kubeadm is still running, so it shows neither its failure nor its success.");
    }
    Some(evidence)
}

fn sign_of(failure: Line, log: Log) -> Sign {
    let run = run_around(failure, log);
    // cloudbase-init puts all of the output on one line.
    let found = if failure.text.contains("\\n") && log.has_any(&["cloudbaseinit."]) {
        let output = failure.text.replace("\\n", "\n");
        reason(Log::new(&output)).map(|found| Match {
            cause: found.cause,
            line: failure,
        })
    } else {
        reason(run)
    };
    let found = found.unwrap_or_else(|| unexplained(run, failure));
    let is_failed_check = |check: &&str| found.line.text.contains(&format!("[ERROR {check}"));
    // That cause names its check already.
    let check = CHECKS
        .into_iter()
        .find(is_failed_check)
        .filter(|_| found.cause != folder_not_empty::CAUSE);
    Sign {
        detail: check.map(str::to_owned),
        ..log.sign(found)
    }
}

/// With -v=5 the reason comes before the line of the failure, and otherwise on or after it.
fn run_around<'a>(failure: Line, log: Log<'a>) -> Log<'a> {
    let run = log.from(log.before(failure).last_of(&STARTS));
    if failure.text.contains(OFFERS_TRACE) {
        return run.through(failure);
    }
    log.after(Some(failure))
        .last_of(&STARTS)
        .map_or(run, |next_start| run.before(next_start))
}

fn reason(run: Log<'_>) -> Option<Match<'_>> {
    run.without(NOISE)
        .first_match(Voice::Kubeadm)
        .or_else(|| reason_of_last_retry(run))
        .or_else(|| run.first_match(Voice::KubeadmLastResort))
}

fn reason_of_last_retry(run: Log<'_>) -> Option<Match<'_>> {
    let last_word = run.without(&RETRIES).last_of(&DISCOVERY)?;
    if !last_word.text.contains("error") {
        return None;
    }
    let retry = run
        .without(&["client rate limiter Wait"])
        .last_of(&RETRIES)?;
    run.only(retry).first_match(Voice::Kubeadm)
}

fn unexplained<'a>(run: Log<'a>, failure: Line<'a>) -> Match<'a> {
    let has_begun = run.has_any(&STARTS) || run.has_any(&[PHASE_FAILS, PREFLIGHT_FAILS]);
    let cause = if has_begun {
        kubeadm_failed::CAUSE
    } else {
        kubeadm_config_rejected::CAUSE
    };
    Match {
        cause,
        line: run.last(&[PHASE_FAILS]).unwrap_or(failure),
    }
}
