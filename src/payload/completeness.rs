//! Is a cloud-config whole? YAML that is cut usually still parses, so only its origin can tell.

use memchr::memmem;

use super::declared::{Difference, Item};
use super::document::Completeness;
use super::flaws::{Cut, Ending, Shortfall};
use super::paths::shown_path;
use super::provider::{EndMarker, Provider};
use super::reader::Reader;
use super::{header, kubeadm};
use crate::text::contains;

/// Says whether the text is certainly cut. Reading on would then only find what the cut has caused.
pub fn is_cut(text: &[u8], reader: &mut Reader) -> bool {
    let is_only_header = header::has_only_comments(text) && contains(text, "#cloud-config");
    if reader.is_in_part() || is_only_header {
        return false;
    }
    match reader.provenance.provider {
        Some(provider) => is_cut_for_provider(text, provider, reader),
        None => is_cut_by_layout(text, reader),
    }
}

fn is_cut_for_provider(text: &[u8], provider: &'static Provider, reader: &mut Reader) -> bool {
    let is_as_rendered = if provider.is_kubeadm() {
        kubeadm::begins_as_rendered(text)
    } else {
        contains(text, "#cloud-config")
    };
    let declared = reader.provenance.declared.filter(|_| is_as_rendered);
    let difference = match declared {
        Some(declared) => Some(declared.compare_with_cloud_config(text)),
        None => compare_with_end_marker(text, provider),
    };
    let Some(Difference {
        missing,
        is_reordered,
        ends_with_whole_item,
    }) = difference
    else {
        return false;
    };
    reader.document.is_reordered = is_reordered;
    if missing.is_empty() {
        let is_all_declared = declared.is_some() && provider.is_kubeadm();
        reader.prove(if is_all_declared {
            Completeness::Proved
        } else {
            Completeness::Partial
        });
        reader.document.holds_declared = declared.is_some();
        return false;
    }
    let ends_at_line_end = text.iter().rev().find(|&&byte| byte != b' ') == Some(&b'\n');
    let mut shortfall = shortfall(&missing, provider);
    shortfall.ending = Some(ending_of(text));
    shortfall.may_predate_config &= ends_at_line_end || ends_with_whole_item;
    let is_certain = !shortfall.may_predate_config;
    reader.document.shortfall = Some(shortfall);
    is_certain
}

/// `None` if this provider's template did not write the text, or need not end it with the marker.
fn compare_with_end_marker(text: &[u8], provider: &Provider) -> Option<Difference> {
    let marker = provider.end_marker.as_ref()?;
    if !is_cloud_config(text) || marker.unless.is_some_and(|sign| contains(text, sign)) {
        return None;
    }
    let missing = if holds(text, marker) {
        Vec::new()
    } else {
        vec![Item::FinalCommand]
    };
    Some(Difference {
        missing,
        ..Difference::default()
    })
}

fn is_cloud_config(text: &[u8]) -> bool {
    kubeadm::begins_as_rendered(text)
        || text
            .split(|&byte| byte == b'\n')
            .take(2)
            .any(|line| line.trim_ascii() == b"#cloud-config")
}

fn holds(text: &[u8], marker: &EndMarker) -> bool {
    let from = if marker.only_in_runcmd {
        memmem::find(text, b"\nruncmd:")
    } else {
        Some(0)
    };
    from.is_some_and(|from| contains(&text[from..], marker.text))
}

/// With no config and no owner, a payload can still show by its layout that a controller rendered
/// it.
fn is_cut_by_layout(text: &[u8], reader: &mut Reader) -> bool {
    if !text.starts_with(kubeadm::PREAMBLE.as_bytes()) {
        return false;
    }
    if contains(text, "bootstrap-success.complete") {
        reader.prove(Completeness::Partial);
        return false;
    }
    let writes_kubeadm_config = contains(text, &format!("\n{}", kubeadm::CONFIG_FILE));
    let has_whole_commands = contains(text, "\nruncmd:\n") && text.ends_with(b"\n");
    // Someone has copied the layout, and written their own files and commands.
    if has_whole_commands && !writes_kubeadm_config {
        return false;
    }
    let is_certain = writes_kubeadm_config && !contains(text, "\nruncmd:");
    reader.document.cuts.push(Cut::Layout {
        ending: ending_of(text),
        is_certain,
    });
    is_certain
}

fn ending_of(text: &[u8]) -> Ending {
    let mut lines = text.split(|&byte| byte == b'\n').rev();
    let last_entry = lines.find(|line| !matches!(line, [] | [b' ' | b'\t' | b'\r', ..]));
    let path =
        last_entry.and_then(|line| std::str::from_utf8(line.strip_prefix(b"-   path: ")?).ok());
    Ending {
        bytes: text.len(),
        file: path.map(|path| shown_path(path.trim_end()).to_owned()),
    }
}

pub fn shortfall(missing: &[Item], provider: &'static Provider) -> Shortfall {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for noun in missing.iter().filter_map(|item| item.noun()) {
        match counts.iter_mut().find(|(known, _)| *known == noun) {
            Some((_, count)) => *count += 1,
            None => counts.push((noun, 1)),
        }
    }
    let lacks_final_command = missing.contains(&Item::FinalCommand);
    Shortfall {
        provider,
        ending: None,
        lacks_final_command,
        missing: counts,
        may_predate_config: !lacks_final_command,
    }
}
