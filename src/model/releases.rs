//! A table of what each Kubernetes release has. The scripts in `scripts/` write these tables.

use std::collections::HashMap;

use super::version::KubernetesVersion;

pub struct Table {
    first: KubernetesVersion,
    pub last: KubernetesVersion,
    rows: HashMap<&'static str, Row>,
}

#[derive(Clone, Copy, Default)]
pub struct Row {
    /// One for each release from the table's first. Each table's heading says what they mean.
    pub marks: &'static str,
    /// The type of its value, if the table has that column.
    pub kind: &'static str,
}

impl Table {
    /// After a line such as `releases 1.20 1.34`,
    /// each line has a name of `words_in_name` words, and then a `Row`.
    pub fn parse(text: &'static str, words_in_name: usize) -> Self {
        let mut lines = text.lines().filter(|line| !line.starts_with('#'));
        let mut releases = lines
            .next()
            .unwrap_or_default()
            .split(' ')
            .flat_map(str::parse);
        let mut next_release = || releases.next().unwrap_or(KubernetesVersion { minor: 0 });
        let row = |line: &'static str| {
            let (end, _) = line.match_indices(' ').nth(words_in_name - 1)?;
            let rest = &line[end + 1..];
            let (marks, kind) = rest.split_once(' ').unwrap_or((rest, ""));
            Some((&line[..end], Row { marks, kind }))
        };
        Self {
            first: next_release(),
            last: next_release(),
            rows: lines.filter_map(row).collect(),
        }
    }

    pub fn row(&self, name: &str) -> Option<Row> {
        self.rows.get(name).copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.rows.keys().copied()
    }

    pub fn covers(&self, version: KubernetesVersion) -> bool {
        (self.first..=self.last).contains(&version)
    }

    /// `None` for a release that the row does not reach.
    pub fn mark(&self, row: Row, version: KubernetesVersion) -> Option<char> {
        let index = version.minor.checked_sub(self.first.minor)?;
        row.marks.chars().nth(index.into())
    }

    /// As `mark`, but a release after the row's end gets its last mark.
    pub fn mark_or_last(&self, row: Row, version: KubernetesVersion) -> Option<char> {
        let last = row.marks.chars().last().filter(|_| version > self.first);
        self.mark(row, version).or(last)
    }

    /// The first release that is known to have removed it.
    pub fn gone_in(&self, row: Row) -> Option<KubernetesVersion> {
        let kept = row.marks.trim_end_matches('-').len();
        let minor = self.first.minor + kept as u16;
        (kept < row.marks.len()).then_some(KubernetesVersion { minor })
    }

    #[cfg(test)]
    pub fn assert_whole(&self, least_rows: usize) {
        let releases = usize::from(self.last.minor - self.first.minor) + 1;
        assert!(releases > 10 && self.rows.len() >= least_rows);
        for (name, row) in &self.rows {
            assert!(row.marks.len() >= releases, "{name}");
        }
    }
}
