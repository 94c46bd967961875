//! kubeadm's output. It retries much, so only a run that ends in failure has a cause.

use super::log::Line;
use super::{Findings, Log, Signature};
use crate::finding::Cause::{self, *};
use crate::model::evidence::Sign;

pub const STARTS: [&str; 2] = ["[preflight] Running pre-flight checks", "[init] Using Kubernetes version"];
const SUCCESSES: [&str; 2] = ["This node has joined the cluster", "control-plane has initialized successfully"];
/// A config that is rejected has no phase.
const FAILURES: [&str; 3] =
    ["error execution phase", "Some fatal errors occurred", "To see the stack trace of this error"];
const RETRIES: [&str; 2] = ["will try again", "Retrying due to error"];
/// Besides warnings and retries: other programs' lines in the same journal, and kubeadm's standing advice.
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

/// The most telling first.
const SIGNATURES: &[Signature] = &[
    (&["is not a valid feature name"], FeatureGateUnknown),
    (&["unable to read config from"], KubeadmConfigMissing),
    (&["[ERROR DirAvailable", "etcd"], FolderNotEmpty),
    (&["[ERROR CRI"], RuntimeDown),
    (&["failed to create new CRI runtime service"], RuntimeDown),
    (&["[ERROR ImagePull"], ImagePullFailed),
    (&["[ERROR Swap"], KubeletSwap),
    (&["[ERROR NumCPU"], SizeUnfit),
    (&["[ERROR Mem]"], SizeUnfit),
    (&["[ERROR "], PreflightFailed),
    (&["failed to pull image"], ImagePullFailed),
    (&["none of the public keys"], CaHashMismatch),
    (&["invalid discovery token CA certificate hash"], KubeadmConfigRejected),
    (&["could not find a JWS signature"], JoinTokenExpired),
    (&["is invalid for this cluster or it has expired"], JoinTokenExpired),
    (&["already exists in the cluster"], NodeNameTaken),
    (&["certificate is valid for"], ApiServerCertificate),
    (&["certificate has expired or is not yet valid"], ApiServerCertificate),
    (&["certificate signed by unknown authority"], ApiServerCertificate),
    (&["no such host"], ApiServerDns),
    (&["lookup ", "server misbehaving"], ApiServerDns),
    (&["lookup ", "i/o timeout"], ApiServerDns),
    (&["etcdserver: "], EtcdUnavailable),
    (&["etcd cluster is not healthy"], EtcdUnavailable),
    (&["error creating local etcd static pod manifest file"], EtcdUnavailable),
    (&["Unauthorized"], NodeUnauthorized),
    (&["is forbidden", "system:bootstrap"], NodeUnauthorized),
    (&["kubelet is not healthy after"], KubeletUnhealthy),
    (&["kubelet isn't running or healthy"], KubeletUnhealthy),
    (&["failed while waiting for the kubelet"], KubeletUnhealthy),
    (&["phase kubelet-start", "timed out"], KubeletUnhealthy),
    (&["is not healthy after"], ControlPlaneUnhealthy),
    (&["phase wait-control-plane"], ControlPlaneUnhealthy),
    (&["Client.Timeout exceeded"], ApiServerUnreachable),
    (&["i/o timeout"], ApiServerUnreachable),
    (&["connection refused"], ApiServerUnreachable),
    (&["no route to host"], ApiServerUnreachable),
    (&["network is unreachable"], ApiServerUnreachable),
    (&["connectex: "], ApiServerUnreachable),
    (&["TLS handshake timeout"], ApiServerUnreachable),
    (&["connection reset by peer"], ApiServerUnreachable),
    (&["proxyconnect"], ApiServerUnreachable),
    (&["\": EOF"], ApiServerUnreachable),
    (&["\": Forbidden"], ApiServerUnreachable),
    (&["Invalid value: "], KubeadmConfigRejected),
    (&["uses an old API spec"], KubeadmConfigRejected),
    (&["error unmarshaling JSON"], KubeadmConfigRejected),
];
/// All that is left to say when no retry shows more.
const VAGUE: &[Signature] = &[
    (&["validate the identity of the API Server", "deadline"], ApiServerUnreachable),
    (&["cluster-info ConfigMap", "deadline"], ApiServerUnreachable),
    (&["abort connecting to API servers after timeout"], ApiServerUnreachable),
];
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

pub fn read(log: Log) -> Option<Findings> {
    let success = log.last_of(&SUCCESSES);
    let failure = log.after(success).last_of(&FAILURES);
    if success.or(failure).is_none() && !log.has_any(&STARTS) {
        return None;
    }
    let mut found = Findings::of_node(failure.map(|failure| {
        // Of the last run that failed. With -v=5 the reason comes before the phase, and otherwise on or after it.
        let run = log.from(log.before(failure).last_of(&STARTS));
        let run = log.after(Some(failure)).last_of(&STARTS).map_or(run, |next| run.before(next));
        let run = if failure.text.contains(FAILURES[2]) { run.through(failure) } else { run };
        // cloudbase-init puts all of the output on one line.
        let found = if failure.text.contains("\\n") && log.has_any(&["cloudbaseinit."]) {
            reason(Log::new(&failure.text.replace("\\n", "\n"))).map(|(cause, _)| (cause, failure))
        } else {
            reason(run)
        };
        let (cause, line) = found.unwrap_or_else(|| (unexplained(run), run.last(&FAILURES[..1]).unwrap_or(failure)));
        let check =
            CHECKS.into_iter().find(|check| cause != FolderNotEmpty && line.text.contains(&format!("[ERROR {check}")));
        Sign { detail: check.map(str::to_owned), ..log.sign((cause, line)) }
    }));
    found.proof_of_delivery = Some("kubeadm ran on the node, so the data arrived.");
    found.success = success.filter(|_| failure.is_none()).map(|line| log.number_of(line));
    found.has_kubeadm_failed = failure.is_some();
    if success.or(failure).is_none() {
        found
            .notes
            .push("This log ends while kubeadm is still running, so it shows neither its failure nor its success.");
    }
    Some(found)
}

fn reason(run: Log<'_>) -> Option<(Cause, Line<'_>)> {
    let of_retry = || {
        run.without(&RETRIES).last_of(&DISCOVERY).filter(|line| line.text.contains("error"))?;
        run.only(run.without(&["client rate limiter Wait"]).last_of(&RETRIES)?).first_match(SIGNATURES)
    };
    run.without(NOISE).first_match(SIGNATURES).or_else(of_retry).or_else(|| run.first_match(VAGUE))
}

fn unexplained(run: Log) -> Cause {
    if run.has_any(&STARTS) || run.has_any(&FAILURES[..2]) { KubeadmFailed } else { KubeadmConfigRejected }
}
