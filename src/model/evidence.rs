//! What one file of evidence proves.

use super::azure::VmFailure;
use crate::finding::{Cause, Explanation, Location};
use crate::payload::{Fingerprint, Guest, Payload};

/// What the guest got. Ordered from the weakest knowledge to the strongest.
#[derive(Clone, Debug, PartialEq)]
pub enum Received {
    /// A log at INFO level says nothing where a jinja payload would have left a line.
    NoTemplateLine,
    Something,
    /// Ignition met the end of its JSON too early.
    Cut,
    Nothing,
    Length(usize),
    Sha512(String),
    /// What the command that `diagnose` suggests prints on the node.
    Fingerprint(Fingerprint),
    Copy(Payload),
}

impl Received {
    pub fn strength(&self) -> u8 {
        match self {
            Self::NoTemplateLine => 0,
            Self::Something => 1,
            Self::Cut => 2,
            Self::Nothing => 3,
            Self::Length(_) => 4,
            Self::Sha512(_) => 5,
            Self::Fingerprint(_) => 6,
            Self::Copy(_) => 7,
        }
    }

    pub fn of_length(length: usize) -> Self {
        if length == 0 {
            Self::Nothing
        } else {
            Self::Length(length)
        }
    }
}

/// A line that shows a cause.
#[derive(Clone, Debug)]
pub struct Sign {
    pub cause: &'static Cause,
    pub line: usize,
    /// A flag, a check or a code that we know.
    pub detail: Option<String>,
    /// The machine that a controller's line names. It is only compared, and never shown.
    pub about: Option<String>,
}

#[derive(Debug, Default)]
pub struct Evidence {
    pub file: String,
    /// Whether it comes from the node, which shows that a VM booted.
    pub is_from_node: bool,
    pub guest: Option<Guest>,
    pub received: Option<Received>,
    /// Why the data must have arrived whole enough to run.
    pub proof_of_delivery: Option<&'static str>,
    /// The line on which kubeadm or the kubelet says that the node has joined.
    pub success: Option<usize>,
    /// It can fail after the kubelet has registered,
    /// since it adds a control plane's etcd member then.
    pub has_kubeadm_failed: bool,
    pub signs: Vec<Sign>,
    pub vm_failures: Vec<VmFailure>,
    pub notes: Vec<&'static str>,
    /// A note on what this evidence cannot show.
    /// It is printed only if no other evidence shows that.
    pub notes_without_proof: Vec<&'static str>,
}

impl Evidence {
    pub fn of_node(sign: Option<Sign>) -> Self {
        Self {
            is_from_node: true,
            signs: Vec::from_iter(sign),
            ..Self::default()
        }
    }

    pub fn explanation(&self, sign: &Sign) -> Explanation {
        let location = Some(Location {
            file: self.file.clone(),
            line: sign.line,
        });
        Explanation {
            location,
            ..Explanation::new(sign.cause, sign.detail.as_deref())
        }
    }

    pub fn is_copy(&self) -> bool {
        matches!(self.received, Some(Received::Copy(_)))
    }
}
