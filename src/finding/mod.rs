//! What bootcheck reports. No text here may come from a payload, except the path of a file.

mod code;

pub use code::Code;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Provably incomplete, or certain not to run as written.
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub remedy: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
    /// The line of the payload, until `about` writes it into the message.
    #[serde(skip)]
    pub line: Option<usize>,
}

/// A place in a file that the user gave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl Finding {
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        let (message, remedy) = (message.into(), code.remedy().to_owned());
        Self { code, severity, message, remedy, location: None, line: None }
    }

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// The judge does not know what holds the bytes, so it words predicates ("is empty").
    /// This makes one a sentence.
    pub fn about(mut self, subject: &str) -> Self {
        self.spell_line();
        self.message = format!("{subject} {}.", self.message);
        self
    }

    pub fn spell_line(&mut self) {
        if let Some(line) = self.line.take() {
            self.message = format!("{} (line {line})", self.message);
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Makes an error a warning, and adds the sentence that says why.
    pub fn excuse(&mut self, reason: &str) {
        if self.is_error() {
            self.severity = Severity::Warning;
            self.message = format!("{} {reason}", self.message);
        }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{}] {} {}", self.code, self.message, self.remedy)
    }
}

pub fn has_error(findings: &[Finding]) -> bool {
    findings.iter().any(Finding::is_error)
}

/// Ordered from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Fail,
    Unknown,
    Warn,
    Pass,
}

impl Verdict {
    pub fn of(findings: &[Finding]) -> Self {
        let verdict = |finding: &Finding| match finding.severity {
            Severity::Error => Self::Fail,
            Severity::Warning if finding.code == Code::NotChecked => Self::Unknown,
            Severity::Warning => Self::Warn,
        };
        findings.iter().map(verdict).min().unwrap_or(Self::Pass)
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
