//! Turns findings into an answer. The mode is applied here and nowhere else.

use bootcheck::finding::{Code, Finding, has_error};

/// A refusal lands in a condition and an event, where more would not be read.
const MAX_REASONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// Refuse a payload that has an error
    Enforce,
    /// Let everything through, and say what would have been refused
    Warn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Admitted,
    Warned,
    /// Warn mode let an error through.
    WouldRefuse,
    Refused,
    /// Something could not be read, so the request went through.
    Unchecked,
}

impl Decision {
    pub fn of(findings: &[Finding], mode: Mode) -> Self {
        match (has_error(findings), mode) {
            (true, Mode::Enforce) => Self::Refused,
            (true, Mode::Warn) => Self::WouldRefuse,
            _ if findings.iter().any(|finding| finding.code() == Code::NotChecked) => Self::Unchecked,
            _ if findings.is_empty() => Self::Admitted,
            _ => Self::Warned,
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Admitted => "admitted",
            Self::Warned => "warned",
            Self::WouldRefuse => "would-refuse",
            Self::Refused => "refused",
            Self::Unchecked => "unchecked",
        }
    }

    /// The errors as the user reads them: the fact, what became of the request, and the remedy.
    pub fn explain(self, findings: &[Finding]) -> Vec<String> {
        let outcome = match self {
            Self::Refused => "No VM was created from it.",
            Self::WouldRefuse => "Enforce mode would refuse this.",
            _ => "It was let through, because it could not be checked in time.",
        };
        let errors = findings.iter().filter(|finding| finding.is_error()).take(MAX_REASONS);
        errors.map(|error| format!("[{}] {} {outcome} {}", error.code(), error.message(), error.remedy)).collect()
    }

    /// Counts and logs the decision about `subject`.
    pub fn note(self, source: &'static str, subject: &dyn std::fmt::Display, findings: &[Finding]) {
        let worst = findings.iter().min_by_key(|finding| (finding.severity(), finding.code() != Code::NotChecked));
        crate::metrics::count_decision(source, self, worst.map(Finding::code));
        let (decision, code, reason) =
            (self.as_str(), worst.map(|it| it.code().as_str()), || worst.map(Finding::message));
        // The writer and the record get an admission's warnings. CAPZ hears nothing of the gate's.
        if self == Self::Admitted || (self == Self::Warned && source != "gate") || source == "dry-run" {
            tracing::debug!(source, %subject, decision, code, reason = reason(), "decided");
        } else {
            tracing::info!(source, %subject, decision, code, reason = reason(), "decided");
        }
    }
}

/// Our own inability is never the payload's fault.
pub fn unchecked(cause: impl std::fmt::Display) -> Finding {
    Finding::warning(Code::NotChecked, "not-read", format!("could not check this, because {cause}"))
        .about("bootcheck")
        .with_remedy("Run `bootcheck audit` once it can.")
}
