//! Sums the checks up as what is protected and what is not.

use serde::Serialize;

use super::check::Check;
use super::fix::{Advice, Release};
use crate::finding::Verdict;

#[derive(Serialize)]
pub struct Protection {
    pub name: &'static str,
    /// `None` if a check could not be run.
    pub protected: Option<bool>,
    pub message: String,
    pub command: Option<String>,
}

struct Area {
    name: &'static str,
    protected: &'static str,
    gap: &'static str,
    /// The checks that must pass. A fault in an earlier one may be why a later one fails.
    needs: &'static [&'static str],
}

const AREAS: [Area; 6] = [
    Area {
        name: "data",
        protected: "Empty, cut and unreadable bootstrap data is refused.",
        gap: "Empty, cut or unreadable bootstrap data can reach a VM.",
        needs: &["roles", "webhook", "refusals"],
    },
    Area {
        name: "config",
        protected: "A config that cannot make a node is refused, at kubectl apply if that shows it.",
        gap: "A config that cannot make a node can reach a VM.",
        needs: &["roles", "webhook", "guest-rules", "refusals"],
    },
    Area {
        name: "requests",
        protected: "What the controller sends to Azure is compared with the Secret.",
        gap: "What a controller sends to Azure can go unchecked.",
        needs: &["injection", "gate"],
    },
    Area {
        name: "joins",
        protected: "A machine that makes no node is reported, with its cause.",
        gap: "A machine that makes no node can go unreported.",
        needs: &["roles", "records", "monitor"],
    },
    Area {
        name: "azure",
        protected: "The monitor has an Azure identity, to read consoles, quotas and images.",
        gap: "Consoles, quotas and images are not read, so causes are vague.",
        needs: &["monitor", "identity"],
    },
    Area {
        name: "alerts",
        protected: "The alerts are installed.",
        gap: "No alert fires.",
        needs: &["alerts"],
    },
];

/// `listed` are the checks that the report shows. The messages of `settings` show only here.
pub fn sum_up(listed: &[Check], settings: &[Check], release: &Release) -> Vec<Protection> {
    AREAS
        .iter()
        .filter_map(|area| area.sum_up(listed, settings, release))
        .collect()
}

impl Area {
    /// `None` if none of its checks was made.
    fn sum_up(
        &self,
        listed: &[Check],
        settings: &[Check],
        release: &Release,
    ) -> Option<Protection> {
        let mut checks = Vec::new();
        for name in self.needs {
            checks.extend(listed.iter().chain(settings).filter(|it| it.name == *name));
        }
        let is_gap = |check: &&&Check| matches!(check.verdict, Verdict::Fail | Verdict::Warn);
        let gap = checks.iter().find(is_gap);
        let unknown = checks.iter().find(|it| it.verdict == Verdict::Unknown);
        let (protected, opening, check) = match (gap, unknown) {
            (Some(check), _) => (Some(false), self.gap.to_owned(), check),
            (None, Some(check)) => (None, format!("Not confirmed: {}", self.protected), check),
            (None, None) => (Some(true), self.protected.to_owned(), checks.last()?),
        };
        let is_listed = listed.iter().any(|it| it.name == check.name);
        let advice = match (protected, &check.fix) {
            (Some(true), _) => Advice::default(),
            (Some(false), Some(fix)) => release.advice(fix),
            _ if is_listed => Advice::saying(format!("See `{}` above.", check.name)),
            _ => Advice::default(),
        };
        let detail = (!is_listed && !check.message.is_empty()).then(|| check.message.clone());
        let sentences = [Some(opening), detail, advice.sentence];
        Some(Protection {
            name: self.name,
            protected,
            message: sentences
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" "),
            command: advice.command,
        })
    }
}
