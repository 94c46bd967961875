//! With the guest unknown, an error must be an error for every guest.

use super::judgement::Judgement;
use crate::finding::{Doubt, Finding, has_error};

/// How one guest fares with a payload.
#[derive(Clone, Copy)]
struct Fate {
    has_error: bool,
    /// It has an error that nothing can excuse.
    /// A guest rule's error does not count, since a setting or a joined node can.
    is_broken: bool,
}

impl Fate {
    fn of(judgement: &Judgement) -> Self {
        let is_cut = judgement.shortfall.is_some() && !judgement.may_predate_config();
        let breaks_it = |finding: &Finding| finding.is_error() && !finding.is_about_guest();
        Self {
            has_error: is_cut || has_error(&judgement.findings),
            is_broken: is_cut || judgement.findings.iter().any(breaks_it),
        }
    }

    /// Whether this makes the other guest's error certain.
    fn confirms(self, error: &Finding) -> bool {
        if error.is_about_guest() {
            self.has_error
        } else {
            self.is_broken
        }
    }
}

pub fn for_every_guest(linux: Judgement, windows: Judgement) -> Judgement {
    let on_linux = Fate::of(&linux);
    let on_windows = Fate::of(&windows);
    let has_spent_budget = linux.has_spent_budget || windows.has_spent_budget;
    // The report is that of the guest which can read the payload,
    // and that of Linux if both or neither can.
    let merged = if on_linux.is_broken && on_windows.is_broken {
        linux
    } else if on_linux.is_broken {
        merge(
            Report {
                judgement: windows,
                fate: on_windows,
                doubt: Doubt::OnlyOnWindows,
            },
            Report {
                judgement: linux,
                fate: on_linux,
                doubt: Doubt::OnlyOnLinux,
            },
        )
    } else {
        merge(
            Report {
                judgement: linux,
                fate: on_linux,
                doubt: Doubt::OnlyOnLinux,
            },
            Report {
                judgement: windows,
                fate: on_windows,
                doubt: Doubt::OnlyOnWindows,
            },
        )
    };
    Judgement {
        has_spent_budget,
        ..merged
    }
}

struct Report {
    judgement: Judgement,
    fate: Fate,
    /// For an error that only this guest has.
    doubt: Doubt,
}

/// All of `main`, and the errors of `other` that it lacks.
fn merge(main: Report, other: Report) -> Judgement {
    let mut merged = main.judgement;
    for finding in merged
        .findings
        .iter_mut()
        .filter(|finding| !other.fate.confirms(finding))
    {
        finding.cast_doubt(main.doubt);
    }
    for mut error in other
        .judgement
        .findings
        .into_iter()
        .filter(Finding::is_error)
    {
        if merged
            .findings
            .iter()
            .any(|known| known.fault == error.fault)
        {
            continue;
        }
        if !main.fate.confirms(&error) {
            error.cast_doubt(other.doubt);
        }
        merged.findings.push(error);
    }
    merged
}
