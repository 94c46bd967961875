//! What runs before kubeadm, and so whether it may have changed the files that kubeadm reads.

use std::collections::HashMap;

use super::invocation::runs_kubeadm;
use super::programs::{self, Program};
use super::reach::{self, Mishap};
use crate::payload::commands::{Commands, Interpreter};
use crate::payload::setup::{File, Setup};
use crate::syntax::STAND_IN;
use crate::syntax::shell::{Command, End, Script, Word};

/// Of scripts that run scripts.
const MAX_DEPTH: usize = 3;
/// Text by which a command could name kubeadm's files or the kubelet's.
const SIGNS: [&str; 6] = [
    "kubeadm",
    "kubelet",
    "/pki",
    "/run/k",
    "/run/*",
    "kubernetes/manifests",
];

pub struct BeforeKubeadm<'a> {
    setup: &'a Setup,
    /// The commands up to kubeadm's.
    text: &'a str,
    may_change_files: bool,
    /// A program that we cannot follow is told of kubeadm, or is the payload's own.
    may_hand_over: bool,
    /// The files that commands make anew.
    made: Vec<String>,
    /// The payload's files that have not been followed yet.
    unread: HashMap<&'a str, &'a File>,
    /// A file of the payload that a command runs, and that runs kubeadm.
    pub(super) script_with_kubeadm: Option<&'a str>,
    /// What goes wrong in the payload's own scripts.
    pub(super) mishaps: Vec<Mishap>,
}

impl<'a> BeforeKubeadm<'a> {
    /// Follows the commands that begin before `end`. `script` is `None` if no shell runs them.
    pub(super) fn follow(
        setup: &'a Setup,
        script: Option<&Script>,
        end: usize,
        budget: &mut usize,
    ) -> Self {
        let text = &setup.commands.text[..end];
        let mut before = Self {
            setup,
            text,
            may_change_files: false,
            may_hand_over: false,
            made: Vec::new(),
            unread: setup
                .files
                .iter()
                .map(|file| (file.path.as_str(), file))
                .collect(),
            script_with_kubeadm: None,
            mishaps: Vec::new(),
        };
        match script {
            Some(script) => before.follow_commands(script, text, 0, budget),
            None => before.may_change_files = !text.trim().is_empty(),
        }
        before
    }

    fn follow_commands(&mut self, script: &Script, text: &str, depth: usize, budget: &mut usize) {
        self.may_change_files |=
            matches!(script.end, End::Unknown { statement } if statement < text.len());
        let script_names_files = has_sign(text);
        // A variable may hold any name that the script has.
        let may_name_file =
            |word: &Word| has_sign(&word.text) || (word.has_expansion && script_names_files);
        for command in script
            .commands
            .iter()
            .filter(|command| command.range.start < text.len())
        {
            let words = programs::unwrapped(command);
            let source = text.get(command.range.clone()).unwrap_or_default();
            match programs::program_of(command) {
                Program::Inert => {}
                Program::FileTool => {
                    self.may_change_files |= has_sign(source) || words.iter().any(may_name_file)
                }
                Program::Unknown if self.follow_script(command, depth, budget) => {}
                Program::Unknown => {
                    self.may_change_files = true;
                    self.may_hand_over |= words
                        .iter()
                        .any(|word| self.may_lead_to_kubeadm(&word.text));
                }
            }
            self.may_change_files |= command.targets.iter().any(may_name_file);
            let written = match words.first().map(programs::name_of) {
                Some("cp" | "install" | "ln" | "mv") => &words[words.len() - 1..],
                Some("curl" | "tee" | "wget") => words,
                _ => &[],
            };
            self.made.extend(
                command
                    .targets
                    .iter()
                    .chain(written)
                    .map(|word| word.text.clone()),
            );
        }
    }

    /// For a word of a command whose program we do not know.
    fn may_lead_to_kubeadm(&self, word: &str) -> bool {
        word.contains("kubeadm") || word.contains("join") || self.unread.contains_key(word)
    }

    /// Follows the script that a command runs. False if the payload does not hold it.
    fn follow_script(&mut self, command: &Command, depth: usize, budget: &mut usize) -> bool {
        let Some(call) = ScriptCall::of(command).filter(|_| depth < MAX_DEPTH) else {
            return false;
        };
        let mut file = None;
        let text = if call.is_inline {
            call.word
        } else {
            let Some(body) = self
                .unread
                .get(call.word)
                .and_then(|file| file.body.as_deref())
            else {
                return false;
            };
            file = self.unread.remove(call.word);
            body
        };
        let mut commands = Commands::of_script(text);
        commands.interpreter = call.interpreter.unwrap_or(commands.interpreter);
        self.may_hand_over |= text.trim() == STAND_IN;
        let Some(parses) = commands.parse(budget) else {
            return false;
        };
        if let Some(file) = file {
            if self.script_with_kubeadm.is_none() && runs_kubeadm(text) {
                self.script_with_kubeadm = Some(&file.path);
            }
            if let Some(mut mishap) = reach::lost_step(&commands, &parses) {
                mishap.place.line = mishap.place.line.and_then(|line| file.line_of(line));
                mishap.place.script = Some(file.path.clone());
                self.mishaps.push(mishap);
            }
        }
        let Some(script) = &parses.bash else {
            return false;
        };
        self.follow_commands(script, text, depth + 1, budget);
        true
    }

    /// Whether a command, a script or a unit holds `text`.
    /// `except` is the file that the text comes from.
    pub fn mentions(&self, text: &str, except: &File) -> bool {
        self.text.contains(text)
            || self
                .setup
                .other_code(&except.path)
                .any(|code| code.contains(text))
    }

    pub(super) fn may_run_kubeadm(&self) -> bool {
        let other_scripts = self
            .setup
            .other_code("")
            .filter(|code| *code != self.setup.commands.text);
        let runs_it = |code: &str| {
            code.contains("kubeadm") && (runs_kubeadm(code) || code.lines().any(wraps_kubeadm))
        };
        self.may_hand_over || other_scripts.chain([self.text]).any(runs_it)
    }

    pub(super) fn makes(&self, path: &str) -> bool {
        self.made.iter().any(|made| made == path)
    }

    /// Whether the file may have changed by the time kubeadm reads it.
    /// `name` is how a command would refer to it.
    pub fn may_rewrite(&self, file: &File, name: &str) -> bool {
        let is_in_run = file.path.starts_with("/run/");
        let matches_pattern =
            |code: &str| is_in_run && (code.contains("/run/k") || code.contains("/run/*"));
        self.may_change_files
            || self
                .setup
                .other_code(&file.path)
                .any(|code| code.contains(name) || matches_pattern(code))
    }
}

/// A command that may run a script.
struct ScriptCall<'a> {
    /// The script's path, or with `is_inline` its text.
    word: &'a str,
    /// As in `sh -c`.
    is_inline: bool,
    /// `None` where the script's own first line decides.
    interpreter: Option<Interpreter>,
}

impl<'a> ScriptCall<'a> {
    fn of(command: &'a Command) -> Option<Self> {
        let (program, arguments) = programs::unwrapped(command).split_first()?;
        let interpreter = match programs::name_of(program) {
            "bash" => Some(Interpreter::Bash),
            "sh" | "." | "source" => Some(Interpreter::Sh),
            _ => None,
        };
        let is_flag = |word: &Word| word.text.starts_with('-');
        let word = if interpreter.is_some() {
            arguments.iter().find(|word| !is_flag(word))?
        } else {
            program
        };
        let is_inline = interpreter.is_some()
            && arguments
                .iter()
                .any(|word| is_flag(word) && word.text.ends_with('c'));
        (!word.has_expansion).then_some(Self {
            word: &word.text,
            is_inline,
            interpreter,
        })
    }
}

fn has_sign(text: &str) -> bool {
    SIGNS.iter().any(|sign| text.contains(sign))
}

/// As `bash -c "kubeadm join …"` and `retry kubeadm --v=5 join` do.
fn wraps_kubeadm(line: &str) -> bool {
    let is_message = ["#", "echo ", "logger "]
        .iter()
        .any(|start| line.trim_start().starts_with(start));
    let Some((_, rest)) = line.split_once("kubeadm ").filter(|_| !is_message) else {
        return false;
    };
    rest.split([' ', '"', '\'', ';'])
        .any(|word| ["join", "init"].contains(&word))
        && !line.contains(" phase ")
}
