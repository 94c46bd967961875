//! What a bootstrap config says that its payload holds, kept as digests so that it may be cached.
//!
//! The comparison is by lines and in order, on the text before jinja. A cut anywhere but in white
//! space changes or removes the last line, so no prefix of a rendered payload passes.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use super::kubeadm::is_kubeadm_command;
use crate::syntax::go_quoting::unquote;

/// Seeded anew in each process, so that a digest tells nothing outside it.
static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
/// An odd multiplier that folds the digests of consecutive lines into one.
const FOLD: u64 = 0x9E37_79B9_7F4A_7C15;

/// How many lines one comparison may look at.
const SCAN_BUDGET: usize = 2_000_000;

pub fn digest(value: impl Hash) -> u64 {
    HASHER.hash_one(value)
}

/// The declared thing that some text belongs to. The index tells one from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    File(usize),
    KubeadmFile,
    Command(usize),
    /// The provider's own last command.
    FinalCommand,
    Time,
    User(usize),
    Disk(usize),
    Mount(usize),
}

impl Item {
    pub fn noun(self) -> Option<&'static str> {
        match self {
            Self::File(_) => Some("file"),
            Self::Command(_) => Some("command"),
            Self::User(_) => Some("user"),
            Self::Time => Some("time setting"),
            Self::Disk(_) => Some("disk setting"),
            Self::Mount(_) => Some("mount"),
            Self::KubeadmFile | Self::FinalCommand => None,
        }
    }
}

/// How an item stands in a cloud-config.
#[derive(Clone, Debug, Hash)]
pub enum Expected {
    Lines {
        count: usize,
        digest: u64,
    },
    /// A finished line with this start, whose rest the config does not give.
    LineStart(&'static str),
    KubeadmCommand,
    /// A line that holds this text.
    Mention(&'static str),
}

/// How a payload departs from its config.
#[derive(Default)]
pub(super) struct Difference {
    pub missing: Vec<Item>,
    /// Nothing is missing, but the order is another. No cut does that.
    pub is_reordered: bool,
    /// The last line is a declared one or a whole command, even if no line break follows.
    pub ends_with_whole_item: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// In the order of a cloud-config payload.
    cloud_config: Vec<(Item, Expected)>,
    /// For Ignition: each file's path, user's name and line of a command.
    ignition: Vec<(Item, u64)>,
    /// How many of Ignition's commands come before kubeadm's.
    pre_commands: usize,
    identity: u64,
}

impl Expected {
    /// These lines, one after the other.
    pub fn text(text: &str) -> Self {
        let lines = Lines::of(text.as_bytes());
        Self::Lines {
            count: lines.lines.len(),
            digest: lines.folded[lines.lines.len()],
        }
    }
}

impl Declared {
    pub fn new(
        mut cloud_config: Vec<(Item, Expected)>,
        ignition: Vec<(Item, u64)>,
        pre_commands: usize,
    ) -> Self {
        // It is cached.
        cloud_config.shrink_to_fit();
        let identity = digest((&cloud_config, &ignition, pre_commands));
        Self {
            cloud_config,
            ignition,
            pre_commands,
            identity,
        }
    }

    /// Equal for configs that declare the same, for use in a cache key.
    pub fn identity(&self) -> u64 {
        self.identity
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.cloud_config.as_slice()) + size_of_val(self.ignition.as_slice())
    }

    pub(super) fn compare_with_cloud_config(&self, text: &[u8]) -> Difference {
        let mut lines = Lines::of(text);
        // A line that is not found costs a search to the end, so searches have a budget.
        // Once it is spent, the rest count as missing.
        let mut budget = SCAN_BUDGET;
        let mut take = |(item, expected): &(Item, Expected), from: usize| {
            if budget == 0 && *item != Item::FinalCommand {
                return None;
            }
            let end = lines.take(expected, from);
            budget = budget.saturating_sub(end.unwrap_or(lines.lines.len()) - from);
            end
        };
        let mut next = 0;
        let mut out_of_order = Vec::new();
        for item in &self.cloud_config {
            match take(item, next) {
                Some(end) => next = end,
                None => out_of_order.push(item),
            }
        }
        // An edit of the config may have moved these.
        let mut missing: Vec<_> = out_of_order
            .iter()
            .filter(|item| take(item, 0).is_none())
            .map(|item| item.0)
            .collect();
        missing.dedup();
        let last_command = lines
            .lines
            .last()
            .and_then(|line| unquote(line.strip_prefix(b"  - ")?));
        Difference {
            is_reordered: missing.is_empty() && !out_of_order.is_empty(),
            ends_with_whole_item: lines.is_taken.last() == Some(&true) || last_command.is_some(),
            missing,
        }
    }

    /// Where each command begins in Ignition's script, with its field.
    /// The controller's own lines have none.
    pub(super) fn commands_in_script(&self, script: &str) -> Vec<(usize, Option<String>)> {
        let command_line = |(item, line): &(Item, u64)| match item {
            Item::Command(index) => Some((*index, *line)),
            _ => None,
        };
        let mut expected = self.ignition.iter().filter_map(command_line).peekable();
        let mut starts = Vec::new();
        let mut offset = 0;
        let mut current = None;
        for line in script.split_inclusive('\n') {
            // Lines that are not ASCII are not declared, and belong to the command around them.
            if line.is_ascii() && !line.trim().is_empty() {
                let index = expected
                    .next_if(|(_, wanted)| *wanted == digest(line.trim()))
                    .map(|(index, _)| index);
                if index != current {
                    starts.push((offset, index.map(|index| self.field_of_command(index))));
                }
                current = index;
            }
            offset += line.len();
        }
        starts
    }

    fn field_of_command(&self, index: usize) -> String {
        match index.checked_sub(self.pre_commands) {
            None => format!("preKubeadmCommands[{index}]"),
            Some(index) => format!("postKubeadmCommands[{index}]"),
        }
    }

    pub(super) fn missing_from_ignition(
        &self,
        present: &std::collections::HashSet<u64>,
    ) -> Vec<Item> {
        let mut missing: Vec<_> = self
            .ignition
            .iter()
            .filter(|(_, item)| !present.contains(item))
            .map(|(item, _)| *item)
            .collect();
        missing.dedup();
        missing
    }
}

/// The lines that are not blank.
struct Lines<'a> {
    lines: Vec<&'a [u8]>,
    /// `folded[n]` is the digest of the first `n` lines, from which that of any run follows.
    folded: Vec<u64>,
    is_taken: Vec<bool>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a [u8]) -> Self {
        let mut lines = Vec::new();
        let mut folded = vec![0];
        let mut sum = 0u64;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text)
            .map(|at| at + 1)
            .chain([text.len()])
        {
            let line = &text[start..end];
            start = end;
            if !line.trim_ascii_end().is_empty() {
                sum = sum
                    .wrapping_mul(FOLD)
                    .wrapping_add(line_digest(line.trim_ascii_end()));
                lines.push(line);
                folded.push(sum);
            }
        }
        Self {
            is_taken: vec![false; lines.len()],
            lines,
            folded,
        }
    }

    /// Takes the first match at or after `from` that nothing else has taken,
    /// and gives the index after it.
    fn take(&mut self, expected: &Expected, from: usize) -> Option<usize> {
        let count = if let Expected::Lines { count, .. } = *expected {
            count
        } else {
            1
        };
        let shift = FOLD.wrapping_pow(count as u32);
        let matches = |start: usize| match *expected {
            Expected::Lines { digest, .. } => {
                self.folded[start + count].wrapping_sub(self.folded[start].wrapping_mul(shift))
                    == digest
            }
            Expected::LineStart(text) => {
                self.lines[start].starts_with(text.as_bytes()) && self.lines[start].ends_with(b"\n")
            }
            Expected::KubeadmCommand => is_kubeadm_command(self.lines[start]),
            Expected::Mention(text) => crate::text::contains(self.lines[start], text),
        };
        let is_free = |start: usize| self.is_taken.get(start) != Some(&true);
        let start = (from..=self.lines.len().checked_sub(count)?)
            .find(|&start| is_free(start) && matches(start))?;
        self.is_taken[start..start + count].fill(true);
        Some(start + count)
    }
}

/// A command counts by its value, since which characters Go escapes depends on its version.
fn line_digest(line: &[u8]) -> u64 {
    match line
        .strip_prefix(b"  - ")
        .or_else(|| line.strip_prefix(b"- "))
    {
        Some(item) => digest((b'-', unquote(item).as_deref().unwrap_or(item))),
        None => digest(line),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_final_command_is_found_even_when_the_scan_budget_is_spent() {
        let command = |index, text: &str| {
            (
                Item::Command(index),
                Expected::text(&format!("  - \"{text}\"\n")),
            )
        };
        let mut expected: Vec<_> = (0..3_000)
            .map(|index| command(index, &format!("new {index}")))
            .collect();
        expected.push((Item::FinalCommand, Expected::KubeadmCommand));
        expected.push(command(3_000, "last"));
        let text = "  - \"old\"\n".repeat(1_000)
            + "  - kubeadm > /run/cluster-api/bootstrap-success.complete\n  - \"last\"\n";
        let missing = Declared::new(expected, Vec::new(), 0)
            .compare_with_cloud_config(text.as_bytes())
            .missing;
        assert!(!missing.contains(&Item::FinalCommand));
        assert_eq!(
            missing.last(),
            Some(&Item::Command(3_000)),
            "the search went on past its budget"
        );
    }
}
