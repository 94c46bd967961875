//! The BootstrapRecord: the only state that bootcheck stores. Every release must read every earlier one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cluster::{CLUSTER_LABEL, Machine, MachineKind, Object, kind};
use crate::finding::{Code, Finding, Severity, Verdict};
use crate::payload::{Fingerprint, Payload};

#[derive(Clone, Debug)]
pub struct Record {
    owner_uid: String,
    pub status: Status,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admitted: Option<Admitted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced: Option<Replaced>,
    /// Set while the webhook's refusal is what holds the machine back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<Fingerprint>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub submitted: Option<Submitted>,
    /// The public ID of the join token in the last request that Azure accepted.
    #[serde(rename = "sentTokenID", skip_serializing_if = "Option::is_none")]
    pub sent_token_id: Option<String>,
    findings: Vec<StoredFinding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Admitted {
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    pub time: Timestamp,
    /// Whether the bytes held all that their config declared then.
    pub whole: bool,
    #[serde(rename = "secretUID")]
    pub secret_uid: String,
    pub secret_resource_version: String,
}

/// The bytes that were admitted before the present ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Replaced {
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    pub time: Timestamp,
    pub vm_existed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submitted {
    #[serde(flatten)]
    pub fingerprint: Fingerprint,
    pub time: Timestamp,
    /// False when the gate refused the request.
    pub forwarded: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hop {
    Admitted,
    Submitted,
}

/// The code is text, so that a record with a later release's codes still opens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StoredFinding {
    hop: Hop,
    code: String,
    severity: Severity,
    message: String,
    remedy: String,
}

impl Record {
    /// A Machine's record has the Machine's name. Other kinds may share that name, so they get a suffix.
    pub fn name_for(machine: &Machine) -> String {
        let suffix = match machine.kind {
            MachineKind::Machine => "",
            MachineKind::MachinePool => ".pool",
            MachineKind::OpenShiftMachine => ".openshift",
            MachineKind::OpenShiftMachineSet => ".openshift-set",
            MachineKind::OperatorVm => ".vm",
            MachineKind::OperatorScaleSet => ".vmss",
        };
        let name = &machine.id.name;
        match name.get(..200).filter(|_| name.len() + suffix.len() > 253) {
            Some(start) => {
                let hash = Payload::new(name.clone());
                format!("{}-{:.16}{suffix}", start.trim_end_matches(['.', '-']), hash.fingerprint().sha256)
            }
            None => format!("{name}{suffix}"),
        }
    }

    pub fn parse(object: &Object) -> Option<Self> {
        object.is(kind::RECORD).then(|| Self {
            owner_uid: object.spec["machineRef"]["uid"].as_str().unwrap_or_default().to_owned(),
            status: Status::deserialize(&object.status).unwrap_or_default(),
        })
    }

    /// A record outlives its machine for a moment, and a move or a restore may copy it to another.
    pub fn belongs_to(&self, machine: &Machine) -> bool {
        self.owner_uid == machine.id.uid
    }

    /// The object to store. `existing` keeps its resourceVersion, labels and annotations.
    pub fn to_object(machine: &Machine, status: &Status, existing: Option<&Object>) -> Value {
        let id = &machine.id;
        let owner = json!({"apiVersion": id.api_version, "kind": id.kind, "name": id.name, "uid": id.uid});
        let mut metadata =
            json!({"name": Self::name_for(machine), "namespace": id.namespace, "ownerReferences": [owner]});
        if let Some(existing) = existing.map(|object| &object.metadata) {
            metadata["resourceVersion"] = existing.resource_version.clone();
            metadata["labels"] = existing.labels.clone();
            metadata["annotations"] = existing.annotations.clone();
        }
        if let Some(cluster) = machine.cluster.as_ref().filter(|name| name.len() <= 63) {
            metadata["labels"][CLUSTER_LABEL] = json!(cluster);
        }
        json!({
            "apiVersion": "bootcheck.dev/v1alpha1",
            "kind": kind::RECORD.name,
            "metadata": metadata,
            "spec": {"machineRef": owner, "secretName": machine.expected_secret().unwrap_or_default()},
            "status": status,
        })
    }
}

impl Status {
    pub fn findings(&self, hop: Hop) -> impl Iterator<Item = Finding> {
        self.findings.iter().filter(move |stored| stored.hop == hop).filter_map(|stored| {
            Some(Finding::new(stored.severity, Code::parse(&stored.code)?, &stored.message).with_remedy(&stored.remedy))
        })
    }

    pub fn note_admission(&mut self, mut admitted: Admitted, findings: &[Finding], vm_exists: bool) {
        match self.admitted.take() {
            // The same bytes pass once as a Secret and again as a Machine's. That is no change.
            Some(earlier)
                if earlier.fingerprint == admitted.fingerprint && earlier.secret_uid == admitted.secret_uid =>
            {
                admitted = Admitted { whole: earlier.whole || admitted.whole, ..earlier };
            }
            Some(earlier) if earlier.fingerprint != admitted.fingerprint => {
                self.replaced =
                    Some(Replaced { fingerprint: earlier.fingerprint, time: admitted.time, vm_existed: vm_exists });
            }
            _ => {}
        }
        (self.admitted, self.refused) = (Some(admitted), None);
        self.set_findings(Hop::Admitted, findings);
    }

    pub fn note_refusal(&mut self, refused: Option<Fingerprint>, findings: &[Finding]) {
        self.refused = refused;
        self.set_findings(Hop::Admitted, findings);
    }

    /// `sent_token` is set when Azure accepted the request, and holds the token's ID if the payload has one.
    pub fn note_submission(&mut self, submitted: Submitted, sent_token: Option<Option<String>>, findings: &[Finding]) {
        let time = match &self.submitted {
            Some(later) if later.time > submitted.time => return,
            Some(earlier)
                if (&earlier.fingerprint, earlier.forwarded) == (&submitted.fingerprint, submitted.forwarded) =>
            {
                earlier.time
            }
            _ => submitted.time,
        };
        if let Some(token_id) = sent_token {
            self.sent_token_id = token_id;
        }
        self.submitted = Some(Submitted { time, ..submitted });
        self.set_findings(Hop::Submitted, findings);
    }

    fn set_findings(&mut self, hop: Hop, findings: &[Finding]) {
        self.findings.retain(|stored| stored.hop != hop);
        self.findings.extend(findings.iter().map(|finding| StoredFinding {
            hop,
            code: finding.code.to_string(),
            severity: finding.severity,
            message: finding.message.clone(),
            remedy: finding.remedy.clone(),
        }));
        // The first one is shown by `kubectl get`.
        self.findings.sort_by_key(|stored| (stored.severity, stored.hop));
        let all: Vec<_> = self.findings(Hop::Admitted).chain(self.findings(Hop::Submitted)).collect();
        self.verdict = Some(Verdict::of(&all));
    }
}
