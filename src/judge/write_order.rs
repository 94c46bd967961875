//! cloud-init writes files in order and stops at the first that fails. kubeadm's config comes last.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use super::jinja::{MISSING, STAND_IN};
use super::reading::{Reading, shown_path};
use super::yaml::{Node, Value};
use crate::finding::{Code, Field, Finding};
use crate::text::is_among;

/// Users and groups that stock images have before cloud-init makes any.
const STOCK_ACCOUNTS: &str = "root adm backup bin daemon disk games kmem lp mail man nobody nogroup operator shadow \
    sshd staff sudo sys syslog systemd-journal systemd-network systemd-resolve tty users utmp wheel www-data";
/// Folders that every image has.
const FOLDERS: &str = "/ /boot /dev /etc /etc/cloud /etc/cloud/cloud.cfg.d /etc/default /etc/profile.d /etc/security \
    /etc/ssh /etc/ssl /etc/sysctl.d /etc/systemd /etc/systemd/system /home /mnt /opt /root /run /tmp /usr /usr/bin \
    /usr/lib /usr/local /usr/local/bin /usr/sbin /usr/share /var /var/lib /var/log";
/// Those that a node's image likely has, besides any whose name ends in `.d`.
const LIKELY_FOLDERS: &str = "/etc/apt /etc/containerd /etc/kubernetes /etc/kubernetes/manifests /etc/ssl/certs";
const NAME_REMEDY: &str = "Name an account that the image has, such as root, and chown the file in a command.";

struct Failure {
    rule: &'static str,
    because: &'static str,
    remedy: &'static str,
    is_certain: bool,
}

/// `needed` is the path without which kubeadm cannot run. `boot_commands` run before any file is written.
pub fn judge(files: Node, needed: Option<&str>, boot_commands: &str, reading: &mut Reading) {
    let is_deferred =
        |file: &Node| file.get("defer").is_some_and(|it| !matches!(it.value(), Value::Bool(false) | Value::Null));
    // Deferred files are a second pass, after the users and packages are there.
    let (late, early): (Vec<_>, Vec<_>) = files.items().partition(is_deferred);
    let is_needed = |file: &Node| needed.is_some() && file.get("path").and_then(Node::text) == needed;
    for (files, others, is_late) in [(&early, &late, false), (&late, &early, true)] {
        let (mut written, mut has_warned) = (BTreeMap::new(), false);
        for (index, file) in files.iter().enumerate() {
            let Some(path) = file.get("path").and_then(Node::text).filter(|path| !path.is_empty()) else { continue };
            let of_owner = || {
                owner_failure(file.get("owner")?, boot_commands).filter(|it| it.is_certain || !(is_late || has_warned))
            };
            let (failure, lost, culprit) = match path_failure(path, *file, &mut written) {
                Some((failure, culprit)) => (failure, index, culprit),
                // A file is written before it is given its owner.
                None => match of_owner() {
                    Some(failure) => {
                        (failure, index + usize::from(file.get("owner").and_then(Node::text).is_some()), *file)
                    }
                    None => continue,
                },
            };
            let (before, after) = files.split_at(lost);
            let loses_needed = after.iter().any(is_needed) && !before.iter().chain(others).any(is_needed);
            reading.add(failure.finding(path, loses_needed).at_line(culprit.line()));
            if failure.is_certain {
                break;
            }
            has_warned = true;
        }
    }
}

impl Failure {
    fn finding(&self, path: &str, loses_needed: bool) -> Finding {
        let (verb, report): (_, fn(_, _, String) -> _) = match (self.is_certain, loses_needed) {
            (true, true) => ("stops", Finding::error),
            (true, false) => ("stops", Finding::warning),
            (false, _) => ("may stop", Finding::warning),
        };
        let lost = if loses_needed { ", before the one that kubeadm needs" } else { "" };
        let message = format!("{verb} writing its files at {}{lost}, because {}", shown_path(path), self.because);
        report(Code::FileUnwritable, self.rule, message).with_remedy(self.remedy).at(Field::Named(path.to_owned()))
    }
}

fn owner_failure(owner: Node, boot_commands: &str) -> Option<Failure> {
    let failure = |rule, because, is_certain| Some(Failure { rule, because, remedy: NAME_REMEDY, is_certain });
    let text = match owner.value() {
        Value::Text(text) => text,
        // Python takes these for no owner.
        Value::Number(number) if !number.contains(|c: char| ('1'..='9').contains(&c) || c.is_alphabetic()) => {
            return None;
        }
        Value::Number(_) => {
            return failure("owner-number", "its owner is a number, and cloud-init takes only names", true);
        }
        _ => return None,
    };
    let names =
        text.splitn(2, ':').map(str::trim).filter(|name| !["", "-1", "none"].contains(&name.to_lowercase().as_str()));
    // An early command may make the account.
    let may_be_made = |name: &str| boot_commands.contains("add") && boot_commands.contains(name);
    let unknown: Vec<_> = names.filter(|name| !is_among(name, STOCK_ACCOUNTS) && !name.contains(STAND_IN)).collect();
    if unknown.iter().any(|name| name.bytes().all(|byte| byte.is_ascii_digit())) {
        failure("owner-number", "its owner or group is a number, and cloud-init takes only names", true)
    } else if unknown.iter().any(|name| name.trim_end_matches('$').contains(['$', '`']) || name.contains(MISSING)) {
        failure("owner-variable", "its owner holds a variable, which nothing expands there", true)
    } else if unknown.iter().any(|name| !may_be_made(name)) {
        failure("owner-unknown", "only the image can have its owner or group by then; `users` are made later", false)
    } else {
        None
    }
}

/// With the entry to blame. `written` holds each path by its parts, so that a folder's files follow it at once.
fn path_failure<'a>(
    path: &'a str,
    file: Node<'a>,
    written: &mut BTreeMap<Vec<&'a str>, Node<'a>>,
) -> Option<(Failure, Node<'a>)> {
    // The same stand-in may be two texts on the VM.
    if path.contains(STAND_IN) || path.contains("..") {
        return None;
    }
    let parts: Vec<_> = path.split('/').filter(|part| !["", "."].contains(part)).collect();
    let remedy = "Give each file its whole path, with its own name at the end.";
    let failure = |rule, because| Failure { rule, because, remedy, is_certain: true };
    let whole = format!("/{}", parts.join("/"));
    let before = written.range::<Vec<_>, _>(..&parts).next_back();
    let after = written.range::<Vec<_>, _>((Excluded(&parts), Unbounded)).next();
    if let Some((_, folder)) = before.filter(|(before, _)| parts.starts_with(before)) {
        Some((failure("under-a-file", "an earlier file has the path of its folder"), *folder))
    } else if is_among(&whole, FOLDERS) || after.is_some_and(|(after, _)| after.starts_with(&parts)) {
        Some((failure("is-a-folder", "that path is a folder by then"), file))
    } else {
        written.insert(parts, file);
        let is_likely = whole.ends_with(".d") || is_among(&whole, LIKELY_FOLDERS);
        is_likely
            .then(|| (Failure { is_certain: false, ..failure("is-a-folder", "that path is likely a folder") }, file))
    }
}
