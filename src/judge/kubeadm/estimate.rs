//! How large the payload of a KubeadmConfig is going to be.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::layout::{Part, Section};
use super::{ConfigSpec, FieldFinding};
use crate::finding::{Code, Finding};
use crate::judge::reading::shown_path;
use crate::judge::{AZURE_LIMIT, size};
use crate::text::grouped;

/// About what the controller adds: kubeadm's configuration and azure.json, and for a control plane its keys.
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

pub fn size_finding(spec: &ConfigSpec, sections: &[Section], is_control_plane: bool) -> Option<FieldFinding> {
    let size_of = |section: &Section| match section.part {
        _ if !spec.is_ignition() => section.text.len(),
        Part::File(index) if section.field.ends_with(".content") => {
            let (file, content) = (&spec.files[index], spec.files[index].content.text());
            if file.is_encoded() {
                content.split_ascii_whitespace().map(str::len).sum::<usize>() * 3 / 4
            } else {
                utf8_percent_encode(content, URL_TEXT).map(str::len).sum()
            }
        }
        _ => 0,
    };
    let declared: usize = sections.iter().map(size_of).sum();
    let estimate = declared + if is_control_plane { CONTROL_PLANE_OVERHEAD } else { WORKER_OVERHEAD };
    if estimate < size::NEAR_LIMIT {
        return None;
    }
    let name = |section: &'_ Section| match section.part {
        Part::File(index) => shown_path(spec.files[index].path.text()).to_owned(),
        _ => section.field.clone(),
    };
    let declared_sections = sections.iter().filter(|section| !section.field.is_empty());
    let named: Vec<_> = declared_sections.clone().map(|section| (name(section), size_of(section))).collect();
    let parts =
        size::largest(named.iter().map(|(name, size)| (name.as_str(), *size)).filter(|part| part.1 > 200).collect());
    let finding = if declared > AZURE_LIMIT {
        Finding::error(
            Code::TooLarge,
            "size",
            format!("has at least {} bytes, over Azure's 65,535{parts}", grouped(declared)),
        )
    } else {
        Finding::warning(
            Code::NearLimit,
            "size",
            format!("has about {} bytes, where Azure takes 65,535{parts}", grouped(estimate)),
        )
    };
    let field = declared_sections.max_by_key(|section| size_of(section)).map(|section| section.field.clone());
    Some(FieldFinding { field: field.unwrap_or_default(), content_line: None, finding })
}
