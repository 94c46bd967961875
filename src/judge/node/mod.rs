//! Follows a whole payload as the guest does, from its first command to the kubelet's start.

mod certificates;
mod commands;
mod config;
mod earlier;
mod etcd;
mod flags;
mod invocation;
mod labels;
mod programs;
mod reach;

use std::borrow::Cow;

pub use commands::{Commands, Interpreter, Item};
use earlier::Earlier;
pub use flags::known_flag;
use invocation::Invocation;
pub use invocation::runs_kubeadm;

use super::reading::Reading;

/// What a payload puts on the node, whatever its format.
#[derive(Default)]
pub struct Setup<'a> {
    /// In the order in which they are written, all before `commands` run.
    pub files: Vec<File<'a>>,
    pub commands: Commands,
    /// Whatever else may run: early commands and systemd units.
    pub other_code: Vec<&'a str>,
    /// Where the payload mounts an ext4 file system that it makes.
    pub new_ext4_mounts: Vec<&'a str>,
}

pub struct File<'a> {
    pub path: &'a str,
    /// `None` where it comes from elsewhere, or is not text.
    pub body: Option<Cow<'a, str>>,
    /// The payload's line on which the body begins.
    pub line: Option<usize>,
    /// Each further line of the body is a further line of the payload.
    pub is_verbatim: bool,
}

impl File<'_> {
    fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    fn line_of(&self, line_in_body: usize) -> Option<usize> {
        self.line.map(|first| if self.is_verbatim { first + line_in_body - 1 } else { first })
    }
}

impl<'a> Setup<'a> {
    fn file(&self, path: &str) -> Option<&File<'a>> {
        self.files.iter().rfind(|file| file.path == path)
    }
}

/// Gives the file without which kubeadm cannot run, unless a command makes it.
pub fn follow<'s>(setup: &'s Setup, reading: &mut Reading) -> Option<&'s str> {
    let scripts = setup.commands.parse(reading)?;
    let kubeadm = Invocation::find(&setup.commands);
    let before_kubeadm = kubeadm.as_ref().map_or(usize::MAX, |kubeadm| kubeadm.offset);
    let earlier = Earlier::of(setup, scripts.last(), before_kubeadm, reading);
    reach::judge(&setup.commands, &scripts, kubeadm.as_ref(), earlier.may_run_kubeadm(), reading);
    let mut loaded = Vec::new();
    if let Some(kubeadm) = &kubeadm {
        loaded = config::judge(setup, kubeadm, &earlier, reading);
    }
    certificates::judge(setup, &loaded, &earlier, reading);
    kubeadm.map_or(earlier.script_with_kubeadm, |kubeadm| kubeadm.config).filter(|path| !earlier.makes(path))
}

/// For commands that have nothing to do with kubeadm's.
pub fn judge_syntax(commands: &Commands, reading: &mut Reading) {
    if let Some(scripts) = commands.parse(reading) {
        reach::judge_syntax(commands, &scripts, reading);
    }
}
