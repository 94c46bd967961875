//! The BootstrapRecord: the only state that bootcheck stores.
//!
//! Releases run side by side, so every struct here keeps the keys that it does not know,
//! and every word is text.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::kind::group_of;
use super::token::AdmittedToken;
use super::{Diagnosed, Joined, Machine, MachineKind, Owner};
use crate::finding::{Finding, Rule, Severity, Verdict};
use crate::lenient::or_default;
use crate::payload::Fingerprint;
use crate::text::sha256_hex;

/// How long replaced bytes may still be on their way to Azure.
/// CAPZ holds a Secret for one reconcile.
pub const REWRITE_GRACE: SignedDuration = SignedDuration::from_mins(10);
const MAX_REPLACED: usize = 32;

type UnknownKeys = Map<String, Value>;

#[derive(Clone, Debug)]
pub struct Record {
    pub machine: Owner,
    pub status: Status,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    verdict: Option<String>,
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    pub admitted: Option<Admitted>,
    /// The last bytes that a rewrite replaced.
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    replaced: Option<Replaced>,
    /// Those before them, oldest first.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    replaced_earlier: Vec<Replaced>,
    /// Set while the webhook's refusal is what holds the machine back.
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    refused: Option<Refused>,
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    pub submitted: Option<Submitted>,
    /// The last request that the gate forwarded without learning Azure's answer. It proves no VM.
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    pub unanswered: Option<Submitted>,
    /// The last request that Azure answered with an error, such as 429. It made no VM.
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    pub declined: Option<Submitted>,
    /// The public ID of the join token in the last request that Azure accepted.
    #[serde(
        rename = "sentTokenID",
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    pub sent_token_id: Option<String>,
    /// Only for a pool: its last few payloads' tokens, oldest first.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub tokens: Vec<AdmittedToken>,
    #[serde(
        deserialize_with = "or_default",
        skip_serializing_if = "Option::is_none"
    )]
    diagnosis: Option<Diagnosed>,
    /// Only in a cluster's record.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub joined: Vec<Joined>,
    #[serde(deserialize_with = "or_default")]
    findings: Vec<StoredFinding>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

/// Bytes that a server saw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "SeenKeys")]
pub struct Seen {
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    pub time: Timestamp,
    /// The code of their first error, before any waiver.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
}

/// Serde would leave the keys of a `flatten` within a `flatten` among the unknown ones as well.
#[derive(Deserialize)]
struct SeenKeys {
    bytes: usize,
    sha256: String,
    time: Timestamp,
    fault: Option<String>,
}

impl From<SeenKeys> for Seen {
    fn from(
        SeenKeys {
            bytes,
            sha256,
            time,
            fault,
        }: SeenKeys,
    ) -> Self {
        Self {
            fingerprint: Fingerprint { bytes, sha256 },
            time,
            fault,
        }
    }
}

impl Seen {
    pub fn new(fingerprint: &Fingerprint, time: Timestamp, fault: Option<&Rule>) -> Self {
        Self {
            fingerprint: fingerprint.clone(),
            time,
            fault: fault.map(|rule| rule.code.to_owned()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Admitted {
    #[serde(flatten)]
    pub seen: Seen,
    /// Whether the bytes held all that their config declared then.
    pub whole: bool,
    #[serde(rename = "secretUID")]
    pub secret_uid: String,
    pub secret_resource_version: String,
    #[serde(flatten)]
    pub unknown: UnknownKeys,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Replaced {
    /// Its time is that of the rewrite.
    #[serde(flatten)]
    pub seen: Seen,
    pub vm_existed: bool,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Refused {
    #[serde(flatten)]
    fingerprint: Fingerprint,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submitted {
    #[serde(flatten)]
    pub seen: Seen,
    /// False when the gate refused the request.
    pub forwarded: bool,
    /// A `Comparison`, as text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    comparison: Option<String>,
    /// The HTTP status with which Azure declined it.
    #[serde(
        default,
        rename = "azureStatus",
        skip_serializing_if = "Option::is_none"
    )]
    pub azure_status: Option<u16>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Submitted {
    /// As the gate stated it.
    pub fn comparison(&self) -> Option<Comparison> {
        Comparison::ALL
            .into_iter()
            .find(|comparison| Some(comparison.as_str()) == self.comparison.as_deref())
    }

    pub fn new(seen: Seen, forwarded: bool, comparison: Option<Comparison>) -> Self {
        let comparison = comparison.map(|it| it.as_str().to_owned());
        Self {
            seen,
            forwarded,
            comparison,
            azure_status: None,
            unknown: Map::new(),
        }
    }
}

/// The customData of a request against the Secret as it was then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Same,
    /// The bytes that a rewrite had just replaced.
    Earlier,
    Empty,
    Cut,
    Other,
    /// They were compared late, and the Secret had been written since.
    Unknown,
    /// Sound bytes that no record knows, sent just after a rewrite.
    /// Most likely the Secret held them before.
    Outdated,
}

impl Comparison {
    const ALL: [Self; 7] = [
        Self::Same,
        Self::Earlier,
        Self::Empty,
        Self::Cut,
        Self::Other,
        Self::Unknown,
        Self::Outdated,
    ];

    fn as_str(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Earlier => "earlier",
            Self::Empty => "empty",
            Self::Cut => "cut",
            Self::Other => "other",
            Self::Unknown => "unknown",
            Self::Outdated => "outdated",
        }
    }

    /// Whether bytes were lost between the Secret and the request.
    pub fn is_loss(self) -> bool {
        matches!(self, Self::Empty | Self::Cut | Self::Other)
    }
}

/// The hops that a finding can be about.
pub const ADMITTED: &str = "admitted";
pub const SUBMITTED: &str = "submitted";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredFinding {
    pub hop: String,
    pub code: String,
    severity: String,
    pub message: String,
    pub remedy: String,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl StoredFinding {
    pub fn severity(&self) -> Severity {
        if self.severity == Severity::Error.as_str() {
            Severity::Error
        } else {
            Severity::Warning
        }
    }
}

impl Record {
    /// The names under which a machine's record may be, in the order in which a writer takes them.
    ///
    /// A Machine's record has the Machine's name, and other kinds add a suffix.
    /// So the pool `x` and the Machine `x.pool` want one name,
    /// and whichever comes second takes the other name.
    pub fn names_for(kind: MachineKind, name: &str) -> Vec<String> {
        let hash = |text: String| sha256_hex(text)[..16].to_owned();
        let start = name.get(..200).unwrap_or(name).trim_end_matches(['.', '-']);
        let suffix = suffix_of(kind);
        let usual = if name.len() + suffix.len() > 253 {
            format!("{start}-{}{suffix}", hash(name.to_owned()))
        } else {
            format!("{name}{suffix}")
        };
        if MachineKind::ALL
            .map(suffix_of)
            .iter()
            .any(|suffix| !suffix.is_empty() && usual.ends_with(suffix))
        {
            vec![
                usual,
                format!("{start}-{}", hash(format!("{suffix}/{name}"))),
            ]
        } else {
            vec![usual]
        }
    }

    /// A record outlives its machine for a moment, and a move or a restore may copy it to another.
    pub fn belongs_to(&self, machine: &Machine) -> bool {
        self.machine.uid == machine.id.uid && !self.is_of_another_name(machine)
    }

    /// Whether the record belongs to a different machine.
    /// An earlier machine of the same kind and name is not different.
    pub fn is_of_another_name(&self, machine: &Machine) -> bool {
        let owner = &self.machine;
        let id = &machine.id;
        let named = (&owner.name, &owner.kind, group_of(&owner.api_version));
        !owner.name.is_empty() && named != (&id.name, &id.kind, group_of(&id.api_version))
    }
}

fn suffix_of(kind: MachineKind) -> &'static str {
    match kind {
        MachineKind::Machine => "",
        MachineKind::MachinePool => ".pool",
        MachineKind::OpenShiftMachine => ".openshift",
        MachineKind::OpenShiftMachineSet => ".openshift-set",
        MachineKind::OperatorVm => ".vm",
        MachineKind::OperatorScaleSet => ".vmss",
    }
}

/// Reading.
impl Status {
    pub fn diagnosis(&self) -> Option<&Diagnosed> {
        self.diagnosis.as_ref()
    }

    /// Oldest first.
    pub fn replaced(&self) -> impl Iterator<Item = &Replaced> {
        self.replaced_earlier.iter().chain(&self.replaced)
    }

    /// Whether the webhook's refusal is the last thing that it did.
    pub fn is_refused(&self) -> bool {
        self.refused.is_some()
    }

    pub fn findings(&self) -> &[StoredFinding] {
        &self.findings
    }
}

/// Writing. Each method changes only what its writer saw.
impl Status {
    pub fn note_admission(&mut self, mut admitted: Admitted, findings: &[Finding]) {
        if let Some(earlier) = self.admitted.take() {
            // The same bytes pass once as a Secret and again as a Machine's. That is no change.
            if earlier.seen.fingerprint == admitted.seen.fingerprint
                && earlier.secret_uid == admitted.secret_uid
            {
                let seen = Seen {
                    time: earlier.seen.time,
                    ..admitted.seen
                };
                admitted = Admitted {
                    seen,
                    whole: earlier.whole || admitted.whole,
                    ..earlier
                };
            } else {
                admitted.unknown = earlier.unknown;
            }
        }
        self.admitted = Some(admitted);
        self.refused = None;
        self.set_findings(ADMITTED, findings);
    }

    /// Notes that the Secret held `seen` until its time.
    /// A pool forgets bytes once their grace is over.
    pub fn note_rewrite(&mut self, seen: Seen, vm_existed: bool, is_pool: bool) {
        let is_noted = |known: &Replaced| {
            known.seen.fingerprint == seen.fingerprint
                && seen.time.duration_since(known.seen.time).as_secs() < 60
        };
        if self.replaced().any(is_noted) {
            return;
        }
        let now = seen.time;
        let mut all = std::mem::take(&mut self.replaced_earlier);
        let unknown = self
            .replaced
            .as_ref()
            .map(|last| last.unknown.clone())
            .unwrap_or_default();
        all.extend(self.replaced.take());
        all.retain(|known| !is_pool || now.duration_since(known.seen.time) < REWRITE_GRACE);
        all.push(Replaced {
            seen,
            vm_existed,
            unknown,
        });
        all.sort_by_key(|known| known.seen.time);
        // A single machine's VM was most likely given the oldest.
        if all.len() > MAX_REPLACED {
            all.remove(usize::from(!is_pool));
        }
        self.replaced = all.pop();
        self.replaced_earlier = all;
    }

    pub fn note_refusal(&mut self, refused: Option<Fingerprint>, findings: &[Finding]) {
        let unknown = self
            .refused
            .take()
            .map(|earlier| earlier.unknown)
            .unwrap_or_default();
        self.refused = refused.map(|fingerprint| Refused {
            fingerprint,
            unknown,
        });
        self.set_findings(ADMITTED, findings);
    }

    /// For an admitted Secret that has no bytes to note.
    pub fn note_no_payload(&mut self, findings: &[Finding]) {
        self.note_refusal(None, findings);
    }

    /// Returns false, and notes nothing, if a later request is already noted.
    pub fn note_submission(&mut self, mut submitted: Submitted, findings: &[Finding]) -> bool {
        // A refusal leaves open what became of an earlier request,
        // and an answer from Azure settles it.
        self.unanswered
            .take_if(|earlier| submitted.forwarded && earlier.seen.time <= submitted.seen.time);
        if self
            .declined
            .as_ref()
            .is_some_and(|later| later.seen.time > submitted.seen.time && !submitted.forwarded)
        {
            return false;
        }
        self.declined
            .take_if(|earlier| earlier.seen.time <= submitted.seen.time);
        if let Some(earlier) = &self.submitted {
            if earlier.seen.time > submitted.seen.time {
                return false;
            }
            if earlier.seen.fingerprint == submitted.seen.fingerprint
                && earlier.forwarded == submitted.forwarded
            {
                submitted.seen.time = earlier.seen.time;
            }
            submitted.unknown = earlier.unknown.clone();
        }
        self.submitted = Some(submitted);
        self.set_findings(SUBMITTED, findings);
        true
    }

    /// For a request that the gate forwarded, and that Azure declined or never answered.
    pub fn note_unaccepted(&mut self, mut request: Submitted, findings: &[Finding]) {
        let known = [&self.submitted, &self.unanswered, &self.declined];
        if known
            .into_iter()
            .flatten()
            .any(|later| later.seen.time > request.seen.time)
        {
            return;
        }
        let place = if request.azure_status.is_some() {
            &mut self.declined
        } else {
            &mut self.unanswered
        };
        if let Some(earlier) = place.take() {
            // A controller repeats a declined request many times, which is no change.
            let is_repeat =
                request.azure_status.is_some() && earlier.azure_status == request.azure_status;
            if is_repeat && earlier.seen.fingerprint == request.seen.fingerprint {
                request.seen.time = earlier.seen.time;
            }
            request.unknown = earlier.unknown;
        }
        *place = Some(request);
        // The gate's earlier refusal no longer holds the machine back.
        self.submitted.take_if(|earlier| !earlier.forwarded);
        // Release 0.1.0 would take these for findings about `submitted`.
        if self.submitted.is_none() {
            self.set_findings(SUBMITTED, findings);
        }
    }

    fn set_findings(&mut self, hop: &str, findings: &[Finding]) {
        let (earlier, others): (Vec<_>, _) = self
            .findings
            .drain(..)
            .partition(|stored| stored.hop == hop);
        self.findings = others;
        self.findings.extend(findings.iter().map(|finding| {
            let code = finding.code().to_string();
            StoredFinding {
                hop: hop.to_owned(),
                severity: finding.severity().as_str().to_owned(),
                message: finding.message(),
                remedy: finding.remedy.to_string(),
                unknown: earlier
                    .iter()
                    .find(|it| it.code == code)
                    .map(|it| it.unknown.clone())
                    .unwrap_or_default(),
                code,
            }
        }));
        // The first one is shown by `kubectl get`.
        self.findings
            .sort_by_key(|stored| (stored.severity(), stored.hop != ADMITTED));
        self.set_verdict();
    }

    /// `None` once the machine has its node.
    pub fn note_diagnosis(&mut self, mut diagnosis: Option<Diagnosed>) {
        let earlier = self.diagnosis.take();
        if let (Some(earlier), Some(diagnosis)) = (&earlier, &mut diagnosis) {
            diagnosis.unknown.clone_from(&earlier.unknown);
            if earlier.cause == diagnosis.cause {
                diagnosis.time = earlier.time;
            }
        }
        self.diagnosis = diagnosis;
        if earlier.is_some() || self.diagnosis.is_some() {
            self.set_verdict();
        }
    }

    fn set_verdict(&mut self) {
        let verdicts = self
            .findings
            .iter()
            .map(|stored| Verdict::of_finding(stored.severity(), &stored.code));
        let verdicts = verdicts.chain(self.diagnosis.as_ref().map(|_| Verdict::Fail));
        self.verdict = Some(verdicts.min().unwrap_or(Verdict::Pass).as_str().to_owned());
    }
}
