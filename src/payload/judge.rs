//! The one entry to the judge.

use serde::Serialize;

use super::header::{self, Header};
use super::reading::Reading;
use super::{Declared, Provider, cloud_init, cloudbase, powershell, size};
use crate::finding::{Code, Finding, has_error};
use crate::text::counted;

/// What reads the payload on the VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Guest {
    /// cloud-init, Ignition or Talos, which the payload's format tells apart.
    Linux,
    /// cloudbase-init.
    Windows,
    /// OpenShift's Windows machines hand the file straight to PowerShell.
    PowerShell,
}

/// What is known of a payload's origin, and so of how it must end.
#[derive(Clone, Copy, Default)]
pub struct Expectation<'a> {
    pub provider: Option<&'static Provider>,
    pub declared: Option<&'a Declared>,
}

/// How far a payload is known to be whole. Ordered from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Completeness {
    #[default]
    Unproved,
    /// The provider's last own command is there. What may follow it is unknown.
    Partial,
    /// All that the config declares is there, or a container closes.
    Proved,
}

#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// Worded as predicates; see `Finding::about`.
    pub findings: Vec<Finding>,
    pub completeness: Completeness,
    /// The `truncated` finding would also arise if the config had changed since these bytes were rendered.
    pub may_predate_config: bool,
}

pub fn judge(bytes: &[u8], guest: Option<Guest>, expectation: Expectation) -> Judgement {
    // A defect in a parser is our inability, and must not hold a machine back.
    std::panic::catch_unwind(|| judge_unguarded(bytes, guest, expectation)).unwrap_or_else(|_| {
        let finding = Finding::warning(Code::Unverified, "was not judged, because of an internal error");
        Judgement {
            findings: vec![finding.with_remedy("Please report this to bootcheck's maintainers.")],
            ..Judgement::default()
        }
    })
}

fn judge_unguarded(bytes: &[u8], guest: Option<Guest>, expectation: Expectation) -> Judgement {
    if let Some(finding) = blank(bytes).or_else(|| size::too_large(bytes)) {
        return Judgement { findings: vec![finding], ..Judgement::default() };
    }
    let mut judgement = match guest.or_else(|| implied_guest(bytes)) {
        Some(guest) => read(bytes, guest, expectation),
        None => for_every_guest(read(bytes, Guest::Linux, expectation), read(bytes, Guest::Windows, expectation)),
    };
    judgement.findings.extend(size::near_limit(bytes));
    judgement
}

pub(super) fn blank(bytes: &[u8]) -> Option<Finding> {
    let text = header::without_mark(bytes);
    if !text.iter().all(|byte| byte.is_ascii_whitespace() || *byte == 0) {
        return None;
    }
    let filler = if text.contains(&0) { "NULs" } else { "white space" };
    let message = match bytes.len() {
        0 => "is empty".to_owned(),
        length => format!("is empty but for {} of {filler}", counted(length, "byte")),
    };
    Some(Finding::error(Code::Empty, message))
}

fn read(bytes: &[u8], guest: Guest, expectation: Expectation) -> Judgement {
    let mut reading = Reading::new(guest, expectation);
    match guest {
        Guest::Linux => cloud_init::read(bytes, &mut reading),
        Guest::Windows => cloudbase::read(bytes, &mut reading),
        Guest::PowerShell => powershell::read_file(bytes, &mut reading),
    }
    reading.finish()
}

/// Some formats are written for one guest only, and it would be noise to judge them for another.
fn implied_guest(bytes: &[u8]) -> Option<Guest> {
    match (Header::of(&header::without_mark(bytes)), encoding_rs::Encoding::for_bom(bytes)) {
        (Some(Header::WindowsScript | Header::PowerShellTag), Some(_)) => Some(Guest::PowerShell),
        (Some(Header::WindowsScript | Header::PowerShellTag), None) => Some(Guest::Windows),
        (Some(Header::Json | Header::Archive | Header::JsonPatch | Header::Boothook | Header::Include), _) => {
            Some(Guest::Linux)
        }
        _ => None,
    }
}

/// With the guest unknown, an error must be an error for every guest.
fn for_every_guest(linux: Judgement, windows: Judgement) -> Judgement {
    let (mut kept, failed, name) = match (has_error(&linux.findings), has_error(&windows.findings)) {
        (true, false) => (windows, linux, "Linux"),
        (false, true) => (linux, windows, "Windows"),
        _ => return linux,
    };
    kept.findings.extend(failed.findings.into_iter().filter(Finding::is_error).map(|mut finding| {
        finding.severity = crate::finding::Severity::Warning;
        finding.message = format!("would fail on {name}, where it {}", finding.message);
        finding
    }));
    kept
}
