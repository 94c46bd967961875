//! Turns findings into an answer. The mode is applied here and nowhere else.

use bootcheck::examine::Mode;
use bootcheck::finding::{Code, Finding, has_error};

/// A refusal lands in a condition and an event, where more would not be read.
const MAX_REASONS: usize = 3;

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
            _ if findings.iter().any(|finding| finding.code == Code::NotChecked) => Self::Unchecked,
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
    pub fn explain(self, findings: &[Finding]) -> String {
        let outcome =
            if self == Self::Refused { "No VM was created from it." } else { "Enforce mode would refuse this." };
        let errors = findings.iter().filter(|finding| finding.is_error()).take(MAX_REASONS);
        let reasons: Vec<_> =
            errors.map(|error| format!("[{}] {} {outcome} {}", error.code, error.message, error.remedy)).collect();
        reasons.join(" ")
    }

    /// Counts and logs the decision about `subject`.
    pub fn note(self, source: &'static str, subject: &dyn std::fmt::Display, findings: &[Finding]) {
        let worst = findings.iter().min_by_key(|finding| (finding.severity, finding.code != Code::NotChecked));
        crate::metrics::count_decision(source, self, worst.map(|finding| finding.code));
        let (decision, code, reason) =
            (self.as_str(), worst.map(|it| it.code.as_str()), worst.map(|it| it.message.as_str()));
        // The writer and the record get an admission's warnings. CAPZ hears nothing of the gate's.
        match self {
            Self::Admitted => tracing::debug!(source, %subject, decision, "decided"),
            Self::Warned if source != "gate" => tracing::debug!(source, %subject, decision, code, reason, "decided"),
            _ => tracing::info!(source, %subject, decision, code, reason, "decided"),
        }
    }
}

/// Our own inability is never the payload's fault.
pub fn unchecked(cause: impl std::fmt::Display) -> Finding {
    Finding::warning(Code::NotChecked, format!("bootcheck could not check this, because {cause}."))
        .with_remedy("Run `bootcheck audit` once it can.")
}
