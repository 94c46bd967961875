//! kubeadm's output. It retries much, so only a run that ends in failure has a cause.

use super::{Findings, Log, Signature};
use crate::finding::Cause::{self, *};
use crate::model::evidence::Sign;

const STARTS: [&str; 2] = ["[preflight] Running pre-flight checks", "[init] Using Kubernetes version"];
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
];

/// The most telling first.
const SIGNATURES: &[Signature] = &[
    (&["is not a valid feature name"], FeatureGateUnknown),
    (&["unable to read config from"], KubeadmConfigMissing),
    (&["[ERROR DirAvailable"], FolderNotEmpty),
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
    (&["Invalid value: "], KubeadmConfigRejected),
    (&["uses an old API spec"], KubeadmConfigRejected),
    (&["error unmarshaling JSON"], KubeadmConfigRejected),
];
/// All that is left to say when no retry shows more.
const VAGUE: &[Signature] = &[
    (&["validate the identity of the API Server", "deadline"], ApiServerUnreachable),
    (&["cluster-info ConfigMap", "deadline"], ApiServerUnreachable),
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
        let of_retry = || run.only(run.last_of(&RETRIES)?).first_match(SIGNATURES);
        // cloudbase-init puts all of the output on one line, warnings included.
        let of_one_line = || failure.text.contains("\\n").then(|| run.only(failure).first_match(SIGNATURES))?;
        let found = run
            .without(NOISE)
            .first_match(SIGNATURES)
            .or_else(of_one_line)
            .or_else(of_retry)
            .or_else(|| run.first_match(VAGUE));
        let (cause, line) = found.unwrap_or_else(|| (unexplained(run), run.last(&FAILURES[..1]).unwrap_or(failure)));
        let check =
            CHECKS.into_iter().find(|check| cause != FolderNotEmpty && line.text.contains(&format!("[ERROR {check}")));
        Sign { detail: check.map(str::to_owned), ..log.sign((cause, line)) }
    }));
    found.proof_of_delivery = Some("kubeadm ran on the node, so the data arrived.");
    found.success = success.map(|line| log.number_of(line));
    if success.or(failure).is_none() {
        found
            .notes
            .push("This log ends while kubeadm is still running, so it shows neither its failure nor its success.");
    }
    Some(found)
}

fn unexplained(run: Log) -> Cause {
    if run.has_any(&STARTS) || run.has_any(&FAILURES[..2]) { KubeadmFailed } else { KubeadmConfigRejected }
}
