//! The flags of the kubelet and the control plane's programs, by Kubernetes version.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::version::KubernetesVersion;

/// The table is from the Linux programs, which lack these.
const ONLY_ON_WINDOWS: [&str; 2] = ["windows-priorityclass", "windows-service"];

struct Table {
    first: KubernetesVersion,
    last: KubernetesVersion,
    /// By program and flag, a mark for each release from the first.
    marks: HashMap<(&'static str, &'static str), &'static str>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let lines = include_str!("flags.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let mut rows = lines.filter_map(|line| {
        let mut words = line.split(' ');
        Some(((words.next()?, words.next()?), words.next()?))
    });
    // The first row names the releases.
    let ((_, first), last) = rows.next().unwrap_or_default();
    let version = |text: &str| text.parse().unwrap_or(KubernetesVersion { minor: 0 });
    Table {
        first: version(first),
        last: version(last),
        marks: rows.collect(),
    }
});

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
    marks: &'static str,
    is_for_windows: bool,
}

impl FlagHistory {
    pub fn of(program: &str, flag: &str) -> Self {
        let flag = flag.replace('_', "-");
        let marks = TABLE
            .marks
            .get(&(program, flag.as_str()))
            .copied()
            .unwrap_or_default();
        Self {
            marks,
            is_for_windows: ONLY_ON_WINDOWS.contains(&flag.as_str()),
        }
    }

    pub fn has_ever_existed(&self) -> bool {
        !self.marks.is_empty()
    }

    pub fn support_in(&self, version: KubernetesVersion) -> Support {
        if !is_in_table(version) || self.is_for_windows {
            return Support::Unknown;
        }
        match self
            .marks
            .as_bytes()
            .get(usize::from(version.minor - TABLE.first.minor))
        {
            Some(b'-') => Support::Removed,
            Some(b'?') => Support::Unknown,
            Some(b'.') | None => Support::Unlisted,
            Some(_) => Support::Accepted,
        }
    }

    /// The first release that is known to lack it, after the last that is known to take it.
    pub fn gone_in(&self) -> Option<KubernetesVersion> {
        let after_last_use = self.marks.rfind('+').map_or(0, |index| index + 1);
        let index = after_last_use + self.marks[after_last_use..].find('-')?;
        Some(KubernetesVersion {
            minor: TABLE.first.minor + index as u16,
        })
    }
}

pub fn is_in_table(version: KubernetesVersion) -> bool {
    (TABLE.first..=TABLE.last).contains(&version)
}

/// The name, if any release of any of the programs has such a flag.
/// Other text from a log may not be shown.
pub fn known_flag(name: &str) -> Option<&'static str> {
    TABLE
        .marks
        .keys()
        .map(|(_, flag)| *flag)
        .find(|flag| *flag == name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_a_mark_for_each_release() {
        let releases = usize::from(TABLE.last.minor - TABLE.first.minor) + 1;
        assert!(releases > 10 && TABLE.marks.len() > 400);
        assert!(
            TABLE
                .marks
                .values()
                .all(|marks| marks.len() >= releases && marks.contains('+'))
        );
    }
}
