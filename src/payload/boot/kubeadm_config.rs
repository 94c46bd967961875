//! The config file that kubeadm is given.

use super::invocation::Invocation;
use crate::payload::kubeadm::outline::field_in_config;
use crate::payload::setup::{File, Setup};
use crate::syntax::yaml::{self, Dialect, LoadError, Node, Stream};

const MAX_NODES: usize = 5_000;
const MAX_ITEMS: usize = 200;
/// The work of loading one byte, in bytes of plain text.
const COST_OF_BYTE: usize = 4;
/// Each program's section of the ClusterConfiguration, and its name.
const CONTROL_PLANE: [(&str, &str); 3] = [
    ("apiServer", "kube-apiserver"),
    ("controllerManager", "kube-controller-manager"),
    ("scheduler", "kube-scheduler"),
];

pub struct KubeadmConfig<'a> {
    pub file: &'a File,
    pub yaml: Result<Stream<'a>, LoadError>,
    is_init: bool,
    is_from_controller: bool,
}

/// One of a program's extra arguments.
pub(super) struct Flag<'a> {
    pub program: &'static str,
    pub name: Node<'a>,
    pub value: Option<Node<'a>>,
}

/// The value under these keys, one within the other.
pub fn at<'a>(node: Option<Node<'a>>, path: &[&str]) -> Option<Node<'a>> {
    path.iter().try_fold(node?, |node, key| node.get(key))
}

/// Those of a list, up to a bound.
pub fn items<'a>(list: Option<Node<'a>>) -> impl Iterator<Item = Node<'a>> {
    list.into_iter().flat_map(Node::items).take(MAX_ITEMS)
}

impl<'a> KubeadmConfig<'a> {
    pub(super) fn load(setup: &'a Setup, kubeadm: &Invocation, budget: &mut usize) -> Option<Self> {
        let file = setup.file(kubeadm.config?)?;
        let text = file.body.as_deref()?;
        *budget = budget.saturating_sub(COST_OF_BYTE * text.len());
        (*budget > 0).then(|| Self {
            file,
            yaml: yaml::load(text, Dialect::Go, MAX_NODES),
            is_init: kubeadm.is_init,
            is_from_controller: kubeadm.is_from_controller,
        })
    }

    /// The field of the bootstrap config that gave a line of this file,
    /// if the controller wrote the file.
    pub fn field_at(&self, line: usize) -> Option<String> {
        field_in_config(
            self.file
                .body
                .as_deref()
                .filter(|_| self.is_from_controller)?,
            line,
        )
    }

    pub fn documents(&self) -> impl Iterator<Item = Node<'_>> {
        self.yaml.iter().flat_map(Stream::documents)
    }

    fn document(&self, kind: &str) -> Option<Node<'_>> {
        let mut documents = self.documents();
        documents.find(|document| document.get("kind").and_then(Node::text) == Some(kind))
    }

    /// The InitConfiguration or the JoinConfiguration, whichever kubeadm reads.
    pub fn node(&self) -> Option<Node<'_>> {
        self.document(if self.is_init {
            "InitConfiguration"
        } else {
            "JoinConfiguration"
        })
    }

    /// The ClusterConfiguration. A node that joins takes it from the cluster instead.
    pub fn cluster(&self) -> Option<Node<'_>> {
        if self.is_init {
            self.document("ClusterConfiguration")
        } else {
            None
        }
    }

    pub fn is_control_plane(&self) -> bool {
        self.is_init || at(self.node(), &["controlPlane"]).is_some_and(Node::is_map)
    }

    pub fn patches_folder(&self) -> Option<&str> {
        at(self.node(), &["patches", "directory"])?
            .text()
            .filter(|folder| folder.starts_with('/'))
    }

    fn kubelet_flags(&self) -> Vec<Flag<'_>> {
        flags(
            "kubelet",
            at(self.node(), &["nodeRegistration", "kubeletExtraArgs"]),
        )
    }

    /// Those of the kubelet and of the control plane's programs.
    pub(super) fn flags(&self) -> Vec<Flag<'_>> {
        let mut all = self.kubelet_flags();
        let cluster = self.cluster();
        for (section, program) in CONTROL_PLANE {
            all.extend(flags(program, at(cluster, &[section, "extraArgs"])));
        }
        all
    }
}

/// kubeadm's v1beta3 has them in a map, and v1beta4 in a list.
fn flags<'a>(program: &'static str, arguments: Option<Node<'a>>) -> Vec<Flag<'a>> {
    let mut flags = Vec::new();
    for (name, value) in arguments.into_iter().flat_map(Node::pairs) {
        flags.push(Flag {
            program,
            name,
            value: Some(value),
        });
    }
    for item in items(arguments) {
        flags.extend(item.get("name").map(|name| Flag {
            program,
            name,
            value: item.get("value"),
        }));
    }
    flags
}
