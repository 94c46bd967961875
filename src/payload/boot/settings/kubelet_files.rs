//! The payload's files that become the kubelet's configuration.

use super::arguments::{Argument, KUBELET, MAX_FILE, Spot, Via};
use crate::payload::boot::kubeadm_config::{KubeadmConfig, items};
use crate::payload::setup::{File, Setup};
use crate::syntax::yaml::{self, Dialect, LoadError, Node, Stream};

const MAX_FILES: usize = 16;
const MAX_NODES: usize = 1_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// A strategic or merge patch, which kubeadm applies to the cluster's configuration.
    Patch,
    JsonPatch,
    /// The file of `--config`, or one in the folder of `--config-dir`.
    Whole,
}

pub struct KubeletFile<'a> {
    pub file: &'a File,
    pub kind: FileKind,
    /// How the kubelet is told of it.
    pub via: Via,
    /// `None` if we do not have its text.
    pub yaml: Option<Result<Stream<'a>, LoadError>>,
}

impl<'a> KubeletFile<'a> {
    fn load(file: &'a File, kind: FileKind, via: Via) -> Self {
        let body = file.body.as_deref().filter(|body| body.len() <= MAX_FILE);
        Self {
            file,
            kind,
            via,
            yaml: body.map(|body| yaml::load(body, Dialect::Go, MAX_NODES)),
        }
    }

    pub fn spot(&self, line: usize) -> Spot<'a> {
        Spot {
            file: self.file,
            line,
            via: self.via,
            flag_of: None,
        }
    }

    pub fn is_read(&self) -> bool {
        matches!(self.yaml, Some(Ok(_)))
    }

    /// The kubelet reads only a file's first document. kubeadm takes each as a patch.
    pub fn documents(&self) -> impl Iterator<Item = Node<'_>> {
        let count = if self.kind == FileKind::Whole {
            1
        } else {
            MAX_FILES
        };
        self.yaml
            .iter()
            .flatten()
            .flat_map(Stream::documents)
            .take(count)
    }

    /// Each top-level field that it touches, in order.
    /// The value is `None` if that is not the field's whole value.
    pub fn fields(&self) -> Vec<(&str, Option<Node<'_>>)> {
        let mut fields = Vec::new();
        for document in self.documents() {
            if self.kind == FileKind::JsonPatch {
                fields.extend(items(Some(document)).filter_map(field_of_operation));
            } else {
                fields.extend(
                    document
                        .pairs()
                        .filter_map(|(key, value)| Some((key.text()?, Some(value)))),
                );
            }
        }
        fields
    }
}

fn field_of_operation(operation: Node<'_>) -> Option<(&str, Option<Node<'_>>)> {
    let path = operation.get("path")?.text()?.strip_prefix('/')?;
    let sets_it = matches!(operation.get("op")?.text()?, "add" | "replace");
    Some(match path.split_once('/') {
        Some((field, _)) => (field, None),
        None => (path, operation.get("value").filter(|_| sets_it)),
    })
}

/// In the order in which they are applied, so that a later one wins.
pub(super) fn all<'a>(
    setup: &'a Setup,
    config: Option<&KubeadmConfig<'a>>,
    arguments: &[Argument<'a>],
) -> Vec<KubeletFile<'a>> {
    let flag = |name: &str| {
        arguments
            .iter()
            .rfind(|it| it.program == KUBELET && it.name == name)
    };
    let mut all = Vec::new();
    // kubeadm writes its own file last, whatever the payload has put there.
    let own_config = flag("config").filter(|it| it.written != "/var/lib/kubelet/config.yaml");
    if let Some(argument) = own_config {
        let file = setup.file(&argument.written);
        all.extend(
            file.map(|file| KubeletFile::load(file, FileKind::Whole, argument.name_spot.via)),
        );
    } else if let Some(folder) = config.and_then(KubeadmConfig::patches_folder) {
        for file in files_in(setup, folder) {
            let kind = kind_of_patch(file, folder).filter(|_| all.len() < MAX_FILES);
            all.extend(kind.map(|kind| KubeletFile::load(file, kind, Via::Kubeadm)));
        }
    }
    if let Some(argument) = flag("config-dir").filter(|it| it.written.starts_with('/')) {
        let drop_ins = files_in(setup, &argument.written)
            .into_iter()
            .filter(|file| file.path.ends_with(".conf"));
        let load = |file| KubeletFile::load(file, FileKind::Whole, argument.name_spot.via);
        all.extend(drop_ins.take(MAX_FILES).map(load));
    }
    all
}

/// Sorted by path. Of two with one path, the later has replaced the earlier.
fn files_in<'a>(setup: &'a Setup, folder: &str) -> Vec<&'a File> {
    let mut files: Vec<_> = setup
        .files
        .iter()
        .rev()
        .filter(|file| file.is_in(folder))
        .collect();
    files.sort_by_key(|file| &file.path);
    files.dedup_by_key(|file| &file.path);
    files
}

/// A patch's name is `kubeletconfiguration[suffix][+type].yaml` or `.json`. kubeadm skips other
/// files.
fn kind_of_patch(file: &File, folder: &str) -> Option<FileKind> {
    let name = file
        .path
        .strip_prefix(folder.trim_end_matches('/'))?
        .strip_prefix("/kubeletconfiguration")?;
    let stem = name.strip_suffix(".yaml").or(name.strip_suffix(".json"))?;
    let kind = if stem.ends_with("+json") {
        FileKind::JsonPatch
    } else {
        FileKind::Patch
    };
    (!stem.contains('/')).then_some(kind)
}
