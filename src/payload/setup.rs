//! What a payload puts on the node, whatever its format.

use super::commands::Commands;
use super::paths::has_drive_letter;
use crate::syntax::STAND_IN;
use crate::text::is_among;

#[derive(Default)]
pub struct Setup {
    /// In the order in which they are written, all before `commands` run.
    pub files: Vec<File>,
    pub commands: Commands,
    /// cloud-init's `bootcmd`, which runs before any file is written.
    pub boot_commands: Commands,
    /// The text of Ignition's systemd units.
    pub units: Vec<String>,
    /// Where the payload mounts an ext4 file system that it makes.
    pub new_ext4_mounts: Vec<String>,
}

pub struct File {
    pub path: String,
    /// `None` where it comes from elsewhere, or is not text.
    pub body: Option<String>,
    /// The payload's line on which the body begins.
    pub line: Option<usize>,
    /// Each further line of the body is a further line of the payload.
    pub is_verbatim: bool,
}

impl File {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Also in a folder within it.
    pub fn is_in(&self, folder: &str) -> bool {
        self.path
            .strip_prefix(folder.trim_end_matches('/'))
            .is_some_and(|rest| rest.starts_with('/'))
    }

    /// The payload's line for a line of the body.
    pub fn line_of(&self, line_in_body: usize) -> Option<usize> {
        self.line.map(|first| {
            if self.is_verbatim {
                first + line_in_body - 1
            } else {
                first
            }
        })
    }
}

impl Setup {
    /// The last that is written to this path.
    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.iter().rfind(|file| file.path == path)
    }

    /// Whether a file's path is known only to the VM or a later tool.
    pub fn may_have_other_files(&self) -> bool {
        self.files.iter().any(|file| file.path.contains(STAND_IN))
    }

    /// All that may run besides `commands`: the files, the boot commands and the units.
    /// `except` is a file's path.
    pub fn other_code(&self, except: &str) -> impl Iterator<Item = &str> {
        let files = self.files.iter().filter(move |file| file.path != except);
        let bodies = files.filter_map(|file| file.body.as_deref());
        bodies
            .chain([self.boot_commands.text.as_str()])
            .chain(self.units.iter().map(String::as_str))
    }

    /// As `other_code`, without the files that plainly hold data.
    pub fn other_scripts(&self, except: &str) -> impl Iterator<Item = &str> {
        let is_data = |file: &File| {
            let suffix = file
                .name()
                .rsplit_once('.')
                .map_or("", |(_, suffix)| suffix);
            let is_cloud_init_s = file.is_in("/etc/cloud");
            is_among(suffix, "crt json key pem toml yaml yml") && !is_cloud_init_s
        };
        let files = self
            .files
            .iter()
            .filter(move |file| file.path != except && !is_data(file));
        let bodies = files.filter_map(|file| file.body.as_deref());
        bodies
            .chain([self.boot_commands.text.as_str()])
            .chain(self.units.iter().map(String::as_str))
    }

    /// Whether it has a path, a command or a container runtime that only Windows has.
    pub fn is_for_windows(&self) -> bool {
        let is_windows_file = |file: &File| {
            let body = file.body.as_deref().unwrap_or_default();
            has_drive_letter(&file.path)
                || (file.name().starts_with("kubeadm") && body.contains("npipe:"))
        };
        self.files.iter().any(is_windows_file)
            || self
                .commands
                .text
                .lines()
                .any(|line| line.starts_with("powershell"))
    }
}
