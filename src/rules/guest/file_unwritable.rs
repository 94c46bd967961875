use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use crate::finding::{Field, Finding, Rule, Severity, Topic};
use crate::payload::boot::Boot;
use crate::payload::{Guest, shown_path};
use crate::rules::check::{Check, Subject};
use crate::rules::wording::CLOUD_INIT;
use crate::syntax::STAND_IN;
use crate::syntax::jinja::MISSING;
use crate::syntax::yaml::{Node, Value};
use crate::text::is_among;

pub const RULE: &Rule = &Rule {
    code: "file-unwritable",
    topic: Topic::Guest,
    summary: "cloud-init stops writing files",
    detail: "write_files stops at its first failure, and kubeadm's config comes last. A number \
        or a variable as owner fails, and so does a path that is another's folder. That is an \
        error before kubeadm's config, and a warning after it. An owner that stock images lack \
        is a warning, since `users` are made later. So is a path that is likely a folder. \
        Windows ignores owners.",
    confirmed_by: Some(CLOUD_INIT),
    remedy: "Fix the owner or the path.",
};

pub const CHECKS: &[Check] = &[Check::Document(check)];

/// Users and groups that stock images have before cloud-init makes any.
const STOCK_ACCOUNTS: &str = "root adm backup bin daemon disk games kmem lp mail man nobody nogroup operator shadow \
    sshd staff sudo sys syslog systemd-journal systemd-network systemd-resolve tty users utmp wheel www-data";
/// Folders that every image has.
const FOLDERS: &str = "/ /boot /dev /etc /etc/cloud /etc/cloud/cloud.cfg.d /etc/default /etc/profile.d /etc/security \
    /etc/ssh /etc/ssl /etc/sysctl.d /etc/systemd /etc/systemd/system /home /mnt /opt /root /run /tmp /usr /usr/bin \
    /usr/lib /usr/local /usr/local/bin /usr/sbin /usr/share /var /var/lib /var/log";
/// Those that a node's image likely has, besides any whose name ends in `.d`.
const LIKELY_FOLDERS: &str =
    "/etc/apt /etc/containerd /etc/kubernetes /etc/kubernetes/manifests /etc/ssl/certs";
const NAME_ACCOUNT: &str =
    "Name an account that the image has, such as root, and chown the file in a command.";
const NAME_FILE: &str = "Give each file its whole path, with its own name at the end.";

struct Failure {
    case: &'static str,
    because: &'static str,
    remedy: &'static str,
    is_certain: bool,
    /// The entry to blame, which may be an earlier one.
    line: usize,
    /// The file is written before the failure.
    is_written: bool,
}

/// Each path by its parts, so that a folder's files follow it at once.
/// The value is the entry's line.
type Written<'a> = BTreeMap<Vec<&'a str>, usize>;

/// cloud-init writes the files in two passes.
/// The deferred ones come after the users and the packages.
struct Pass<'a> {
    files: &'a [Node<'a>],
    other_files: &'a [Node<'a>],
    is_deferred: bool,
}

fn check(subject: &Subject) -> Vec<Finding> {
    let (Some(root), Some(setup)) = (subject.document.cloud_config(), &subject.document.setup)
    else {
        return Vec::new();
    };
    let Some(files) = root
        .get("write_files")
        .filter(|_| subject.guest == Guest::Linux)
    else {
        return Vec::new();
    };
    let is_deferred = |file: &Node| {
        file.get("defer")
            .is_some_and(|it| !matches!(it.value(), Value::Bool(false) | Value::Null))
    };
    let (late, early): (Vec<_>, Vec<_>) = files.items().partition(is_deferred);
    let passes = [
        Pass {
            files: &early,
            other_files: &late,
            is_deferred: false,
        },
        Pass {
            files: &late,
            other_files: &early,
            is_deferred: true,
        },
    ];
    let needed = subject.boot.and_then(Boot::needed_file);
    passes
        .iter()
        .flat_map(|pass| check_pass(pass, needed, &setup.boot_commands.text))
        .collect()
}

fn check_pass(pass: &Pass, needed: Option<&str>, boot_commands: &str) -> Vec<Finding> {
    let is_needed =
        |file: &Node| needed.is_some() && file.get("path").and_then(Node::text) == needed;
    let mut findings = Vec::new();
    let mut written = Written::new();
    for (index, file) in pass.files.iter().enumerate() {
        let Some(path) = file
            .get("path")
            .and_then(Node::text)
            .filter(|path| !path.is_empty())
        else {
            continue;
        };
        // A doubtful owner is reported once. By the second pass, the payload's own users exist.
        let wants_doubts = !pass.is_deferred && findings.is_empty();
        let of_owner = || {
            owner_failure(*file, boot_commands).filter(|failure| failure.is_certain || wants_doubts)
        };
        let Some(failure) = path_failure(path, file.line(), &mut written).or_else(of_owner) else {
            continue;
        };

        let (done, lost) = pass.files.split_at(index + usize::from(failure.is_written));
        let loses_needed =
            lost.iter().any(is_needed) && !done.iter().chain(pass.other_files).any(is_needed);
        findings.push(finding(&failure, path, loses_needed));
        if failure.is_certain {
            break;
        }
    }
    findings
}

fn finding(failure: &Failure, path: &str, loses_needed: bool) -> Finding {
    let severity = if failure.is_certain && loses_needed {
        Severity::Error
    } else {
        Severity::Warning
    };
    let stops = if failure.is_certain {
        "stops"
    } else {
        "may stop"
    };
    let lost = if loses_needed {
        ", before the one that kubeadm needs"
    } else {
        ""
    };
    let what = format!(
        "cloud-init {stops} writing files at {}{lost}: {}",
        shown_path(path),
        failure.because
    );
    let finding = RULE
        .finding(severity, failure.case, what)
        .with_remedy(failure.remedy);
    finding
        .at_line(failure.line)
        .at(Field::Named(path.to_owned()))
}

fn owner_failure(file: Node, boot_commands: &str) -> Option<Failure> {
    let owner = file.get("owner")?;
    // cloud-init reads the owner's name before it writes the file, and looks it up afterwards.
    let is_written = owner.text().is_some();
    let certain = |case, because| Failure {
        case,
        because,
        remedy: NAME_ACCOUNT,
        is_certain: true,
        line: file.line(),
        is_written,
    };
    let text = match owner.value() {
        Value::Text(text) => text,
        // Python takes zero for no owner.
        Value::Number(number)
            if number.contains(|c: char| ('1'..='9').contains(&c) || c.is_alphabetic()) =>
        {
            return Some(certain("owner-number", "its owner is a number, not a name"));
        }
        _ => return None,
    };
    let is_name = |name: &&str| !["", "-1", "none"].contains(&name.to_lowercase().as_str());
    let names = text.splitn(2, ':').map(str::trim).filter(is_name);
    let unknown: Vec<_> = names
        .filter(|name| !is_among(name, STOCK_ACCOUNTS) && !name.contains(STAND_IN))
        .collect();
    let is_variable =
        |name: &&str| name.trim_end_matches('$').contains(['$', '`']) || name.contains(MISSING);
    let may_be_made = |name: &&str| boot_commands.contains("add") && boot_commands.contains(name);
    if unknown
        .iter()
        .any(|name| name.bytes().all(|byte| byte.is_ascii_digit()))
    {
        Some(certain(
            "owner-number",
            "its owner or group is a number, not a name",
        ))
    } else if unknown.iter().any(is_variable) {
        Some(certain(
            "owner-variable",
            "its owner holds a variable, which nothing expands there",
        ))
    } else if !unknown.iter().all(may_be_made) {
        let because =
            "only the image can have its owner or group by then, since `users` are made later";
        Some(Failure {
            is_certain: false,
            ..certain("owner-unknown", because)
        })
    } else {
        None
    }
}

fn path_failure<'a>(path: &'a str, line: usize, written: &mut Written<'a>) -> Option<Failure> {
    // The same stand-in may be two texts on the VM.
    if path.contains(STAND_IN) || path.contains("..") {
        return None;
    }
    let certain = |case, because| Failure {
        case,
        because,
        remedy: NAME_FILE,
        is_certain: true,
        line,
        is_written: false,
    };
    let parts: Vec<_> = path
        .split('/')
        .filter(|part| !["", "."].contains(part))
        .collect();
    let whole = format!("/{}", parts.join("/"));

    let before = written.range::<Vec<_>, _>(..&parts).next_back();
    if let Some((_, &line)) = before.filter(|(before, _)| parts.starts_with(before)) {
        return Some(Failure {
            line,
            ..certain("under-a-file", "an earlier file has the path of its folder")
        });
    }
    let after = written
        .range::<Vec<_>, _>((Excluded(&parts), Unbounded))
        .next();
    if is_among(&whole, FOLDERS) || after.is_some_and(|(after, _)| after.starts_with(&parts)) {
        return Some(certain("is-a-folder", "that path is a folder by then"));
    }
    written.insert(parts, line);
    let is_likely_folder = whole.ends_with(".d") || is_among(&whole, LIKELY_FOLDERS);
    is_likely_folder.then(|| Failure {
        is_certain: false,
        ..certain("is-a-folder", "that path is likely a folder")
    })
}
