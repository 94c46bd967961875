//! Commands before kubeadm that keep the node from joining on some images.

use super::programs;
use crate::payload::commands::Place;
use crate::payload::setup::Setup;
use crate::syntax::shell::{Command, Script};
use crate::text::is_among;

/// Programs that some stock images lack.
const OPTIONAL_PROGRAMS: &str = "firewall-cmd setenforce snap ufw";

#[derive(Default)]
pub struct Stoppers {
    /// It fails where the image lacks a unit or a program, and `set -e` then ends the script.
    pub may_end_script: Option<Stopper>,
    /// It turns swap on, and no later command turns it off.
    pub swap_on: Option<Place>,
}

pub struct Stopper {
    /// The unit or the program.
    pub needs: String,
    pub place: Place,
}

impl Stoppers {
    /// Among the commands that begin before `end`.
    pub(super) fn find(setup: &Setup, script: Option<&Script>, end: usize) -> Self {
        let mut found = Self::default();
        let mut exits_on_error = false;
        let mut has_looked = false;
        let commands = script.iter().flat_map(|script| &script.commands);
        for command in commands.filter(|command| command.range.start < end) {
            let words: Vec<_> = programs::unwrapped(command)
                .iter()
                .map(programs::name_of)
                .collect();
            let place = || setup.commands.place_of(command.range.start);
            match words[..] {
                ["set", option, ..] if option.contains('e') || words.contains(&"errexit") => {
                    exits_on_error = option.starts_with('-');
                }
                ["swapoff", ..] => found.swap_on = None,
                ["swapon", what, ..]
                    if command.always_runs && (what == "-a" || what.starts_with('/')) =>
                {
                    found.swap_on = Some(place());
                }
                _ if exits_on_error
                    && !has_looked
                    && is_unguarded(command, &setup.commands.text) =>
                {
                    let Some(needs) = optional_need(&words) else {
                        continue;
                    };
                    // Each look reads the whole payload, so only the first such command gets one.
                    has_looked = true;
                    if !may_provide(setup, needs, command) {
                        found.may_end_script = Some(Stopper {
                            needs: needs.to_owned(),
                            place: place(),
                        });
                    }
                }
                _ => {}
            }
        }
        found
    }
}

/// `set -e` ignores a command that another follows with `||`,
/// `&&`, `|` or `&`, or that `!` or `if` tests.
fn is_unguarded(command: &Command, text: &str) -> bool {
    let before = text
        .get(..command.range.start)
        .unwrap_or_default()
        .trim_end_matches(' ');
    let after = text
        .get(command.range.end..)
        .unwrap_or_default()
        .trim_start_matches(' ');
    command.always_runs
        && (before.is_empty() || before.ends_with(['\n', ';']))
        && !after.starts_with(['|', '&'])
}

/// The unit or the program that a stock image may lack.
fn optional_need<'a>(words: &[&'a str]) -> Option<&'a str> {
    let mut plain = words.iter().copied().filter(|word| !word.starts_with('-'));
    match plain.next()? {
        "systemctl" if ["stop", "disable"].contains(&plain.next()?) => {
            let is_name = |unit: &&str| {
                unit.len() <= 64
                    && unit
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-_.@".contains(c))
            };
            plain
                .filter(is_name)
                .find(|unit| !programs::is_stock_unit(unit))
        }
        program => is_among(program, OPTIONAL_PROGRAMS).then_some(program),
    }
}

/// Whether the payload names it anywhere else, as it would to install it.
fn may_provide(setup: &Setup, needs: &str, command: &Command) -> bool {
    let name = needs.trim_end_matches(".service");
    let earlier = setup
        .commands
        .text
        .get(..command.range.start)
        .unwrap_or_default();
    earlier.contains(name) || setup.files.iter().any(|file| file.name().starts_with(name))
}
