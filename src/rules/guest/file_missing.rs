use memchr::memmem;

use crate::finding::{Field, Finding, Rule, Topic};
use crate::payload::boot::{Boot, at};
use crate::payload::shown_path;
use crate::rules::check::{BadValue, Check, Kubeadm, NodeSetup, Subject};

pub const RULE: &Rule = &Rule {
    code: "file-missing",
    topic: Topic::Guest,
    summary: "A setting names a file that may not be there",
    detail: "kubeadm fails if its folder of patches does not exist, and the kubelet exits without \
        its credential provider's files. cloud-init fetches an `#include` before it writes or \
        runs anything, so that cannot be a file which the payload itself makes. The image may \
        have the file, so this is only ever a warning. A file that a command names is taken to \
        be made by it.",
    confirmed_by: None,
    remedy: "Add it to the config's files, unless the image has it.",
};

pub const CHECKS: &[Check] = &[
    Check::Kubeadm(check_patches),
    Check::Node(check_kubelet),
    Check::Document(check_includes),
];

const FLAGS_WITH_PATH: [&str; 4] = [
    "config-dir",
    "image-credential-provider-config",
    "image-credential-provider-bin-dir",
    "config",
];

fn is_missing(path: &str, boot: &Boot) -> bool {
    let is_written = boot
        .setup
        .files
        .iter()
        .any(|file| file.path == path || file.is_in(path));
    shown_path(path) == path
        && !boot.setup.is_for_windows()
        && !is_written
        && !boot.before_kubeadm.may_make(path)
}

fn check_patches<'a>(kubeadm: &Kubeadm<'a>) -> Vec<BadValue<'a>> {
    let folder = kubeadm
        .config
        .patches_folder()
        .filter(|folder| is_missing(folder, kubeadm.boot));
    let Some((folder, value)) = folder.zip(at(kubeadm.config.node(), &["patches", "directory"]))
    else {
        return Vec::new();
    };
    let what = format!(
        "kubeadm fails without its folder of patches, {folder}, and the payload does not make it"
    );
    vec![BadValue::setting(value, RULE.warning("patches", what))]
}

fn check_kubelet<'a>(node: &NodeSetup<'a>) -> Vec<BadValue<'a>> {
    let missing = |flag: &str| {
        let setting = node.settings.get(flag, "")?;
        // kubeadm writes this one.
        let path = setting
            .text()
            .filter(|path| *path != "/var/lib/kubelet/config.yaml")?;
        let what = format!(
            "kubelet exits without {path}, which --{flag} names and the payload does not make"
        );
        is_missing(path, node.boot).then(|| BadValue::of(&setting, RULE.warning("kubelet", what)))
    };
    Vec::from_iter(FLAGS_WITH_PATH.into_iter().find_map(missing))
}

fn check_includes(subject: &Subject) -> Vec<Finding> {
    let is_made_by_payload = |path: &&String| {
        memmem::find_iter(subject.input.bytes, path)
            .nth(1)
            .is_some()
    };
    let finding = |path: &String| {
        let what = format!(
            "cloud-init includes {} before another part of the payload can make it",
            shown_path(path)
        );
        let finding = RULE.warning("include", what).at(Field::Named(path.clone()));
        finding.with_remedy("Put that file's content in the payload, as a part of its own.")
    };
    subject
        .document
        .local_includes
        .iter()
        .filter(is_made_by_payload)
        .map(finding)
        .collect()
}
