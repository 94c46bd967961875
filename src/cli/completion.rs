//! Completions for shells, and for kubectl when bootcheck is its plugin.

use std::io::Write;
use std::process::ExitCode;

use clap::Command;
use clap_complete::Shell;

use crate::rules;

pub fn for_shell(shell: Shell, mut command: Command) -> ExitCode {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "bootcheck", &mut script);
    drop(std::io::stdout().write_all(&script));
    ExitCode::SUCCESS
}

/// kubectl passes the words so far, and reads one candidate a line, then a directive.
pub fn for_kubectl(mut root: Command) -> ExitCode {
    const OFFER_FILES: &str = ":0";
    const OFFER_NO_FILES: &str = ":4";
    root.build();
    let mut words: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let typed = words.pop().unwrap_or_default();
    let command = words
        .iter()
        .find_map(|word| root.find_subcommand(word))
        .unwrap_or(&root);
    let is_last_word = |argument: &&clap::Arg| {
        let names = [
            argument.get_long().map(|long| format!("--{long}")),
            argument.get_short().map(|short| format!("-{short}")),
        ];
        argument.get_action().takes_values()
            && names
                .iter()
                .flatten()
                .any(|name| Some(name) == words.last())
    };
    let candidates: Vec<String> = match command.get_arguments().find(is_last_word) {
        Some(flag) => flag
            .get_possible_values()
            .iter()
            .map(|value| value.get_name().to_owned())
            .collect(),
        None if typed.starts_with('-') => command
            .get_arguments()
            .filter_map(|flag| Some(format!("--{}", flag.get_long()?)))
            .collect(),
        None if command.get_name() == "explain" => {
            rules::all().map(|rule| rule.code.to_owned()).collect()
        }
        None => command
            .get_subcommands()
            .map(|subcommand| subcommand.get_name().to_owned())
            .collect(),
    };
    let directive = if candidates.is_empty() {
        OFFER_FILES
    } else {
        OFFER_NO_FILES
    };
    let lines: String = candidates
        .iter()
        .filter(|candidate| candidate.starts_with(&typed))
        .map(|candidate| format!("{candidate}\n"))
        .collect();
    drop(writeln!(std::io::stdout(), "{lines}{directive}"));
    ExitCode::SUCCESS
}
