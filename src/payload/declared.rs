//! What a bootstrap config says that its payload holds, kept as digests so that it may be cached.
//!
//! The comparison is by lines and in order, on the text before jinja. A cut anywhere but in white
//! space changes or removes the last line, so no prefix of a rendered payload passes.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use serde_json::Value;

use super::Provider;
use super::kubeadm::{self, Compare, Part};

/// Seeded afresh in each process, so that a digest tells nothing outside it.
static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
/// An odd multiplier that folds the digests of consecutive lines into one.
const FOLD: u64 = 0x9E37_79B9_7F4A_7C15;

pub(super) fn digest(value: impl Hash) -> u64 {
    HASHER.hash_one(value)
}

#[derive(Debug, Hash)]
enum Expected {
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

#[derive(Debug, Default)]
pub struct Declared {
    /// In the order of a cloud-config payload.
    cloud_config: Vec<(Part, Expected)>,
    /// For Ignition: each file's path, user's name and line of a command.
    ignition: Vec<(Part, u64)>,
    identity: u64,
}

impl Declared {
    /// `None` where the provider's payload cannot be predicted from its config.
    pub fn of(provider: &Provider, spec: &Value) -> Option<Self> {
        let mut declared = Self::default();
        if provider.is_kubeadm() {
            for section in kubeadm::layout(spec) {
                let expected = match section.compare {
                    Compare::Whole => Lines::of(section.text.as_bytes()).as_expected(),
                    Compare::LineStart(start) => Expected::LineStart(start),
                    Compare::KubeadmCommand => Expected::KubeadmCommand,
                    Compare::Not => continue,
                };
                declared.cloud_config.push((section.part, expected));
            }
            if spec["format"] == "ignition" {
                declared.ignition = kubeadm::ignition_items(spec).map(|(part, text)| (part, digest(text))).collect();
            }
        } else {
            let commands = &spec[provider.final_commands?];
            declared.cloud_config.push((Part::FinalCommand, Expected::Mention(provider.end_marker.as_ref()?.text)));
            for (index, command) in commands.as_array().into_iter().flatten().filter_map(Value::as_str).enumerate() {
                let line = kubeadm::command_line(command);
                declared.cloud_config.push((Part::Command(index), Lines::of(line.as_bytes()).as_expected()));
            }
        }
        declared.cloud_config.shrink_to_fit();
        declared.identity = digest((&declared.cloud_config, &declared.ignition));
        Some(declared)
    }

    /// Equal for configs that declare the same, for use in a cache key.
    pub fn identity(&self) -> u64 {
        self.identity
    }

    pub fn memory(&self) -> usize {
        size_of_val(self.cloud_config.as_slice()) + size_of_val(self.ignition.as_slice())
    }

    pub(super) fn missing_from_cloud_config(&self, text: &[u8]) -> Vec<Part> {
        let (lines, mut next, mut missing) = (Lines::of(text), 0, Vec::new());
        // Each miss reads to the end. Past this budget much is missing already, and only the count may be too high.
        let mut budget: usize = 2_000_000;
        for (part, expected) in &self.cloud_config {
            match (budget > 0 || *part == Part::FinalCommand).then(|| lines.find(expected, next)).flatten() {
                Some(end) => next = end,
                None => {
                    budget = budget.saturating_sub(lines.lines.len() - next);
                    missing.push(*part);
                }
            }
        }
        missing.dedup();
        missing
    }

    pub(super) fn missing_from_ignition(&self, present: &std::collections::HashSet<u64>) -> Vec<Part> {
        let mut missing: Vec<_> =
            self.ignition.iter().filter(|(_, item)| !present.contains(item)).map(|(part, _)| *part).collect();
        missing.dedup();
        missing
    }
}

/// The lines that are not blank.
struct Lines<'a> {
    lines: Vec<&'a [u8]>,
    /// `folded[n]` is the digest of the first `n` lines, from which that of any run follows.
    folded: Vec<u64>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a [u8]) -> Self {
        let (mut lines, mut folded, mut start, mut sum) = (Vec::new(), vec![0], 0, 0u64);
        for end in memchr::memchr_iter(b'\n', text).map(|at| at + 1).chain([text.len()]) {
            let line = &text[std::mem::replace(&mut start, end)..end];
            if !line.trim_ascii_end().is_empty() {
                sum = sum.wrapping_mul(FOLD).wrapping_add(line_digest(line.trim_ascii_end()));
                lines.push(line);
                folded.push(sum);
            }
        }
        Self { lines, folded }
    }

    fn as_expected(&self) -> Expected {
        Expected::Lines { count: self.lines.len(), digest: self.folded[self.lines.len()] }
    }

    /// The index after the first match at or after `from`.
    fn find(&self, expected: &Expected, from: usize) -> Option<usize> {
        let after_line = |matches: &dyn Fn(&[u8]) -> bool| {
            Some(from + 1 + self.lines[from..].iter().position(|line| matches(line))?)
        };
        match *expected {
            Expected::Lines { count, digest } => {
                let shift = FOLD.wrapping_pow(count as u32);
                let run = |end: usize| self.folded[end].wrapping_sub(self.folded[end - count].wrapping_mul(shift));
                (from + count..=self.lines.len()).find(|&end| run(end) == digest)
            }
            Expected::LineStart(start) => {
                after_line(&|line| line.starts_with(start.as_bytes()) && line.ends_with(b"\n"))
            }
            Expected::KubeadmCommand => after_line(&kubeadm::is_kubeadm_command),
            Expected::Mention(text) => after_line(&|line| crate::text::contains(line, text)),
        }
    }
}

/// A command counts by its value, since which characters Go escapes depends on its version.
fn line_digest(line: &[u8]) -> u64 {
    match line.strip_prefix(b"  - ").or_else(|| line.strip_prefix(b"- ")) {
        Some(item) => digest((b'-', kubeadm::unquote(item).as_deref().unwrap_or(item))),
        None => digest(line),
    }
}
