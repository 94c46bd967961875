use crate::finding::{Doubt, Field, Finding, Rule, Topic};
use crate::payload::boot::{Boot, at};
use crate::payload::{File, shown_path};
use crate::rules::check::{Check, Subject};
use crate::syntax::pem::{self, Block};
use crate::syntax::yaml::Node;

pub const RULE: &Rule = &Rule {
    code: "pem-cut",
    topic: Topic::Guest,
    summary: "A certificate or a key is cut",
    detail: "A PEM block lacks its end or some of its lines. This is an error for a control \
        plane's CAs and keys, which kubeadm loads, and a warning for any other file. A key \
        that lacks only lines in its middle is not found.",
    confirmed_by: Some("kubeadm 1.34.3"),
    remedy: "Copy the whole certificate or key again. A control plane's come from the Secrets \
        CLUSTER-ca, -etcd, -proxy and -sa.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

/// Each is looked for in all of the payload's code, so their number is bounded.
const MAX_FILES: usize = 12;
const ALWAYS_LOADED: [&str; 5] = [
    "ca.crt",
    "ca.key",
    "front-proxy-ca.crt",
    "front-proxy-ca.key",
    "sa.key",
];
const FOR_LOCAL_ETCD: [&str; 2] = ["etcd/ca.crt", "etcd/ca.key"];

fn check(subject: &Subject) -> Vec<Finding> {
    let Some(boot) = subject.boot else {
        return Vec::new();
    };
    let with_blocks = boot
        .setup
        .files
        .iter()
        .filter_map(|file| Some((file, pem::blocks(file.body.as_deref()?))));
    let cut = with_blocks.filter(|(_, blocks)| blocks.iter().any(|block| *block != Block::Whole));
    let is_last_written = |file: &File| {
        boot.setup
            .file(&file.path)
            .is_some_and(|last| std::ptr::eq(last, file))
    };
    cut.take(MAX_FILES)
        .filter(|(file, _)| is_last_written(file))
        .map(|(file, blocks)| finding(file, &blocks, boot))
        .collect()
}

fn finding(file: &File, blocks: &[Block], boot: &Boot) -> Finding {
    let path = shown_path(&file.path);
    let go_fails = blocks.contains(&Block::Short) || !blocks.contains(&Block::Whole);
    let mut finding = if go_fails && is_loaded_by_kubeadm(&file.path, boot) {
        RULE.error(
            "loaded",
            format!("kubeadm cannot load {path}, because the certificate or key in it is cut"),
        )
    } else {
        RULE.warning("other", format!("A certificate or key in {path} is cut"))
    };
    if boot.before_kubeadm.may_rewrite(file) {
        finding.cast_doubt(Doubt::MayBeRewritten);
    }
    finding
        .at_line(file.line)
        .at(Field::Named(file.path.clone()))
}

fn is_loaded_by_kubeadm(path: &str, boot: &Boot) -> bool {
    let Some(config) = boot
        .config
        .as_ref()
        .filter(|config| config.yaml.is_ok() && config.is_control_plane())
    else {
        return false;
    };
    let folder = at(config.cluster(), &["certificatesDir"])
        .and_then(Node::text)
        .unwrap_or("/etc/kubernetes/pki");
    let Some(name) = path.strip_prefix(&format!("{}/", folder.trim_end_matches('/'))) else {
        return false;
    };
    let has_local_etcd = at(config.cluster(), &["etcd", "external"]).is_none();
    ALWAYS_LOADED.contains(&name) || (has_local_etcd && FOR_LOCAL_ETCD.contains(&name))
}
