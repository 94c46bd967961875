//! cloud-init's log and its commands' output, in the wording of 22.4 and of today.

use super::{Findings, Log, Signature};
use crate::finding::Cause::*;

pub const SIGNS_OF_IT: [&str; 7] = [
    "Cloud-init v.",
    "cloud-init[",
    ".py[DEBUG]",
    ".py[INFO]",
    ".py[WARNING]",
    ".py[ERROR]",
    "/var/lib/cloud/instance",
];

const SIGNATURES: &[Signature] = &[
    (&["Ignoring jinja template"], DataNotUnderstood),
    (&["Failed loading yaml blob"], DataNotUnderstood),
    (&["Unhandled non-multipart"], DataNotUnderstood),
    (&["Failed to shellify"], DataNotUnderstood),
    (&["Running module write_files ", "failed"], FilesNotWritten),
    (&["Running module write-files ", "failed"], FilesNotWritten),
    (&["No instance datasource found"], NoDataSource),
    (&["Used fallback datasource"], NoDataSource),
    (&["scripts/runcmd", "yntax error"], ScriptSyntax),
    (&["scripts/runcmd", "unexpected EOF"], ScriptSyntax),
    (&["scripts/runcmd", "Illegal option"], ScriptSyntax),
    (&["scripts/runcmd", "Bad substitution"], ScriptSyntax),
    // These reflect only the last command.
    (&["Failed to run module scripts_user"], CommandsFailed),
    (&["Failed to run module scripts-user"], CommandsFailed),
];
/// Ignition's script says the second too.
const NO_KUBEADM: [&str; 3] =
    ["kubeadm: not found", "kubeadm: command not found", "kubeadm: No such file or directory"];

pub fn read(log: Log) -> Option<Findings> {
    if let Some(line) = log.after(log.last_of(&super::kubeadm::STARTS)).last_of(&NO_KUBEADM) {
        let found = Findings::of_node([log.sign((KubeadmMissing, line))]);
        return Some(Findings {
            proof_of_delivery: Some("The data's commands ran as far as kubeadm's, so it arrived."),
            ..found
        });
    }
    // The image's own build may have left boots in the log.
    let instances = || log.lines_with(&["/user-data.txt - wb: [", "Writing to"]);
    let folder = |text: &'_ str| text.split("/user-data.txt").next()?.rsplit('/').next().map(str::to_owned);
    let last = instances().next().map(|line| folder(line.text));
    let first = instances().take_while(|line| Some(folder(line.text)) == last).last();
    let boot = first.filter(|_| instances().any(|line| Some(folder(line.text)) != last));
    log.has_any(&SIGNS_OF_IT).then(|| Findings::of_node(log.from(boot).first_match(SIGNATURES).map(|it| log.sign(it))))
}
