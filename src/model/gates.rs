//! Kubernetes' feature gates, by version. The kubelet and the control plane's programs share them.
//!
//! `scripts/refresh-gates.py` makes the table, from the programs that `flags.rs` names,
//! and from Kubernetes' source for 1.35 and 1.36.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::releases::Table;
use super::version::KubernetesVersion;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("gates.txt"), 1));

/// The minor releases whose programs named all their gates.
/// A patch release may gain a gate, but only one that a newer release has too.
const LISTED_IN_FULL: RangeInclusive<u16> = 29..=34;

/// What one release makes of a gate.
#[derive(PartialEq, Eq)]
pub enum Gate {
    /// It can be set, or the table does not say.
    Free,
    /// The program exits on the other value.
    Locked(bool),
    Removed,
    /// A later release has removed it, and this one may have.
    MayBeRemoved(KubernetesVersion),
    /// Only later releases are known to have it.
    NotYet,
    /// No release has it.
    Unknown,
    /// The table lacks it, but may not be whole for this release.
    Unlisted,
}

impl Gate {
    pub fn of(name: &str, version: Option<KubernetesVersion>) -> Self {
        let Some(row) = TABLE.row(name) else {
            return match version {
                _ if ["AllAlpha", "AllBeta"].contains(&name) => Self::Free,
                Some(version) if LISTED_IN_FULL.contains(&version.minor) => Self::Unknown,
                // A newer release has gates that we cannot know of.
                Some(version) if TABLE.covers(version) => Self::Unlisted,
                _ => Self::Free,
            };
        };
        let may_be_removed = TABLE.gone_in(row).map_or(Self::Free, Self::MayBeRemoved);
        let Some(version) = version else {
            return may_be_removed;
        };
        match TABLE.mark_or_last(row, version) {
            Some('T') => Self::Locked(true),
            Some('F') => Self::Locked(false),
            Some('-') => Self::Removed,
            Some('.') => Self::NotYet,
            Some('?') if row.marks.contains("?-") && is_just_before(&may_be_removed, version) => {
                may_be_removed
            }
            _ => Self::Free,
        }
    }
}

/// The table lacks at most three releases in a row.
fn is_just_before(gate: &Gate, version: KubernetesVersion) -> bool {
    matches!(gate, Gate::MayBeRemoved(gone_in) if version.minor + 3 >= gone_in.minor)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_row_has_a_mark_for_each_release() {
        super::TABLE.assert_whole(300);
    }
}
