//! The kubelet's journal. It fails until kubeadm has written its config, and while a control plane starts.

use super::{Findings, Log, Signature};
use crate::finding::Cause::*;
use crate::model::evidence::Sign;

const SUCCESSES: [&str; 2] = ["Successfully registered node", "Node was previously registered"];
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
const RUNNING: [&str; 3] = ["Attempting to register node", NOT_REGISTERED, NO_CERTIFICATE];

const WHY_IT_EXITS: &[Signature] = &[
    (&["--node-labels"], KubeletLabel),
    (&["invalid node labels"], KubeletLabel),
    (&["unrecognized feature gate"], FeatureGateUnknown),
    (&["failed to parse kubelet flag"], KubeletFlag),
    (&["failed to validate kubelet flags"], KubeletFlag),
    (&["cloud provider"], KubeletFlag),
    (&["unning with swap on is not supported"], KubeletSwap),
    (&["cgroup v1"], CgroupV1),
    (&["Failed to register CRI auth plugins"], CredentialProviderMissing),
    (&["validate service connection"], RuntimeDown),
    (&["containerd.sock"], RuntimeDown),
    (&["failed to validate kubelet configuration"], KubeletConfig),
    (&["failed to load kubelet config file"], KubeletConfig),
];
const WHY_NOT_REGISTERED: &[Signature] = &[
    (&["Unauthorized"], NodeUnauthorized),
    (&["is forbidden", "system:anonymous"], CertificateNotIssued),
    (&["is forbidden"], NodeUnauthorized),
    (&["x509: "], ApiServerCertificate),
    (&["no such host"], ApiServerDns),
    (&["lookup "], ApiServerDns),
    (&["dial tcp"], ApiServerUnreachable),
    (&["Client.Timeout"], ApiServerUnreachable),
    (&["TLS handshake timeout"], ApiServerUnreachable),
];

pub fn read(log: Log) -> Option<Findings> {
    let success = log.last_of(&SUCCESSES);
    let (running, exit) = (log.last_of(&RUNNING), log.last_of(&EXITS));
    success.or(running).or(exit)?;
    let since = log.after(success);
    let is_waiting_for_kubeadm = exit.is_some_and(|line| {
        line.text.contains("no such file") && line.text.contains("failed to load kubelet config file")
    });
    let exit = since.after(since.last_of(&RUNNING)).last_of(&EXITS).filter(|_| !is_waiting_for_kubeadm);
    let sign = if let Some(exit) = exit {
        // A message of several lines goes on after its first.
        let reason = since.from(Some(exit)).first_match(WHY_IT_EXITS).unwrap_or((KubeletExits, exit));
        Some(Sign { detail: reason.1.known_flag().filter(|_| reason.0 == KubeletFlag), ..log.sign(reason) })
    } else {
        // One failure is what any start looks like.
        let repeated = |text| {
            let mut failures = since.lines_with(&[text]).take(2).collect::<Vec<_>>().into_iter();
            failures.next().filter(|last| failures.next().is_some() || !last.text.contains("refused"))
        };
        let why = [NO_CERTIFICATE, NOT_REGISTERED].into_iter().filter_map(repeated);
        let why = why.filter_map(|last| log.only(last).first_match(WHY_NOT_REGISTERED)).min_by_key(|it| it.0.depth());
        // With no sandbox image no pod starts, and so no API server.
        let no_image = since.last(&["failed to get sandbox image"]).map(|line| (ImagePullFailed, line));
        no_image.or(why).map(|found| log.sign(found))
    };
    let mut found = Findings::of_node(sign);
    found.success = success.map(|line| log.number_of(line));
    // Its flags and its config are kubeadm's work.
    if success.or(running).or(exit).is_some() {
        found.proof_of_delivery = Some("The kubelet was set up on the node, so the data arrived.");
    } else {
        found.notes.push("The kubelet waits for its config, as it does until kubeadm writes it. cloud-init-output.log or the console shows why kubeadm has not.");
    }
    Some(found)
}
