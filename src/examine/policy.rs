//! Everything that keeps an error from becoming a refusal.

use super::{Case, Judge, Vantage};
use crate::finding::{Code, Finding, has_error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// Refuse a payload that has an error
    Enforce,
    /// Let everything through, and say what would have been refused
    Warn,
}

/// The codes that an annotation turns into warnings, one bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ignore(u128);

impl Ignore {
    pub const ANNOTATION: &str = "bootcheck.dev/ignore";

    pub fn parse(codes: &str) -> Self {
        let bits = |name: &str| match name.eq_ignore_ascii_case("all") {
            true => u128::MAX,
            false => Code::parse(name).map_or(0, |code| 1 << code as u8),
        };
        Self(codes.split([',', ' ', '\n']).map(bits).fold(0, |all, bits| all | bits))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn apply(self, findings: &mut [Finding]) {
        for finding in findings.iter_mut().filter(|finding| self.0 & (1 << finding.code as u8) != 0) {
            finding.excuse("The annotation bootcheck.dev/ignore makes this a warning.");
        }
    }
}

/// A reason not to refuse, whatever the payload holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exemption {
    VmExists,
    Deleting,
    Moving,
    Restoring,
}

impl Exemption {
    /// Those that the machine's own state gives.
    pub fn of(case: &Case) -> Option<Self> {
        let deleting = case.machine.is_some_and(|machine| machine.is_deleting).then_some(Self::Deleting);
        deleting.or(case.has_used_its_payload().then_some(Self::VmExists))
    }

    pub fn apply(self, findings: &mut [Finding]) {
        let reason = match self {
            Self::VmExists => "Its VM already exists, so nothing is held back.",
            Self::Deleting => "The machine is being deleted, so nothing is held back.",
            Self::Moving => "Its cluster is paused, as during clusterctl move, so nothing is held back.",
            Self::Restoring => "It is being restored, so nothing is held back.",
        };
        findings.iter_mut().for_each(|finding| finding.excuse(reason));
    }
}

/// An update that brings no new error passes, so that a pool's token still rotates.
/// Rotation keeps a payload's length, so a cut at another length is a new one.
pub fn excuse_old_errors(findings: &mut [Finding], new: &Case, old: &Case, judge: &dyn Judge) {
    if !has_error(findings) {
        return;
    }
    let length = |case: &Case| case.payload().map(|payload| payload.fingerprint().bytes);
    let old_findings = old.examine(Vantage::Write, judge).findings;
    for finding in findings.iter_mut().filter(|finding| finding.code != Code::Truncated || length(new) == length(old)) {
        if old_findings.iter().any(|old| old.is_error() && old.code == finding.code) {
            finding.excuse("It had this fault before, so the update is not held back.");
        }
    }
}
