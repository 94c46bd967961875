//! The one entry to the judge.

use serde::Serialize;

use super::header::{self, Header};
use super::reading::Reading;
use super::{Declared, Fingerprint, KubernetesVersion, Provider, cloud_init, cloudbase, powershell, size};
use crate::finding::{Code, Doubt, Finding};
use crate::text::{contains, counted};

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

/// All that a judgement depends on.
#[derive(Clone, Copy, Default)]
pub struct Input<'a> {
    pub bytes: &'a [u8],
    /// `None` if it is not known.
    pub guest: Option<Guest>,
    /// Who rendered the bytes, and so how they must end.
    pub provider: Option<&'static Provider>,
    pub declared: Option<&'a Declared>,
    /// That of the node's kubelet, and of its control plane if it has one.
    pub version: Option<KubernetesVersion>,
}

/// Equal for inputs that get the same judgement. It holds none of their text.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct InputKey(Fingerprint, Option<Guest>, Option<&'static str>, Option<u64>, Option<KubernetesVersion>);

impl<'a> Input<'a> {
    /// A payload of unknown origin.
    pub fn new(bytes: &'a [u8], guest: Option<Guest>) -> Self {
        Self { bytes, guest, ..Self::default() }
    }

    /// `fingerprint` is that of the bytes, which the caller has already.
    pub fn key(&self, fingerprint: &Fingerprint) -> InputKey {
        // Every field is named, so that a new one cannot be left out.
        let Self { bytes: _, guest, provider, declared, version } = *self;
        InputKey(
            fingerprint.clone(),
            guest,
            provider.map(|provider| provider.kind),
            declared.map(Declared::identity),
            version,
        )
    }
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
    pub findings: Vec<Finding>,
    pub completeness: Completeness,
    /// The bytes hold all that their config declares.
    pub holds_declared: bool,
    /// They do not, but they end as a whole payload does, so the config may have changed since they were rendered.
    pub may_predate_config: bool,
    pub(super) spent_budget: bool,
}

impl Judgement {
    fn of(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

/// In bytes read, decoded or parsed. It bounds the time for any input.
const FULL_BUDGET: usize = 8 << 20;
/// Enough for a rendered payload of Azure's largest size, and a few milliseconds at worst.
const QUICK_BUDGET: usize = 384 << 10;

pub fn judge(input: Input) -> Judgement {
    judge_within(input, FULL_BUDGET)
}

/// What `judge` gives, or `None` if that takes more than a little work.
pub fn judge_quickly(input: Input) -> Option<Judgement> {
    Some(judge_within(input, QUICK_BUDGET)).filter(|judgement| !judgement.spent_budget)
}

fn judge_within(input: Input, budget: usize) -> Judgement {
    // A defect in a parser is our inability, and must not hold a machine back.
    std::panic::catch_unwind(|| judge_unguarded(input, budget)).unwrap_or_else(|_| {
        let finding =
            Finding::warning(Code::Unverified, "internal-error", "was not judged, because of an internal error");
        Judgement::of(finding.with_remedy("Please report this to bootcheck's maintainers."))
    })
}

/// What the length alone proves of a payload that is not at hand.
pub fn judge_length(length: usize) -> Option<Finding> {
    if length == 0 { blank(b"") } else { size::too_large(length, b"") }
}

fn judge_unguarded(input: Input, budget: usize) -> Judgement {
    let bytes = input.bytes;
    if let Some(finding) = blank(bytes).or_else(|| size::too_large(bytes.len(), bytes)) {
        return Judgement::of(finding);
    }
    let mut judgement = match input.guest.or_else(|| implied_guest(bytes)) {
        Some(guest) => read(input, guest, budget),
        None => {
            let (mut linux, windows) = (read(input, Guest::Linux, budget), read(input, Guest::Windows, budget));
            // What a shell would make of commands that are plainly for Windows is noise.
            if ["npipe:", "path: C:", "path: c:", "- \"powershell"].iter().any(|sign| contains(bytes, sign)) {
                linux.findings.retain(|finding| !finding.is_about_guest());
            }
            for_every_guest(linux, windows)
        }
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
    Some(Finding::error(Code::Empty, "blank", message))
}

fn read(input: Input, guest: Guest, budget: usize) -> Judgement {
    let (bytes, mut reading) = (input.bytes, Reading::new(guest, input, budget));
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
fn for_every_guest(mut linux: Judgement, mut windows: Judgement) -> Judgement {
    let spent_budget = linux.spent_budget || windows.spent_budget;
    let holds_for_both = |is_error: fn(&Finding) -> bool| [&linux, &windows].map(|it| it.findings.iter().any(is_error));
    // The servers may only warn of a guest rule's error, so it cannot make another one certain.
    let (fails, is_refused) =
        (holds_for_both(Finding::is_error), holds_for_both(|it| it.is_error() && !it.is_about_guest()));
    let doubt = |judgement: &mut Judgement, name, fails_elsewhere: bool, is_refused_elsewhere: bool| {
        for finding in judgement.findings.iter_mut().filter(|finding| finding.is_error()) {
            if !(if finding.is_about_guest() { fails_elsewhere } else { is_refused_elsewhere }) {
                finding.doubt = Some(Doubt::Guest(name));
            }
        }
    };
    doubt(&mut linux, "Linux", fails[1], is_refused[1]);
    doubt(&mut windows, "Windows", fails[0], is_refused[0]);
    let (mut kept, other) = if is_refused == [true, false] { (windows, linux) } else { (linux, windows) };
    if is_refused != [true, true] {
        let is_new = |finding: &Finding| kept.findings.iter().all(|known| known.fault != finding.fault);
        let was_error = |finding: &Finding| finding.is_error() || matches!(finding.doubt, Some(Doubt::Guest(_)));
        let errors: Vec<_> = other.findings.into_iter().filter(|it| was_error(it) && is_new(it)).collect();
        kept.findings.extend(errors);
    }
    Judgement { spent_budget, ..kept }
}
