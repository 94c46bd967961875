//! What runs before kubeadm, and so whether it may have changed the files that kubeadm reads.

use std::collections::HashMap;

use super::programs::{self, Program};
use super::{Commands, File, Interpreter, Setup, reach, runs_kubeadm};
use crate::finding::{Doubt, Field, Finding};
use crate::judge::jinja::STAND_IN;
use crate::judge::reading::{Reading, shown_path};
use crate::judge::shell::{Command, End, Script, Word};

/// Scripts that run scripts.
const MAX_DEPTH: usize = 3;
/// Text by which a command could name kubeadm's files or the kubelet's.
const SIGNS: [&str; 6] = ["kubeadm", "kubelet", "/pki", "/run/k", "/run/*", "kubernetes/manifests"];

pub struct Earlier<'s> {
    setup: &'s Setup<'s>,
    /// The text of the commands.
    text: &'s str,
    may_change_files: bool,
    /// A program that we cannot follow is told of kubeadm, or is the payload's own.
    may_hand_over: bool,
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
        let mut earlier = Self {
            setup,
            text,
            may_change_files: false,
            may_hand_over: false,
            made: Vec::new(),
            unread,
            script_with_kubeadm: None,
        };
        match script {
            Some(script) => earlier.follow(script, text, 0, reading),
            None => earlier.may_change_files = !text.trim().is_empty(),
        }
        earlier
    }

    fn follow(&mut self, script: &Script, text: &str, depth: usize, reading: &mut Reading) {
        self.may_change_files |= matches!(script.end, End::Unknown { statement } if statement < text.len());
        let names_files = has_sign(text);
        // A variable may hold any name that the script has.
        let may_name_file = |word: &Word| has_sign(&word.text) || (word.has_expansion && names_files);
        for command in script.commands.iter().filter(|command| command.range.start < text.len()) {
            let (words, source) = (programs::unwrapped(command), text.get(command.range.clone()).unwrap_or_default());
            let program = programs::program_of(command);
            let is_opaque = program == Program::Unknown && !self.follow_script(command, depth, reading);
            self.may_change_files |= is_opaque
                || command.targets.iter().any(may_name_file)
                || (program == Program::FileTool && (has_sign(source) || words.iter().any(may_name_file)));
            self.may_hand_over |= is_opaque && words.iter().any(|word| self.may_lead_to_kubeadm(&word.text));
            let written = match words.first().map(programs::name_of) {
                Some("cp" | "install" | "ln" | "mv") => &words[words.len() - 1..],
                Some("curl" | "tee" | "wget") => words,
                _ => &[],
            };
            self.made.extend(command.targets.iter().chain(written).map(|word| word.text.clone()));
        }
    }

    /// For a word of a command whose program we do not know.
    fn may_lead_to_kubeadm(&self, word: &str) -> bool {
        word.contains("kubeadm") || word.contains("join") || self.unread.contains_key(word)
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
        let is_readable = self.unread.get(word.text.as_str()).is_some_and(|file| file.body.is_some());
        let file = if is_readable && !is_inline { self.unread.remove(word.text.as_str()) } else { None };
        let text = match file {
            Some(File { body: Some(body), .. }) => body,
            None if is_inline => word.text.as_str(),
            _ => return false,
        };
        let mut commands = Commands::of_script(text);
        if is_shell {
            commands.interpreter = if programs::name_of(first) == "bash" { Interpreter::Bash } else { Interpreter::Sh };
        }
        self.may_hand_over |= text.trim() == STAND_IN;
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
        let mut scripts = self.code("").filter(is_other_script).chain([self.text]);
        let runs_it = |code: &str| runs_kubeadm(code) || code.lines().any(wraps_kubeadm);
        self.may_hand_over || scripts.any(|code| code.contains("kubeadm") && runs_it(code))
    }

    pub fn makes(&self, path: &str) -> bool {
        self.made.iter().any(|made| made == path)
    }

    /// Whether the file at `path` may be another when kubeadm reads it. Code would call it `name`.
    pub fn may_rewrite(&self, path: &str, name: &str) -> bool {
        let by_pattern = |code: &str| path.starts_with("/run/") && (code.contains("/run/k") || code.contains("/run/*"));
        let names_it = |code: &str| !std::ptr::eq(code, self.text) && (code.contains(name) || by_pattern(code));
        self.may_change_files || self.code(path).any(names_it)
    }
}

fn has_sign(text: &str) -> bool {
    SIGNS.iter().any(|sign| text.contains(sign))
}

/// As `bash -c "kubeadm join …"` and `retry kubeadm --v=5 join` do.
fn wraps_kubeadm(line: &str) -> bool {
    let is_message = ["#", "echo ", "logger "].iter().any(|start| line.trim_start().starts_with(start));
    let Some((_, rest)) = line.split_once("kubeadm ").filter(|_| !is_message) else { return false };
    rest.split([' ', '"', '\'', ';']).any(|word| ["join", "init"].contains(&word)) && !line.contains(" phase ")
}

/// Keeps an error from refusing when its file may be another by the time it is read.
pub fn unless_rewritten(finding: Finding, may_be_rewritten: bool) -> Finding {
    if may_be_rewritten && finding.is_error() { finding.with_doubt(Doubt::MayBeRewritten) } else { finding }
}
