//! Does the script get as far as kubeadm, and does it lose any other step?

use super::invocation::Invocation;
use super::programs::{self, Program};
use crate::payload::commands::{Commands, Parses, Place};
use crate::syntax::shell::{Command, End, Problem, Script};

/// A command after which the script does not do as its author meant.
pub struct Mishap {
    pub outcome: Outcome,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub enum Outcome {
    /// No shell gets to kubeadm's command.
    KubeadmUnreached {
        reason: Reason,
        may_run_another_way: bool,
    },
    /// Bash gets there, but dash stops at syntax that only bash has.
    KubeadmUnreachedInDash,
    RebootBeforeKubeadm,
    /// Some other command is lost.
    StepLost(Reason),
    /// The command fails or does something else in dash.
    NeedsBash,
}

/// Why a shell does not run something.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    Syntax(Problem),
    OpenHereDocument,
    Exit,
    Backslash,
}

/// A reason, and the offset of its command.
#[derive(Clone, Copy)]
struct Miss {
    reason: Reason,
    at: usize,
    /// A program that we do not know is handed the text, and may run it.
    may_run_later: bool,
}

impl Miss {
    fn new(reason: Reason, at: usize) -> Self {
        Self {
            reason,
            at,
            may_run_later: false,
        }
    }

    fn open_quote(at: usize) -> Self {
        Self::new(Reason::Syntax(Problem::OpenQuote), at)
    }
}

/// `may_run_elsewhere` says whether something else in the payload may run kubeadm.
pub fn on_way_to(
    kubeadm: &Invocation,
    commands: &Commands,
    parses: &Parses,
    may_run_elsewhere: impl Fn() -> bool,
) -> Vec<Mishap> {
    let Some(bash) = &parses.bash else {
        return Vec::new();
    };
    let mishap = |outcome, at| Mishap {
        outcome,
        place: commands.place_of(at),
    };
    let in_bash = miss_of(kubeadm, commands, bash);
    let in_dash = parses
        .dash
        .as_ref()
        .map_or(in_bash, |dash| miss_of(kubeadm, commands, dash));
    // Such a script may run itself again, under another shell or without its first lines.
    let reads_itself = names_itself(&commands.text[..kubeadm.offset]);
    let is_fully_parsed = parses
        .dash
        .iter()
        .chain([bash])
        .all(|script| !matches!(script.end, End::Unknown { .. }));

    let mut mishaps = Vec::new();
    match (in_dash, in_bash) {
        // Dash may stop sooner, at syntax that only bash has. So bash's reason is the one to mend.
        (Some(in_dash), Some(in_bash)) => {
            let may_run_another_way = reads_itself
                || in_dash.may_run_later
                || in_bash.may_run_later
                || may_run_elsewhere();
            mishaps.push(mishap(
                Outcome::KubeadmUnreached {
                    reason: in_bash.reason,
                    may_run_another_way,
                },
                in_bash.at,
            ));
        }
        (Some(in_dash), None) if is_fully_parsed && !reads_itself => {
            mishaps.push(mishap(Outcome::KubeadmUnreachedInDash, in_dash.at));
        }
        _ => mishaps.extend(lost_step(commands, parses)),
    }
    let mut earlier = bash
        .commands
        .iter()
        .filter(|command| command.range.start < kubeadm.offset);
    if let Some(reboot) = earlier.find(|command| programs::reboots(command)) {
        mishaps.push(mishap(Outcome::RebootBeforeKubeadm, reboot.range.start));
    }
    mishaps
}

/// The first mishap that costs a step other than kubeadm's.
pub fn lost_step(commands: &Commands, parses: &Parses) -> Option<Mishap> {
    let bash = parses.bash.as_ref()?;
    let exit = first_exit(bash).map(|exit| exit.range.start);
    // A script may keep data after its end, which no shell reads.
    let is_reached = |miss: &Miss| exit.is_none_or(|exit| miss.at <= exit);

    let early_exit = exit
        .filter(|exit| commands.has_item_after(*exit))
        .map(|exit| Miss::new(Reason::Exit, exit));
    let miss = early_exit
        .or(lost_end(commands, bash))
        .or(quote_across_items(commands, bash, 0));
    if let Some(miss) = miss.filter(is_reached) {
        return Some(Mishap {
            outcome: Outcome::StepLost(miss.reason),
            place: commands.place_of(miss.at),
        });
    }

    let dash = parses.dash.as_ref()?;
    let bash_syntax =
        lost_end(commands, dash).filter(|miss| bash.end == End::Complete && is_reached(miss));
    let bash_command = dash
        .commands
        .iter()
        .find(|command| programs::needs_bash(command));
    let offsets = [
        bash_syntax.map(|miss| miss.at),
        dash.bash_only,
        bash_command.map(|command| command.range.start),
    ];
    let first = offsets.into_iter().flatten().min()?;
    (!names_itself(&commands.text[..first])).then(|| Mishap {
        outcome: Outcome::NeedsBash,
        place: commands.place_of(first),
    })
}

fn names_itself(script: &str) -> bool {
    // Awk has a `$0` of its own.
    script
        .lines()
        .any(|line| line.contains("$0") && !line.contains("print $0"))
}

fn first_exit(script: &Script) -> Option<&Command> {
    script
        .commands
        .iter()
        .find(|command| programs::ends_shell(command))
}

/// The first quote at or after `from` that one command opens and another closes.
fn quote_across_items(commands: &Commands, script: &Script, from: usize) -> Option<Miss> {
    let mut quotes = script
        .long_quotes
        .iter()
        .filter(|quote| quote.start >= from);
    let quote = quotes.find(|quote| !commands.are_in_one_item(quote.start, quote.end - 1))?;
    Some(Miss::open_quote(quote.start))
}

/// Why the end of the script never runs.
/// The shell reports an error late, so an earlier sign is the likelier reason.
fn lost_end(commands: &Commands, script: &Script) -> Option<Miss> {
    let open_document = script
        .here_documents
        .iter()
        .find(|document| !document.is_closed);
    let open_document =
        open_document.map(|document| Miss::new(Reason::OpenHereDocument, document.operator));
    match script.end {
        End::Complete => open_document,
        End::Unknown { .. } => None,
        End::Broken {
            statement,
            problem,
            at,
        } => {
            let last = commands.text.len().saturating_sub(1);
            let noticed = Miss::new(Reason::Syntax(problem), at.min(last));
            Some(
                quote_across_items(commands, script, statement)
                    .or(open_document)
                    .unwrap_or(noticed),
            )
        }
    }
}

/// `None` if kubeadm is reached, or may be.
fn miss_of(kubeadm: &Invocation, commands: &Commands, script: &Script) -> Option<Miss> {
    let exit = first_exit(script);
    let runs = |command: &&Command| exit.is_none_or(|exit| command.range.start <= exit.range.start);
    if script
        .commands
        .iter()
        .filter(runs)
        .any(programs::is_kubeadm)
    {
        return None;
    }
    if let Some(exit) = exit.filter(|exit| exit.range.end <= kubeadm.offset) {
        return Some(Miss::new(Reason::Exit, exit.range.start));
    }
    match script.end {
        End::Broken { statement, .. } if statement <= kubeadm.offset => lost_end(commands, script),
        End::Unknown { statement } if statement <= kubeadm.offset => None,
        _ => swallowed(kubeadm, commands, script),
    }
}

/// The script parses, but kubeadm's line is data of another command.
fn swallowed(kubeadm: &Invocation, commands: &Commands, script: &Script) -> Option<Miss> {
    let target = kubeadm.offset;
    let document = script
        .here_documents
        .iter()
        .find(|document| document.body.contains(&target));
    let miss = match document {
        Some(document) => Miss::new(Reason::OpenHereDocument, document.operator),
        None => as_argument(target, commands, script)?,
    };
    let is_closed = document.is_none_or(|document| document.is_closed);
    // Within one item, its author sees both ends and means it.
    if is_closed && !kubeadm.is_from_controller && commands.are_in_one_item(miss.at, target) {
        return None;
    }
    let may_run_text = |command: &Command| {
        let is_unknown = programs::program_of(command) == Program::Unknown;
        if miss.reason == Reason::Backslash {
            return is_unknown && command.range.start <= miss.at;
        }
        let name = programs::unwrapped(command).first().map(programs::name_of);
        // The text may have been written to a unit.
        is_unknown || (is_closed && name == Some("systemctl"))
    };
    let line_start = commands.text[..miss.at]
        .rfind('\n')
        .map_or(0, |end| end + 1);
    let mut from_there_on = script
        .commands
        .iter()
        .filter(|command| command.range.end > line_start);
    let may_run_later = script.end != End::Complete || from_there_on.any(may_run_text);
    Some(Miss {
        may_run_later,
        ..miss
    })
}

/// The quote or the backslash that makes the text at `target` an argument of the command before.
fn as_argument(target: usize, commands: &Commands, script: &Script) -> Option<Miss> {
    let command = script
        .commands
        .iter()
        .find(|command| command.range.contains(&target))?;
    if let Some(quote) = script
        .long_quotes
        .iter()
        .find(|quote| quote.contains(&target))
    {
        return Some(Miss::open_quote(quote.start));
    }
    let before = commands.text[..target]
        .trim_end_matches([' ', '\t'])
        .strip_suffix("\\\n")?;
    // After only an assignment or a wrapper, the text is the command itself.
    let program = programs::unwrapped(command).first()?;
    (program.range.start < target).then(|| Miss::new(Reason::Backslash, before.len()))
}
