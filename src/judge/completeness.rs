//! Is a cloud-config whole? YAML that is cut usually still parses, so only its origin can tell.

use memchr::memmem;

use super::declared::{Difference, LACKS_DECLARED};
use super::kubeadm::{self, Part};
use super::provider::EndMarker;
use super::reading::{Reading, shown_path};
use super::{Completeness, Provider, header};
use crate::finding::{Code, Finding};
use crate::text::{contains, counted, grouped, listed};

/// Says whether the text is certainly cut, in which case its other faults would only mislead.
pub fn is_cut(text: &[u8], reading: &mut Reading) -> bool {
    if !reading.is_outermost() || (header::has_only_comments(text) && contains(text, "#cloud-config")) {
        return false;
    }
    let Some(provider) = reading.provider else {
        return is_cut_without_origin(text, reading);
    };
    let is_rendered =
        if provider.is_kubeadm() { kubeadm::begins_as_rendered(text) } else { contains(text, "#cloud-config") };
    let (Difference { missing, is_reordered, ends_with_whole_item }, completeness) =
        match (reading.declared, &provider.end_marker) {
            (Some(declared), _) if is_rendered => {
                let completeness = if provider.is_kubeadm() { Completeness::Proved } else { Completeness::Partial };
                (declared.compare_with_cloud_config(text), completeness)
            }
            // A payload of another format was not written by this provider's template.
            (_, Some(marker)) if is_cloud_config(text) && !marker.unless.is_some_and(|sign| contains(text, sign)) => {
                let missing = if holds(text, marker) { Vec::new() } else { vec![Part::FinalCommand] };
                (Difference { missing, ..Difference::default() }, Completeness::Partial)
            }
            _ => return false,
        };
    if is_reordered {
        reading.warning(Code::ConfigChanged, "reordered", "holds all that its config declares, but in another order");
    }
    if missing.is_empty() {
        reading.prove(completeness);
        reading.judgement.holds_declared = is_rendered && reading.declared.is_some();
        return false;
    }
    let ends_at_line_end = text.iter().rev().find(|&&byte| byte != b' ') == Some(&b'\n');
    let may_predate_config = (ends_at_line_end || ends_with_whole_item) && !missing.contains(&Part::FinalCommand);
    reading.judgement.may_predate_config = may_predate_config;
    reading.error(Code::Truncated, LACKS_DECLARED, format!("{}; {}", ending(text), missing_clause(&missing, provider)));
    !may_predate_config
}

fn is_cloud_config(text: &[u8]) -> bool {
    kubeadm::begins_as_rendered(text)
        || text.split(|&byte| byte == b'\n').take(2).any(|line| line.trim_ascii() == b"#cloud-config")
}

fn holds(text: &[u8], marker: &EndMarker) -> bool {
    let from = if marker.only_in_runcmd { memmem::find(text, b"\nruncmd:") } else { Some(0) };
    from.is_some_and(|from| contains(&text[from..], marker.text))
}

/// With no config and no owner, a payload can still show by its layout that a controller rendered it.
fn is_cut_without_origin(text: &[u8], reading: &mut Reading) -> bool {
    if !text.starts_with(kubeadm::PREAMBLE.as_bytes()) {
        return false;
    }
    if contains(text, "bootstrap-success.complete") {
        reading.prove(Completeness::Partial);
        return false;
    }
    // Someone may have copied the layout and written their own last command.
    let writes_kubeadm_config = contains(text, &format!("\n{}", kubeadm::CONFIG_FILE));
    let has_commands = contains(text, "\nruncmd:\n") && text.ends_with(b"\n");
    let message = format!("{}; it has a bootstrap controller's layout but not its last command", ending(text));
    match (writes_kubeadm_config, has_commands) {
        (true, false) if !contains(text, "\nruncmd:") => {
            reading.error(Code::Truncated, "layout-cut", message);
            return true;
        }
        (false, true) => {}
        _ => reading.add(Finding::warning(Code::Truncated, "layout-cut", message)),
    }
    false
}

fn ending(text: &[u8]) -> String {
    let mut lines = text.split(|&byte| byte == b'\n').rev();
    let last_entry = lines.find(|line| !matches!(line, [] | [b' ' | b'\t' | b'\r', ..]));
    let file = last_entry.and_then(|line| std::str::from_utf8(line.strip_prefix(b"-   path: ")?).ok());
    let inside = file.map(|path| format!(", inside file {}", shown_path(path.trim_end()))).unwrap_or_default();
    format!("ends at byte {}{inside}", grouped(text.len()))
}

pub fn missing_clause(missing: &[Part], provider: &Provider) -> String {
    let mut things = Vec::new();
    if missing.contains(&Part::FinalCommand) {
        things.push(if provider.is_kubeadm() {
            "the kubeadm command".to_owned()
        } else {
            format!("the command with which {} reports success", provider.name)
        });
    }
    for noun in ["file", "command", "user", "time setting", "disk setting", "mount"] {
        let count = missing.iter().filter(|part| part.noun() == Some(noun)).count();
        things.extend((count > 0).then(|| counted(count, &format!("declared {noun}"))));
    }
    if things.is_empty() {
        return "the kubeadm configuration is missing".to_owned();
    }
    let is_single = missing.iter().filter(|part| **part != Part::KubeadmFile).count() == 1;
    format!("{} {} missing", listed(&things), if is_single { "is" } else { "are" })
}
