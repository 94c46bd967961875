//! What runs before kubeadm, and so whether it may have changed the files that kubeadm reads.

use std::collections::HashMap;

use super::programs::{self, Program};
use super::{Commands, File, Interpreter, Setup, reach, runs_kubeadm};
use crate::finding::{Doubt, Field, Finding};
use crate::judge::reading::{Reading, shown_path};
use crate::judge::shell::{Command, End, Script};

/// Scripts that run scripts.
const MAX_DEPTH: usize = 3;
/// Text by which a command could name kubeadm's files or the kubelet's.
const SIGNS: [&str; 6] = ["kubeadm", "kubelet", "/pki", "/run/k", "/run/*", "kubernetes/manifests"];

pub struct Earlier<'s> {
    setup: &'s Setup<'s>,
    /// The text of the commands.
    text: &'s str,
    may_change_files: bool,
    /// The files that commands make anew.
    made: Vec<String>,
    /// The payload's files that have not been followed yet.
    unread: HashMap<&'s str, &'s File<'s>>,
    /// A file of the payload that a command runs, and that runs kubeadm.
    pub script_with_kubeadm: Option<&'s str>,
}

impl<'s> Earlier<'s> {
    /// Of the commands that begin before `end`. Also reports the faults of the payload's own scripts among them.
    pub fn of(setup: &'s Setup<'s>, script: Option<&Script>, end: usize, reading: &mut Reading) -> Self {
        let text = setup.commands.text.get(..end).unwrap_or(&setup.commands.text);
        let unread = setup.files.iter().map(|file| (file.path, file)).collect();
        let mut earlier =
            Self { setup, text, may_change_files: false, made: Vec::new(), unread, script_with_kubeadm: None };
        match script {
            Some(script) => earlier.follow(script, text, 0, reading),
            None => earlier.may_change_files = !text.trim().is_empty(),
        }
        earlier
    }

    fn follow(&mut self, script: &Script, text: &str, depth: usize, reading: &mut Reading) {
        self.may_change_files |= matches!(script.end, End::Unknown { statement } if statement < text.len());
        for command in script.commands.iter().filter(|command| command.range.start < text.len()) {
            let has_sign = |text: &str| SIGNS.iter().any(|sign| text.contains(sign));
            let words = programs::unwrapped(command);
            self.may_change_files |= command.targets.iter().any(|target| has_sign(&target.text))
                || match programs::program_of(command) {
                    Program::Inert => false,
                    Program::FileTool => text.get(command.range.clone()).is_some_and(has_sign),
                    Program::Unknown => !self.follow_script(command, depth, reading),
                };
            let copies = words.first().is_some_and(|it| {
                ["cp", "curl", "install", "ln", "mv", "tee", "wget"].contains(&programs::name_of(it))
            });
            let made = command.targets.iter().chain(if copies { words } else { &[] });
            self.made.extend(made.map(|word| word.text.clone()));
        }
    }

    /// Says whether the payload holds what the command runs.
    fn follow_script(&mut self, command: &Command, depth: usize, reading: &mut Reading) -> bool {
        let [first, rest @ ..] = programs::unwrapped(command) else { return false };
        let is_shell = ["bash", "sh", ".", "source"].contains(&programs::name_of(first));
        let Some(word) = (if is_shell { rest.iter().find(|word| !word.text.starts_with('-')) } else { Some(first) })
        else {
            return false;
        };
        if depth == MAX_DEPTH || word.has_expansion {
            return false;
        }
        let is_inline = is_shell && rest.iter().any(|flag| flag.text.starts_with('-') && flag.text.ends_with('c'));
        let file = if is_inline { None } else { self.unread.remove(word.text.as_str()) };
        let text = match file {
            Some(File { body: Some(body), .. }) => body,
            None if is_inline => word.text.as_str(),
            _ => return false,
        };
        let mut commands = Commands::of_script(text);
        if is_shell {
            commands.interpreter = if programs::name_of(first) == "bash" { Interpreter::Bash } else { Interpreter::Sh };
        }
        let Some(scripts) = commands.parse(reading) else { return false };
        if let Some(file) = file {
            self.script_with_kubeadm = self.script_with_kubeadm.or(runs_kubeadm(text).then_some(file.path));
            for mut finding in reading.findings_of(|reading| reach::judge_syntax(&commands, &scripts, reading)) {
                finding.containers.push(format!("a script {}", shown_path(file.path)));
                finding.line = finding.line.and_then(|line| file.line_of(line));
                reading.add(finding.at(Field::Named(file.path.to_owned())));
            }
        }
        scripts.last().inspect(|script| self.follow(script, text, depth + 1, reading)).is_some()
    }

    /// All that the payload could run, but for the file at `except`.
    fn code(&self, except: &str) -> impl Iterator<Item = &'s str> {
        let files = self.setup.files.iter().filter(move |file| file.path != except);
        files.filter_map(|file| file.body.as_deref()).chain(self.setup.other_code.iter().copied()).chain([self.text])
    }

    /// Whether a command, a script or a unit holds `text`. `except` is the file that it comes from.
    pub fn mention(&self, text: &str, except: &str) -> bool {
        self.code(except).any(|code| code.contains(text))
    }

    pub fn may_run_kubeadm(&self) -> bool {
        let is_other_script = |code: &&str| !std::ptr::eq(*code, self.text) && *code != self.setup.commands.text;
        self.code("").filter(is_other_script).any(runs_kubeadm) || self.text.lines().any(wraps_kubeadm)
    }

    pub fn makes(&self, path: &str) -> bool {
        self.made.iter().any(|made| made == path)
    }

    /// Whether the file at `path` may be another when kubeadm reads it. Code would call it `name`.
    pub fn may_rewrite(&self, path: &str, name: &str) -> bool {
        self.may_change_files || self.code(path).any(|code| !std::ptr::eq(code, self.text) && code.contains(name))
    }
}

/// As `bash -c "kubeadm join …"` does.
fn wraps_kubeadm(line: &str) -> bool {
    let is_message = ["#", "echo ", "logger "].iter().any(|start| line.trim_start().starts_with(start));
    !is_message && (line.contains("kubeadm join") || line.contains("kubeadm init")) && !line.contains(" phase ")
}

/// Keeps an error from refusing when its file may be another by the time it is read.
pub fn unless_rewritten(finding: Finding, may_be_rewritten: bool) -> Finding {
    if may_be_rewritten && finding.is_error() { finding.with_doubt(Doubt::MayBeRewritten) } else { finding }
}
