//! Which field of its config a line of a rendered payload came from,
//! going by the controller's layout.

use super::layout::{CONFIG_FILE, PREAMBLE, is_kubeadm_command};

const FILE: &str = "-   path: ";
pub const PLACEHOLDER: &str = "/run/cluster-api/placeholder";
/// A control plane's certificates, which the controller writes before the declared files.
const CERTIFICATES: [&str; 6] = [
    "ca.crt",
    "ca.key",
    "/sa.pub",
    "/sa.key",
    "etcd-client.crt",
    "etcd-client.key",
];
const MAX_CERTIFICATES: usize = 9;
const INDENT: &str = "      ";

pub struct Outline<'a> {
    text: &'a str,
    pub entries: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    /// From 1.
    pub line: usize,
    pub kind: Kind<'a>,
    /// `None` for the controller's own.
    field: Option<(&'static str, Option<usize>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind<'a> {
    File(&'a str),
    KubeadmFile(&'a str),
    KubeadmCommand,
    Other,
}

impl Entry<'_> {
    pub fn is_declared(&self) -> bool {
        self.field.is_some()
    }

    pub fn field(&self) -> Option<String> {
        self.field.map(|(name, index)| {
            index.map_or_else(|| name.to_owned(), |index| format!("{name}[{index}]"))
        })
    }
}

/// The paths that `Outline::of` would find, with far less work.
pub fn paths(payload: &[u8]) -> impl Iterator<Item = &str> {
    let starts = memchr::memmem::find_iter(payload, "\n-   path: ")
        .map(|at| &payload[at + 1 + FILE.len()..]);
    starts.filter_map(|rest| {
        std::str::from_utf8(rest.split_inclusive(|byte| *byte == b'\n').next()?)
            .ok()?
            .lines()
            .next()
    })
}

impl<'a> Outline<'a> {
    /// `None` unless the kubeadm bootstrap controller laid the text out.
    pub fn of(payload: &'a [u8]) -> Option<Self> {
        let text = std::str::from_utf8(
            payload
                .starts_with(PREAMBLE.as_bytes())
                .then_some(payload)?,
        )
        .ok()?;
        text.contains(CONFIG_FILE).then_some(())?;
        let is_control_plane =
            text.contains("\n  - 'kubeadm init ") || text.contains("\n      controlPlane:");
        let mut entries = Vec::<Entry>::new();
        let mut list = "";
        let mut count = 0;
        let mut next = |name: &'static str| {
            count = if std::mem::replace(&mut list, name) == name {
                count + 1
            } else {
                0
            };
            Some((name, Some(count)))
        };
        let mut section = None;
        let mut certificates = 0;
        for (index, line) in text
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.starts_with("    "))
        {
            let (kind, field) = if let Some(path) = line.strip_prefix(FILE) {
                let is_certificate = is_control_plane
                    && certificates == entries.len()
                    && certificates < MAX_CERTIFICATES
                    && CERTIFICATES.iter().any(|name| path.ends_with(name));
                certificates += usize::from(is_certificate);
                match path {
                    _ if line.starts_with(CONFIG_FILE) && path.ends_with(".yaml") => {
                        (Kind::KubeadmFile(path), None)
                    }
                    _ if is_certificate || path == PLACEHOLDER => (Kind::File(path), None),
                    _ => (Kind::File(path), next("files")),
                }
            } else if section == Some("preKubeadmCommands") && is_kubeadm_command(line.as_bytes()) {
                section = Some("postKubeadmCommands");
                (Kind::KubeadmCommand, None)
            } else if let Some(name) = section.filter(|_| line.starts_with("  - ")) {
                (Kind::Other, next(name))
            } else {
                let (list, whole) = match line {
                    "bootcmd:" => (Some("bootCommands"), None),
                    "runcmd:" => (Some("preKubeadmCommands"), None),
                    "users:" => (Some("users"), None),
                    "mounts:" => (Some("mounts"), None),
                    "fs_setup:" => (Some("diskSetup.filesystems"), None),
                    "disk_setup:" => (None, Some(("diskSetup.partitions", None))),
                    "ntp:" => (None, Some(("ntp", None))),
                    _ => continue,
                };
                section = list;
                (Kind::Other, whole)
            };
            entries.push(Entry {
                line: index + 1,
                kind,
                field,
            });
        }
        Some(Self { text, entries })
    }

    pub fn field_at(&self, line: usize) -> Option<String> {
        let after = self.entries.partition_point(|entry| entry.line <= line);
        let entry = &self.entries[after.checked_sub(1)?];
        if !matches!(entry.kind, Kind::KubeadmFile(_)) {
            return entry.field();
        }
        let length = self
            .entries
            .get(after)
            .map_or(usize::MAX, |next| next.line - entry.line - 1);
        let lines = self.text.lines().skip(entry.line).take(length);
        let config: Vec<_> = lines
            .map(|line| line.strip_prefix(INDENT).unwrap_or_default())
            .collect();
        field_in_config(&config.join("\n"), line - entry.line)
    }
}

/// Such as `joinConfiguration.nodeRegistration.name`, for a line of kubeadm's config file.
/// It stops at a list, whose order the controller may change,
/// and at flags, whose names are the user's text.
pub fn field_in_config(config: &str, line: usize) -> Option<String> {
    let lines: Vec<_> = config.lines().collect();
    let (up_to, after) = lines.split_at_checked(line)?;
    let in_document = |line: &&&str| **line != "---";
    let before = up_to.iter().rev().take_while(in_document);
    let kind = before
        .clone()
        .chain(after.iter().take_while(in_document))
        .find_map(|it| it.strip_prefix("kind: "));
    let section = match kind? {
        "ClusterConfiguration" => "clusterConfiguration",
        "InitConfiguration" => "initConfiguration",
        "JoinConfiguration" => "joinConfiguration",
        _ => return None,
    };
    let mut keys = Vec::new();
    let mut depth = usize::MAX;
    for line in before.filter(|line| !line.trim().is_empty()) {
        let text = line.trim_start_matches([' ', '-']);
        let indent = line.len() - text.len();
        if indent < depth {
            depth = indent;
            keys.push(text.split_once(':').map_or("", |(key, _)| key));
        }
    }
    let mut field = section.to_owned();
    for key in keys.into_iter().rev().take_while(|key| {
        !key.is_empty() && key != &"kind" && key.chars().all(|c| c.is_ascii_alphabetic())
    }) {
        field = format!("{field}.{key}");
        if key.ends_with('s') {
            break;
        }
    }
    Some(field)
}
