//! How large the payload of a KubeadmConfig is going to be.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::layout::Section;
use crate::model::Role;
use crate::model::config_spec::ConfigSpec;
use crate::payload::declared::Item;
use crate::payload::shown_path;

/// About what the controller adds: kubeadm's configuration and azure.json,
/// and for a control plane its keys.
const WORKER_OVERHEAD: usize = 2_500;
const CONTROL_PLANE_OVERHEAD: usize = 15_000;
/// Characters that Ignition's data URLs may leave unescaped.
const URL_TEXT: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

/// Smaller parts are not worth naming.
const SMALL_PART: usize = 200;

pub struct SizeEstimate {
    /// The bytes that the config itself gives.
    pub at_least: usize,
    /// With what the controller adds.
    pub about: usize,
    /// Such as `files[1].content`.
    pub largest_field: String,
    parts: Vec<(String, usize)>,
}

impl SizeEstimate {
    /// Each large file by its path, or other part by its field, with its size.
    pub fn parts(&self) -> Vec<(&str, usize)> {
        self.parts
            .iter()
            .map(|(name, size)| (name.as_str(), *size))
            .collect()
    }
}

pub fn estimate(spec: &ConfigSpec, sections: &[Section], role: Role) -> SizeEstimate {
    let sized: Vec<_> = sections
        .iter()
        .map(|section| (section, size_of(section, spec)))
        .collect();
    let at_least = sized.iter().map(|(_, size)| size).sum();
    let overhead = if role == Role::Worker {
        WORKER_OVERHEAD
    } else {
        CONTROL_PLANE_OVERHEAD
    };
    let declared = sized
        .iter()
        .filter(|(section, _)| !section.field.is_empty());
    let largest = declared.clone().max_by_key(|(_, size)| size);
    let name = |section: &Section| match section.item {
        Item::File(index) => shown_path(spec.files[index].path.text()).to_owned(),
        _ => section.field.clone(),
    };
    SizeEstimate {
        at_least,
        about: at_least + overhead,
        largest_field: largest
            .map(|(section, _)| section.field.clone())
            .unwrap_or_default(),
        parts: declared
            .filter(|(_, size)| *size > SMALL_PART)
            .map(|(section, size)| (name(section), *size))
            .collect(),
    }
}

/// For Ignition, only the files' contents are counted.
fn size_of(section: &Section, spec: &ConfigSpec) -> usize {
    if !spec.is_ignition() {
        return section.text.len();
    }
    let file = match section.item {
        Item::File(index) if section.is_content() => &spec.files[index],
        _ => return 0,
    };
    let content = file.content.text();
    if file.is_encoded() {
        content
            .split_ascii_whitespace()
            .map(str::len)
            .sum::<usize>()
            * 3
            / 4
    } else {
        utf8_percent_encode(content, URL_TEXT).map(str::len).sum()
    }
}
