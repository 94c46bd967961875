//! A payload's hops from the config to the guest.

use jiff::Timestamp;
use serde::Serialize;

use crate::finding::Rule;
use crate::model::record::Comparison;
use crate::payload::Fingerprint;

/// What one hop saw. A log gives only a length, and CAPZ's tag only the hash of the base64 text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Observation {
    pub bytes: Option<usize>,
    pub sha256: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base64_sha256: Option<String>,
}

impl From<&Fingerprint> for Observation {
    fn from(fingerprint: &Fingerprint) -> Self {
        Self {
            bytes: Some(fingerprint.bytes),
            sha256: Some(fingerprint.sha256.clone()),
            base64_sha256: None,
        }
    }
}

impl Observation {
    pub fn of_length(bytes: usize) -> Self {
        Self {
            bytes: Some(bytes),
            ..Self::default()
        }
    }

    pub fn fingerprint(&self) -> Option<Fingerprint> {
        Some(Fingerprint {
            bytes: self.bytes?,
            sha256: self.sha256.clone()?,
        })
    }

    /// The lengths are equal, and so are the hashes if both are known.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let hashes = self.sha256.as_ref().zip(other.sha256.as_ref());
        self.bytes.is_some()
            && self.bytes == other.bytes
            && hashes.is_none_or(|(ours, theirs)| ours == theirs)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Sound,
    /// With the rule of its first error, whatever waived it.
    Broken(&'static Rule),
    NotJudged,
}

/// One content of the Secret.
#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    pub seen: Observation,
    pub state: State,
    pub time: Option<Timestamp>,
}

#[derive(Clone, Debug, Default)]
pub enum Stored {
    #[default]
    NotObserved,
    Missing,
    Present(Version),
}

#[derive(Clone, Debug, Default)]
pub struct Admissions {
    /// Oldest first.
    pub replaced: Vec<Replaced>,
    pub last: Option<Version>,
    /// The webhook refused the Secret, which is why none is stored.
    pub is_refused: bool,
}

/// What the Secret held before a rewrite.
#[derive(Clone, Debug)]
pub struct Replaced {
    pub version: Version,
    /// When it was replaced.
    pub vm_existed: bool,
}

#[derive(Clone, Debug)]
pub struct Submission {
    pub version: Version,
    pub forwarded: bool,
    /// `None` if it was not compared with the Secret.
    pub comparison: Option<Comparison>,
}

impl Submission {
    pub fn is_loss(&self) -> bool {
        self.comparison.is_some_and(Comparison::is_loss)
    }
}

#[derive(Clone, Debug)]
pub struct Receipt {
    pub seen: Observation,
    pub delivery: Delivery,
    /// The content that the guest is shown to have.
    pub version: Option<Version>,
}

/// How much the guest's evidence proves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Something arrived, and nothing shows whether it was all.
    Arrived,
    SameLength,
    /// There is nothing to compare it with, but it holds all that its config declares.
    AsDeclared,
    Whole,
    Damaged,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Vm {
    /// Only manifests are at hand.
    #[default]
    Unknown,
    /// No guest has run. Azure's code says why, if Azure was asked.
    Absent {
        answer: Option<String>,
    },
    Present,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Pending,
    /// A machine has its node, or a pool all of them.
    Joined,
    /// It has failed, or waited too long.
    Failed,
}

/// A hop that is `None` was not observed, which is never a match.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    /// The config that declares the payload.
    pub declared: Option<String>,
    pub stored: Stored,
    pub admitted: Admissions,
    /// Boxed, since a fleet holds a chain for each machine and these are often not observed.
    pub submitted: Option<Box<Submission>>,
    pub received: Option<Box<Receipt>>,
    /// Why the data must have arrived whole enough to run.
    pub proof_of_delivery: Option<&'static str>,
    /// The guest failed in a way that no data could have prevented.
    pub is_guest_at_fault: bool,
    /// The Secret was rewritten after the VM got its bytes.
    pub is_stored_later: bool,
    pub is_pool: bool,
    pub vm: Vm,
    pub outcome: Outcome,
}

impl Chain {
    pub fn stored(&self) -> Option<&Version> {
        if let Stored::Present(version) = &self.stored {
            Some(version)
        } else {
            None
        }
    }

    pub fn forwarded(&self) -> Option<&Submission> {
        self.submitted
            .as_deref()
            .filter(|submission| submission.forwarded)
    }

    pub fn delivery(&self) -> Option<Delivery> {
        self.received.as_ref().map(|receipt| receipt.delivery)
    }

    /// Each content that the VM may have been given, oldest first.
    /// With no VM yet, the one that it would get.
    pub fn given(&self) -> Vec<&Version> {
        let stored = self.stored();
        let is_stored_broken =
            stored.is_some_and(|stored| matches!(stored.state, State::Broken(_)));
        // A pool's next instance gets what is stored now.
        if self.vm != Vm::Present || (self.is_pool && is_stored_broken) {
            return Vec::from_iter(self.last_seen_broken().or(stored));
        }
        let received = self
            .received
            .as_ref()
            .and_then(|receipt| receipt.version.as_ref());
        if let Some(known) = received.or(self.forwarded().map(|submission| &submission.version)) {
            return vec![known];
        }
        let mut given = Vec::new();
        if !self.is_pool {
            for replaced in &self.admitted.replaced {
                given.push(&replaced.version);
                if replaced.vm_existed {
                    return given;
                }
            }
        }
        match (&self.admitted.last, stored) {
            (last, Some(stored)) if self.is_stored_later => {
                given.extend(
                    last.iter()
                        .filter(|last| !last.seen.agrees_with(&stored.seen)),
                );
            }
            (Some(last), Some(stored)) if last.seen.agrees_with(&stored.seen) => {
                given.push(if stored.state == State::NotJudged {
                    last
                } else {
                    stored
                });
            }
            (last, stored) => given.extend(last.iter().chain(stored)),
        }
        given
    }

    /// What a server found wrong with a Secret that we could not judge ourselves.
    fn last_seen_broken(&self) -> Option<&Version> {
        let of_gate = self
            .submitted
            .iter()
            .filter(|it| !it.is_loss())
            .map(|it| &it.version);
        let last = self
            .admitted
            .last
            .iter()
            .chain(of_gate)
            .max_by_key(|version| version.time)?;
        let may_be_stored = match &self.stored {
            Stored::NotObserved => true,
            Stored::Missing => false,
            Stored::Present(stored) => {
                stored.state == State::NotJudged && stored.seen.agrees_with(&last.seen)
            }
        };
        (may_be_stored && matches!(last.state, State::Broken(_))).then_some(last)
    }

    /// The error that the VM's bytes have, whichever of the candidates they are.
    pub fn given_fault(&self) -> Option<&'static Rule> {
        let fault = |version: &Version| {
            if let State::Broken(rule) = version.state {
                Some(rule)
            } else {
                None
            }
        };
        self.given()
            .into_iter()
            .map(fault)
            .collect::<Option<Vec<_>>>()?
            .first()
            .copied()
    }
}
