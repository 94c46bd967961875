//! The flags of the kubelet and the control plane's programs, by Kubernetes version.
//!
//! `scripts/refresh-flags.py` makes the table, from each release's Linux programs to 1.34 and from
//! the release notes after that. conda-forge has them as `kubernetes-node` and `kubernetes-server`.
//! It lacks 1.26 to 1.28, so those rest on their neighbours and on the release notes.

use std::sync::LazyLock;

use super::releases::{Row, Table};
use super::version::KubernetesVersion;

/// The table is from the Linux programs, which lack these.
const ONLY_ON_WINDOWS: [&str; 2] = ["windows-priorityclass", "windows-service"];

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("flags.txt"), 2));

/// What one release makes of a flag.
#[derive(PartialEq, Eq)]
pub enum Support {
    Accepted,
    /// The program exits on it.
    Removed,
    /// The program's help does not list it. It may be a hidden flag.
    Unlisted,
    /// The table does not say.
    Unknown,
}

/// One flag of one program, through all the releases.
pub struct FlagHistory {
    row: Row,
    is_for_windows: bool,
}

impl FlagHistory {
    pub fn of(program: &str, flag: &str) -> Self {
        let flag = flag.replace('_', "-");
        Self {
            row: TABLE.row(&format!("{program} {flag}")).unwrap_or_default(),
            is_for_windows: ONLY_ON_WINDOWS.contains(&flag.as_str()),
        }
    }

    pub fn has_ever_existed(&self) -> bool {
        !self.row.marks.is_empty()
    }

    /// `bool`, `int`, `float`, `duration` or `text`.
    pub fn type_of_value(&self) -> &'static str {
        self.row.kind
    }

    pub fn support_in(&self, version: KubernetesVersion) -> Support {
        // A flag that is gone stays gone, also in releases that are newer than the table.
        if TABLE.mark_or_last(self.row, version) == Some('-') {
            return Support::Removed;
        }
        match TABLE.mark(self.row, version) {
            Some('+') => Support::Accepted,
            Some('.') | None if TABLE.covers(version) && !self.is_for_windows => Support::Unlisted,
            _ => Support::Unknown,
        }
    }

    pub fn gone_in(&self) -> Option<KubernetesVersion> {
        TABLE.gone_in(self.row)
    }

    pub fn may_be_gone_in(&self, version: KubernetesVersion) -> bool {
        TABLE.mark(self.row, version) == Some('?')
    }
}

/// The name, if any release of any of the programs has such a flag.
/// Other text from a log may not be shown.
pub fn known_flag(name: &str) -> Option<&'static str> {
    let mut flags = TABLE.names().filter_map(|row| row.split(' ').nth(1));
    flags.find(|flag| *flag == name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_row_has_a_mark_for_each_release() {
        super::TABLE.assert_whole(400);
    }
}
