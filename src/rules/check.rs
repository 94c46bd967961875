//! The sorts of check that a rule can have, and the facts that each is given.
//!
//! A check runs only where its facts were read.

use crate::finding::Finding;
use crate::model::history::History;
use crate::model::rollout::RolloutFacts;
use crate::model::{Facts, Input, KubernetesVersion};
use crate::payload::boot::settings::{KUBELET, Setting, Settings, Spot};
use crate::payload::boot::{Boot, KubeadmConfig, Mishap};
use crate::payload::{Document, Guest};
use crate::predict::Forecast;
use crate::syntax::yaml::Node;

pub enum Check {
    /// Runs on a payload, on what jinja renders it to, and on each of its parts.
    /// It also runs on the payload that a config is going to give.
    Document(fn(&Subject) -> Vec<Finding>),
    /// Runs on the config that such a document gives to kubeadm.
    Kubeadm(for<'a> fn(&Kubeadm<'a>) -> Vec<BadValue<'a>>),
    /// Runs on what such a document starts the kubelet and the control plane's programs with.
    Node(for<'a> fn(&NodeSetup<'a>) -> Vec<BadValue<'a>>),
    /// Runs on a bootstrap config, for what no payload would show.
    Config(fn(&Forecast) -> Vec<Finding>),
    /// Runs on a machine or a Secret whose payload is not at hand.
    Secret(fn(&Facts) -> Vec<Finding>),
    /// Runs on a machine, with what has gone wrong for it.
    Machine(fn(&Facts, &History) -> Vec<Finding>),
    /// Runs on a rollout, with as much around it as was read.
    Rollout(fn(&RolloutFacts) -> Vec<Finding>),
}

/// One document, as one guest reads it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub document: &'a Document,
    /// `None` if the document has no commands that run, or they are past our limits.
    pub boot: Option<&'a Boot<'a>>,
    /// The commands were not followed to their end.
    pub is_boot_past_limit: bool,
    pub guest: Guest,
    /// The whole payload.
    pub input: Input<'a>,
    /// The document is the payload as it is stored, and not its rendering or a part.
    pub is_whole_payload: bool,
    pub is_in_part: bool,
    /// No node comes about unless the document runs. That is false only for some parts.
    pub is_needed: bool,
    /// We wrote the payload ourselves, from a config.
    pub is_predicted: bool,
}

impl<'a> Subject<'a> {
    /// What goes wrong in the shell.
    pub fn mishaps(&self) -> &'a [Mishap] {
        self.boot.map_or(&[], |boot| &boot.mishaps)
    }
}

pub struct Kubeadm<'a> {
    pub config: &'a KubeadmConfig<'a>,
    pub boot: &'a Boot<'a>,
    /// The machine's.
    pub version: Option<KubernetesVersion>,
}

pub struct NodeSetup<'a> {
    pub settings: &'a Settings<'a>,
    pub boot: &'a Boot<'a>,
    /// The machine's.
    pub version: Option<KubernetesVersion>,
}

impl NodeSetup<'_> {
    /// kubeadm's config chooses the control plane's images.
    /// It says nothing certain of the kubelet in the VM's image.
    pub fn version_of(&self, program: &str) -> Option<KubernetesVersion> {
        if self.version.is_some() || program == KUBELET {
            return self.version;
        }
        let cluster = self.boot.config.as_ref()?.cluster()?;
        cluster.get("kubernetesVersion")?.text()?.parse().ok()
    }
}

/// A finding about one value in one of the payload's files.
///
/// The judge gives it the value's line and field.
/// It makes it a warning if an earlier command may rewrite the value.
pub struct BadValue<'a> {
    /// `None` for kubeadm's config, of which `line` is then a line.
    pub spot: Option<Spot<'a>>,
    pub line: usize,
    pub text: String,
    pub finding: Finding,
}

impl<'a> BadValue<'a> {
    /// For a value of kubeadm's config.
    pub fn setting(value: Node, finding: Finding) -> Self {
        let text = value.text().unwrap_or_default().to_owned();
        Self {
            spot: None,
            line: value.line(),
            text,
            finding,
        }
    }

    pub fn of(setting: &Setting<'a>, finding: Finding) -> Self {
        Self::at(setting.spot, &setting.whole_text(), finding)
    }

    pub fn at(spot: Spot<'a>, text: &str, finding: Finding) -> Self {
        Self {
            spot: Some(spot),
            line: spot.line,
            text: text.to_owned(),
            finding,
        }
    }
}
