//! How bad one finding is, and how bad all of a subject's are together.

use serde::{Deserialize, Serialize};

/// The code that makes a verdict `unknown`.
pub const NOT_CHECKED: &str = "not-checked";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Provably incomplete, or certain not to run as written.
    Error,
    Warning,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

/// Ordered from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fail,
    Unknown,
    Warn,
    Pass,
}

impl Verdict {
    /// The code is text, since a record may hold one of a later release.
    pub fn of_finding(severity: Severity, code: &str) -> Self {
        match severity {
            Severity::Error => Self::Fail,
            Severity::Warning if code == NOT_CHECKED => Self::Unknown,
            Severity::Warning => Self::Warn,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Fail => "fail",
            Self::Unknown => "unknown",
            Self::Warn => "warn",
            Self::Pass => "pass",
        }
    }
}
