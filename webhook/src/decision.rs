//! Turns findings into an answer. The mode is applied here and nowhere else.

use bootcheck::finding::{Finding, NOT_CHECKED, RuleSet, has_error};

/// A refusal lands in a condition and an event, where more would not be read.
const MAX_REASONS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    /// Refuse a payload that has an error
    Enforce,
    /// Let everything through, and say what would have been refused
    Warn,
}

#[derive(Clone, Debug, clap::Args)]
pub struct Policy {
    /// What to do with a payload that has an error
    #[arg(long, default_value = "enforce")]
    pub mode: Mode,
    /// The same for data that arrives intact and cannot make a node.
    /// Both must be enforce for those to refuse
    #[arg(long, value_name = "MODE", default_value = "enforce")]
    pub guest_rules: Mode,
    /// Treat these codes' errors as warnings
    #[arg(long, value_name = "CODE,…", default_value = "", hide_default_value = true, value_parser = bootcheck::rules::named_in_flag)]
    pub warn_only: RuleSet,
}

impl Policy {
    fn refuses(&self, finding: &Finding) -> bool {
        finding.is_error()
            && self.mode == Mode::Enforce
            && (self.guest_rules == Mode::Enforce || !finding.is_about_guest())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decision {
    Admitted,
    Warned,
    /// Warn mode, or its like for the guest rules, let an error through.
    WouldRefuse,
    Refused,
    /// Something could not be read, so the request went through.
    Unchecked,
}

impl Decision {
    pub fn of(findings: &[Finding], policy: &Policy) -> Self {
        if findings.iter().any(|finding| policy.refuses(finding)) {
            Self::Refused
        } else if has_error(findings) {
            Self::WouldRefuse
        } else if findings.iter().any(|finding| finding.code() == NOT_CHECKED) {
            Self::Unchecked
        } else if findings.is_empty() {
            Self::Admitted
        } else {
            Self::Warned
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
        let outcome = |error: &Finding| match self {
            Self::Refused => "No VM was created from it.",
            Self::WouldRefuse if error.is_about_guest() => {
                "Enforcing the guest rules would refuse this."
            }
            Self::WouldRefuse => "Enforce mode would refuse this.",
            _ => "It was let through, because it could not be checked in time.",
        };
        let errors = findings
            .iter()
            .filter(|finding| finding.is_error())
            .take(MAX_REASONS);
        let reasons = errors.map(|error| {
            format!(
                "[{}] {} {} {}",
                error.code(),
                error.message(),
                outcome(error),
                error.remedy
            )
        });
        // The API server drops a refusal's warnings.
        // These go in the message, since they say what we could not read.
        let gaps = findings
            .iter()
            .filter(|finding| self == Self::Refused && finding.code() == NOT_CHECKED);
        reasons
            .chain(gaps.map(|gap| format!("{} {}", gap.message(), gap.remedy)))
            .collect()
    }

    /// Counts and logs the decision about `subject`.
    pub fn note(self, source: &'static str, subject: &dyn std::fmt::Display, findings: &[Finding]) {
        let worst = findings
            .iter()
            .min_by_key(|finding| (finding.severity(), finding.code() != NOT_CHECKED));
        let decision = self.as_str();
        let code = worst.map(Finding::code);
        let reason = || worst.map(Finding::message);
        crate::metrics::count_decision(source, decision, code);
        // The webhook's warnings reach the writer and the record.
        // The gate's reach nobody, so they are logged.
        if self == Self::Admitted
            || (self == Self::Warned && source != "gate")
            || source == "dry-run"
        {
            tracing::debug!(source, %subject, decision, code, reason = reason(), "decided");
        } else {
            tracing::info!(source, %subject, decision, code, reason = reason(), "decided");
        }
    }
}
