//! What the controller wrote, against what is left of it after jinja and YAML.

use std::collections::HashSet;

use super::kubeadm::outline::{self, Kind, Outline};
use super::reading::{Reading, shown_path};
use super::yaml::Node;
use crate::finding::{Code, Field, Finding, Severity};

/// The config is not needed when a command writes one.
pub fn compare(root: Node, is_config_needed: bool, reading: &mut Reading) {
    if !reading.is_outermost() {
        return;
    }
    let items = |key| root.get(key).into_iter().flat_map(Node::items);
    let paths: HashSet<_> = items("write_files").filter_map(|file| file.get("path")?.text()).collect();
    // Anything else may be another text by now.
    let is_lost = |path: &str| !paths.contains(path) && shown_path(path) == path && !path.contains(' ');
    let has_command = items("runcmd").filter_map(Node::text).any(|it| it.contains("bootstrap-success.complete"));
    let may_have_loss = !has_command || outline::paths(reading.bytes).any(is_lost);
    let Some(outline) = may_have_loss.then(|| Outline::of(reading.bytes)).flatten() else { return };
    let (mut culprit_line, mut has_warned) = (None, false);
    for entry in &outline.entries {
        let (finding, what) = match entry.kind {
            Kind::KubeadmFile(path) if is_lost(path) => {
                let finding = Finding::error(Code::ContentSwallowed, "kubeadm-config", lost("kubeadm's config"));
                (if is_config_needed { finding } else { finding.with_severity(Severity::Warning) }, path)
            }
            Kind::KubeadmCommand if !has_command => {
                (Finding::error(Code::ContentSwallowed, "kubeadm-command", lost("the kubeadm command")), "runcmd")
            }
            Kind::File(path) if is_lost(path) => {
                if std::mem::replace(&mut has_warned, true) {
                    continue;
                }
                (Finding::warning(Code::ContentSwallowed, "file", lost(&format!("the file {path}"))), path)
            }
            Kind::KubeadmFile(_) => {
                culprit_line = Some(entry.line + 1);
                continue;
            }
            _ => {
                culprit_line = entry.is_declared().then_some(entry.line).or(culprit_line);
                continue;
            }
        };
        let mut finding = finding.at(Field::Named(what.to_owned()));
        finding.config_field = culprit_line.and_then(|line| outline.field_at(line));
        reading.add(finding);
    }
}

fn lost(what: &str) -> String {
    format!("loses {what} when the guest renders and loads it, because the entry before swallows it")
}
