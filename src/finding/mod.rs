//! What bootcheck reports. No text here may come from a payload, except the path of a file.

mod cause;
mod code;
mod waiver;

use std::borrow::Cow;
use std::fmt;

pub use cause::{Cause, Depth, Explanation, Party};
pub use code::{Code, CodeSet, Topic};
use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize};
pub use waiver::{IGNORE_ANNOTATION, Waiver};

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

/// Where in its subject a fault is, in a form that outlasts edits elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Field {
    #[default]
    Whole,
    /// A file's path, a key, or a config's field such as `preKubeadmCommands[2]`.
    Named(String),
    /// A line, by a digest of its text.
    Line(u64),
    /// The byte at which it is cut.
    End(usize),
}

/// What a finding is, whatever its wording. Two findings are the same fault when these are equal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    pub code: Code,
    /// Which of the code's checks found it.
    pub rule: &'static str,
    pub field: Field,
}

/// Why what would be an error is not proved, and so is a warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// It holds only for this guest, and the guest is not known.
    Guest(&'static str),
    /// It shows in our rendering of a template, which the VM's may not match.
    Rendering,
    ConfigMayHaveChanged,
    SecretMayHaveChanged,
    ImageMayLackAgent,
    NodeJoined,
    TwinJoined,
    MayBeRewritten,
    MayRunAnotherWay,
    AnotherPart,
    MayBePatched,
    PatchIsOff,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub fault: Fault,
    /// Before any doubt or waiver.
    found: Severity,
    pub doubt: Option<Doubt>,
    pub waiver: Option<Waiver>,
    /// Empty when the predicate is a whole sentence from a record.
    subject: Cow<'static, str>,
    /// The containers that hold the fault, innermost first, such as "a part (2)".
    pub containers: Vec<String>,
    /// Such as "is empty".
    predicate: String,
    /// The line of the payload, or of the innermost container.
    pub line: Option<usize>,
    /// The field of the config that gave that line, such as `preKubeadmCommands[2]`.
    pub config_field: Option<String>,
    pub remedy: Cow<'static, str>,
    pub location: Option<Location>,
}

/// A place in a file that the user gave.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
}

impl Finding {
    pub fn new(severity: Severity, code: Code, rule: &'static str, predicate: impl Into<String>) -> Self {
        Self {
            fault: Fault { code, rule, field: Field::Whole },
            found: severity,
            doubt: None,
            waiver: None,
            subject: "The payload".into(),
            containers: Vec::new(),
            predicate: predicate.into(),
            line: None,
            config_field: None,
            remedy: code.remedy().into(),
            location: None,
        }
    }

    pub fn error(code: Code, rule: &'static str, predicate: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, rule, predicate)
    }

    pub fn warning(code: Code, rule: &'static str, predicate: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, rule, predicate)
    }

    /// One that a server worded and stored.
    pub fn recorded(severity: Severity, code: Code, message: &str, remedy: &str) -> Self {
        Self::new(severity, code, "recorded", message).about("").with_remedy(remedy.to_owned())
    }

    /// Our own inability, which is never a fault of the payload.
    pub fn not_read(what: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::warning(Code::NotChecked, "not-read", format!("could not be read: {cause}")).about(what)
    }

    pub fn about(self, subject: impl fmt::Display) -> Self {
        Self { subject: subject.to_string().into(), ..self }
    }

    pub fn with_remedy(self, remedy: impl Into<Cow<'static, str>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    pub fn with_severity(self, found: Severity) -> Self {
        Self { found, ..self }
    }

    pub fn with_doubt(self, doubt: Doubt) -> Self {
        Self { doubt: Some(doubt), ..self }
    }

    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    pub fn at(mut self, field: Field) -> Self {
        self.fault.field = field;
        self
    }

    pub fn located(self, file: &str, line: usize) -> Self {
        Self { location: Some(Location { file: file.to_owned(), line }), ..self }
    }

    pub fn code(&self) -> Code {
        self.fault.code
    }

    pub fn severity(&self) -> Severity {
        if self.doubt.is_some() || self.waiver.is_some() { Severity::Warning } else { self.found }
    }

    pub fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    pub fn is_about_guest(&self) -> bool {
        self.code().topic() == Topic::Guest
    }

    /// The only place where a finding becomes a sentence.
    pub fn message(&self) -> String {
        let mut words = vec![self.subject.to_string()];
        if let Some(Doubt::Guest(guest)) = self.doubt {
            words.push(format!("would fail on {guest}, where it"));
        }
        words.extend(self.containers.iter().rev().map(|container| format!("has {container} that")));
        words.push(self.predicate.clone());
        words.extend(self.line.map(|line| format!("(line {line})")));
        let sentence = if self.subject.is_empty() { self.predicate.clone() } else { words.join(" ") + "." };
        let origin = self.config_field.as_ref().map(|field| format!("That comes from {field}."));
        let reasons = [origin.as_deref(), self.doubt.and_then(Doubt::sentence), self.waiver.map(Waiver::sentence)];
        reasons.into_iter().flatten().fold(sentence, |message, reason| message + " " + reason)
    }
}

impl Doubt {
    fn sentence(self) -> Option<&'static str> {
        Some(match self {
            Self::Guest(_) => return None,
            Self::Rendering => "That holds if its template renders on the VM as it does here.",
            Self::ConfigMayHaveChanged => "Its config may have changed since, so it is not held back.",
            Self::SecretMayHaveChanged => {
                "The Secret may have been rewritten since this VM was created, as happens when a token or a CA rotates."
            }
            Self::ImageMayLackAgent => "That matters only if its image has cloudbase-init.",
            Self::MayBeRewritten => "Something that runs earlier may change that.",
            Self::MayRunAnotherWay => "One of its commands may run kubeadm in another way.",
            Self::AnotherPart => "Another of its parts may make up for that.",
            Self::MayBePatched => "A patch may change that.",
            Self::PatchIsOff => "No Cluster at hand turns that patch on.",
            Self::NodeJoined => "Its node has joined all the same.",
            Self::TwinJoined => "A machine with the same payload, version and image has joined, so this is a warning.",
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {} {}", self.code(), self.message(), self.remedy)
    }
}

impl Serialize for Finding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("code", &self.code())?;
        map.serialize_entry("severity", &self.severity())?;
        map.serialize_entry("message", &self.message())?;
        map.serialize_entry("remedy", &self.remedy)?;
        if let Some(field) = &self.config_field {
            map.serialize_entry("field", field)?;
        }
        if let Some(waiver) = &self.waiver {
            map.serialize_entry("waiver", waiver)?;
        }
        if let Some(location) = &self.location {
            map.serialize_entry("location", location)?;
        }
        map.end()
    }
}

pub fn has_error(findings: &[Finding]) -> bool {
    findings.iter().any(Finding::is_error)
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
    pub fn of(findings: &[Finding]) -> Self {
        findings.iter().map(|it| Self::of_one(it.severity(), Some(it.code()))).min().unwrap_or(Self::Pass)
    }

    /// `code` is `None` for one of a later release.
    pub fn of_one(severity: Severity, code: Option<Code>) -> Self {
        match (severity, code) {
            (Severity::Error, _) => Self::Fail,
            (Severity::Warning, Some(Code::NotChecked)) => Self::Unknown,
            (Severity::Warning, _) => Self::Warn,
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
