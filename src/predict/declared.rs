//! What a config's payload must hold, in the form in which it is compared.

use super::layout::{Compare, layout};
use crate::model::config_spec::ConfigSpec;
use crate::payload::declared::{Expected, Item, digest};
use crate::payload::kubeadm::{IGNITION_CONFIG, IGNITION_SCRIPT};
use crate::payload::{Declared, Provider};
use crate::syntax::go_quoting::command_line;

/// `None` where the provider's payload cannot be predicted from its config.
pub fn declared_by(provider: &Provider, spec: &ConfigSpec) -> Option<Declared> {
    if provider.is_kubeadm() {
        let ignition = if spec.is_ignition() {
            in_ignition(spec)
        } else {
            Vec::new()
        };
        return Some(Declared::new(
            in_cloud_config(spec),
            ignition,
            spec.pre_kubeadm_commands.len(),
        ));
    }
    let marker = provider
        .end_marker
        .as_ref()
        .filter(|_| provider.declares_final_commands)?;
    let mut expected = vec![(Item::FinalCommand, Expected::Mention(marker.text))];
    for (index, command) in spec.final_commands.iter().enumerate() {
        expected.push((
            Item::Command(index),
            Expected::text(&command_line(command.text())),
        ));
    }
    Some(Declared::new(expected, Vec::new(), 0))
}

fn in_cloud_config(spec: &ConfigSpec) -> Vec<(Item, Expected)> {
    let mut items = Vec::new();
    for section in layout(spec) {
        let expected = match section.compare {
            Compare::Whole => Expected::text(&section.text),
            Compare::LineStart(start) => Expected::LineStart(start),
            Compare::KubeadmCommand => Expected::KubeadmCommand,
            Compare::Not => continue,
        };
        items.push((section.item, expected));
    }
    items
}

/// The digests of the paths, the users' names, and the lines of the script that runs kubeadm.
fn in_ignition(spec: &ConfigSpec) -> Vec<(Item, u64)> {
    let mut texts = Vec::new();
    texts.extend(
        spec.files
            .iter()
            .enumerate()
            .map(|(index, file)| (Item::File(index), file.path.text())),
    );
    texts.extend(
        spec.users
            .iter()
            .enumerate()
            .map(|(index, user)| (Item::User(index), user.name.text())),
    );
    let commands = spec
        .pre_kubeadm_commands
        .iter()
        .chain(spec.post_kubeadm_commands.iter());
    for (index, command) in commands.enumerate() {
        texts.extend(
            command
                .text()
                .split(['\n', '\r'])
                .map(|line| (Item::Command(index), line)),
        );
    }
    texts.push((Item::FinalCommand, IGNITION_SCRIPT));
    texts.push((Item::KubeadmFile, IGNITION_CONFIG));

    let trimmed = texts.into_iter().map(|(item, text)| (item, text.trim()));
    trimmed
        .filter(|(item, text)| survives_yaml(*item, text))
        .map(|(item, text)| (item, digest(text)))
        .collect()
}

/// The controller passes these texts through YAML, which may rewrite anything but plain ASCII.
fn survives_yaml(item: Item, text: &str) -> bool {
    let is_plain = match item {
        Item::Command(_) => text.is_ascii(),
        _ => text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)),
    };
    is_plain && !text.is_empty()
}
