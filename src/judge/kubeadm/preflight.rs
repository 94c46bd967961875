//! Judges a KubeadmConfig before any payload exists, by writing the payload that it would give.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::ConfigSpec;
use super::layout::{Part, Section, layout};
use crate::finding::{Code, Finding};
use crate::judge::reading::shown_path;
use crate::judge::{AZURE_LIMIT, Guest, Input, judge, size};
use crate::text::grouped;

/// The guest stops at the first fault, so each pass leaves out a faulty field to find the next.
const MAX_PASSES: usize = 10;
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

pub struct FieldFinding {
    /// Such as `files[1].content`, or empty for the config as a whole.
    pub field: String,
    /// The line within a file's content, from 1.
    pub content_line: Option<usize>,
    pub finding: Finding,
}

pub fn preflight(spec: &ConfigSpec, guest: Option<Guest>, is_control_plane: bool) -> Vec<FieldFinding> {
    let mut sections = layout(spec);
    let is_ignition = spec.is_ignition();
    let mut found = Vec::from_iter(size_finding(spec, &sections, is_ignition, is_control_plane));
    if is_ignition || found.iter().any(|found| found.finding.is_error()) {
        return found;
    }
    sections.retain(|section| !awaits_substitution(spec, section));
    for _ in 0..MAX_PASSES {
        let text: String = sections.iter().map(|section| section.text.as_str()).collect();
        let mut faulty = Vec::new();
        for mut finding in judge(Input::new(text.as_bytes(), guest)).findings {
            if matches!(finding.code(), Code::NearLimit | Code::TooLarge | Code::Unverified) {
                continue;
            }
            let (mut field, mut content_line) = (String::new(), None);
            if let Some((section, line)) = finding.line.take().and_then(|line| section_at(&sections, line)) {
                field.clone_from(&section.field);
                content_line = field.ends_with(".content").then_some(line.max(1));
                if finding.is_error() && !field.is_empty() {
                    faulty.push(section.part);
                }
            }
            if !found.iter().any(|known| known.field == field && known.finding.code() == finding.code()) {
                found.push(FieldFinding { field, content_line, finding });
            }
        }
        if faulty.is_empty() {
            break;
        }
        sections.retain(|section| section.field.is_empty() || !faulty.contains(&section.part));
    }
    found
}

/// An encoded body such as `${CA_B64}` is a variable that clusterctl has yet to fill in.
fn awaits_substitution(spec: &ConfigSpec, section: &Section) -> bool {
    let Part::File(index) = section.part else { return false };
    let file = &spec.files[index];
    file.is_encoded() && file.content.text().contains("${")
}

/// The section that holds `line`, and the line's distance from that section's first.
fn section_at(sections: &[Section], line: usize) -> Option<(&Section, usize)> {
    let mut first = 1;
    sections.iter().find_map(|section| {
        let start = first;
        first += section.text.matches('\n').count();
        (line < first).then(|| (section, line.saturating_sub(start)))
    })
}

fn size_finding(
    spec: &ConfigSpec,
    sections: &[Section],
    is_ignition: bool,
    is_control_plane: bool,
) -> Option<FieldFinding> {
    let size_of = |section: &Section| match section.part {
        _ if !is_ignition => section.text.len(),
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
