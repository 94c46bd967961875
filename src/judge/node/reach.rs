//! Does the script get as far as kubeadm?

use super::programs::{self, Program};
use super::{Commands, Invocation};
use crate::finding::{Code, Doubt, Finding};
use crate::judge::reading::Reading;
use crate::judge::shell::{Command, End, Problem, Script};

#[derive(Clone, Copy)]
enum Cause {
    Syntax(Problem),
    OpenHereDocument,
    Exit,
    Backslash,
}

/// Why a shell does not run something.
#[derive(Clone, Copy)]
struct Miss {
    cause: Cause,
    at: usize,
    /// A program that we do not know is handed the text, and may run it.
    may_run_later: bool,
}

impl Cause {
    /// The rule, what the command does, and the remedy.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Syntax(Problem::OpenQuote) => (
                "open-quote",
                "opens a quote that it does not close",
                "Close the quote. An apostrophe opens one too, so put text that has one in double quotes.",
            ),
            Self::Syntax(Problem::OpenSubstitution) => ("open-substitution", "leaves a $( or ${ open", "Close it."),
            Self::Syntax(Problem::OpenIf) => {
                ("open-if", "has an `if` with no `fi`", "Add `fi`, after a `;` or on its own line.")
            }
            Self::Syntax(Problem::OpenLoop) => {
                ("open-loop", "has a loop with no `done`", "Add `done`, after a `;` or on its own line.")
            }
            Self::Syntax(Problem::OpenCase) => (
                "open-case",
                "has a `case` that does not close",
                "End each pattern with `)`, and the whole with `esac`.",
            ),
            Self::Syntax(Problem::OpenGroup) => {
                ("open-group", "leaves a ( or { open", "Close it. A `}` needs a `;` or a line break before it.")
            }
            Self::Syntax(Problem::Unexpected) => (
                "syntax",
                "has a syntax error",
                "Fix the command; `sh -n` shows the error. Brackets that are meant as text need quotes.",
            ),
            Self::OpenHereDocument => (
                "open-here-document",
                "opens a here-document that it does not end",
                "Put the end word alone on a line, with no indent, and write the command as a YAML `|` block, since `>` joins lines.",
            ),
            Self::Exit => (
                "exit",
                "always ends the script with `exit` or `exec`",
                "All commands run as one script. Remove it, make it conditional, or put that command in ( ).",
            ),
            Self::Backslash => {
                ("backslash", "ends in a backslash, which makes the next one its arguments", "Remove the backslash.")
            }
        }
    }
}

/// `scripts` are the commands as each shell parses them.
pub fn judge(
    commands: &Commands,
    scripts: &[Script],
    kubeadm: Option<&Invocation>,
    may_run_elsewhere: bool,
    reading: &mut Reading,
) {
    let Some(kubeadm) = kubeadm else { return judge_syntax(commands, scripts, reading) };
    let misses: Vec<_> = scripts.iter().map(|script| miss_of(kubeadm, commands, script)).collect();
    // Such a script may run itself again, under another shell or without its first lines.
    let reads_itself = names_itself(&commands.text[..kubeadm.offset]);
    match misses.as_slice() {
        [Some(first), .., Some(last)] | [Some(first @ last)] => {
            // Dash may stop sooner, at syntax that only bash has.
            let (rule, fault, remedy) = last.cause.words();
            let message = format!("never reaches kubeadm, because a command {fault}");
            let mut finding = Finding::error(Code::KubeadmUnreached, rule, message).with_remedy(remedy);
            if may_run_elsewhere || reads_itself || first.may_run_later || last.may_run_later {
                finding.doubt = Some(Doubt::MayRunAnotherWay);
            }
            reading.add(commands.place(finding, last.at));
        }
        [Some(dash), None] if !reads_itself && scripts.iter().all(|it| !matches!(it.end, End::Unknown { .. })) => {
            let message = "never reaches kubeadm where /bin/sh is dash, as on Ubuntu, because a command has syntax that only bash takes";
            reading.add(commands.place(Finding::warning(Code::BashOnly, "syntax", message), dash.at));
        }
        _ => judge_syntax(commands, scripts, reading),
    }
    let mut earlier = scripts.last().into_iter().flat_map(|script| &script.commands);
    if let Some(reboot) = earlier.find(|it| it.range.start < kubeadm.offset && programs::reboots(it)) {
        let message = "shuts down or reboots before kubeadm, and its commands do not run again after that";
        let finding = Finding::warning(Code::KubeadmUnreached, "reboot", message);
        reading.add(
            commands.place(
                finding.with_remedy("Reboot after kubeadm, or put the change in the image."),
                reboot.range.start,
            ),
        );
    }
}

/// Faults that cost a step, but not kubeadm's.
pub fn judge_syntax(commands: &Commands, scripts: &[Script], reading: &mut Reading) {
    let Some(bash) = scripts.last() else { return };
    let joining_quote = bash.long_quotes.iter().find(|quote| !commands.are_in_one_item(quote.start, quote.end - 1));
    let joins = joining_quote.map(|quote| Miss::new(Cause::Syntax(Problem::OpenQuote), quote.start));
    // A script may keep data after its end.
    let stops_sooner = |miss: &Miss| first_exit(bash).is_some_and(|exit| exit.range.start < miss.at);
    let exit = first_exit(bash).filter(|exit| commands.has_item_after(exit.range.start));
    let exit = exit.map(|exit| Miss::new(Cause::Exit, exit.range.start));
    if let Some(miss) = exit.or(broken(commands, bash)).or(joins).filter(|miss| !stops_sooner(miss)) {
        let (rule, fault, remedy) = miss.cause.words();
        let finding = Finding::warning(Code::CommandLost, rule, format!("loses a step, because a command {fault}"));
        return reading.add(commands.place(finding.with_remedy(remedy), miss.at));
    }
    let [dash, _] = scripts else { return };
    let syntax = broken(commands, dash).filter(|miss| bash.end == End::Complete && !stops_sooner(miss));
    let command = dash.commands.iter().find(|command| programs::needs_bash(command));
    let first =
        [syntax.map(|miss| miss.at), dash.bash_only, command.map(|it| it.range.start)].into_iter().flatten().min();
    if let Some(at) = first.filter(|at| !names_itself(&commands.text[..*at])) {
        let message = "has a command that needs bash, and fails where /bin/sh is dash, as on Ubuntu";
        reading.add(commands.place(Finding::warning(Code::BashOnly, "command", message), at));
    }
}

impl Miss {
    fn new(cause: Cause, at: usize) -> Self {
        Self { cause, at, may_run_later: false }
    }
}

/// Awk has a `$0` of its own.
fn names_itself(script: &str) -> bool {
    script.lines().any(|line| line.contains("$0") && !line.contains("print $0"))
}

fn first_exit(script: &Script) -> Option<&Command> {
    script.commands.iter().find(|command| programs::ends_shell(command))
}

/// Why the script's end is lost. The shell notices late, so an earlier sign is the likelier cause.
fn broken(commands: &Commands, script: &Script) -> Option<Miss> {
    let open = script.here_documents.iter().find(|it| !it.is_closed);
    let open = open.map(|it| Miss::new(Cause::OpenHereDocument, it.operator));
    let End::Broken { statement, problem, at } = script.end else {
        return open.filter(|_| script.end == End::Complete);
    };
    let mut quotes = script.long_quotes.iter().filter(|quote| quote.start >= statement);
    let quote = quotes.find(|quote| !commands.are_in_one_item(quote.start, quote.end - 1));
    let quote = quote.map(|quote| Miss::new(Cause::Syntax(Problem::OpenQuote), quote.start));
    quote.or(open).or(Some(Miss::new(Cause::Syntax(problem), at.min(commands.text.len().saturating_sub(1)))))
}

/// `None` if kubeadm is reached, or may be.
fn miss_of(kubeadm: &Invocation, commands: &Commands, script: &Script) -> Option<Miss> {
    let (target, exit) = (kubeadm.offset, first_exit(script));
    let runs = |command: &&Command| exit.is_none_or(|exit| command.range.start <= exit.range.start);
    if script.commands.iter().filter(runs).any(programs::is_kubeadm) {
        return None;
    }
    match (exit.filter(|exit| exit.range.end <= target), script.end) {
        (Some(exit), _) => Some(Miss::new(Cause::Exit, exit.range.start)),
        (None, End::Broken { statement, .. }) if statement <= target => broken(commands, script),
        (None, End::Unknown { statement }) if statement <= target => None,
        _ => swallowed(kubeadm, commands, script),
    }
}

/// The script parses, but kubeadm's line is data of another command.
fn swallowed(kubeadm: &Invocation, commands: &Commands, script: &Script) -> Option<Miss> {
    let target = kubeadm.offset;
    let (miss, is_closed) = match script.here_documents.iter().find(|it| it.body.contains(&target)) {
        Some(document) => (Miss::new(Cause::OpenHereDocument, document.operator), document.is_closed),
        None => {
            let command = script.commands.iter().find(|command| command.range.contains(&target))?;
            match script.long_quotes.iter().find(|quote| quote.contains(&target)) {
                Some(quote) => (Miss::new(Cause::Syntax(Problem::OpenQuote), quote.start), true),
                None => {
                    let before = commands.text[..target].trim_end_matches([' ', '\t']).strip_suffix("\\\n")?;
                    // It may be the command that an assignment or a wrapper is for.
                    programs::unwrapped(command).first().filter(|name| name.range.start < target)?;
                    (Miss::new(Cause::Backslash, before.len()), true)
                }
            }
        }
    };
    // Within one item, its author sees both ends and means it.
    if is_closed && !kubeadm.is_controllers && commands.are_in_one_item(miss.at, target) {
        return None;
    }
    let may_run_text = |command: &Command| {
        let is_its_own = command.range.start <= miss.at || matches!(miss.cause, Cause::OpenHereDocument);
        let starts_units = programs::unwrapped(command).first().is_some_and(|it| programs::name_of(it) == "systemctl");
        match miss.cause {
            Cause::Backslash => is_its_own && programs::program_of(command) == Program::Unknown,
            _ => programs::program_of(command) == Program::Unknown || (is_closed && starts_units),
        }
    };
    let line_start = commands.text[..miss.at].rfind('\n').map_or(0, |end| end + 1);
    let may_run_later = script.end != End::Complete
        || script.commands.iter().filter(|command| command.range.end > line_start).any(may_run_text);
    Some(Miss { may_run_later, ..miss })
}
