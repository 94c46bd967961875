//! The parts of a payload that take the most room.
//! No parser is used, since a large payload may be broken too.

use super::paths::shown_path;
use crate::text::lines_with_ends;

const SECTIONS: [&str; 6] = [
    "runcmd", "bootcmd", "users", "packages", "ca_certs", "mounts",
];

/// The name and the size of each file and section.
pub fn parts(bytes: &[u8]) -> Vec<(&str, usize)> {
    match std::str::from_utf8(bytes) {
        Ok(text) if text.trim_start().starts_with('{') => ignition_files(text),
        Ok(text) => cloud_config_parts(text),
        Err(_) => Vec::new(),
    }
}

fn ignition_files(text: &str) -> Vec<(&str, usize)> {
    #[derive(serde::Deserialize)]
    struct Config<'a> {
        #[serde(borrow)]
        storage: Storage<'a>,
    }
    #[derive(serde::Deserialize)]
    struct Storage<'a> {
        #[serde(borrow)]
        files: Vec<File<'a>>,
    }
    #[derive(serde::Deserialize)]
    struct File<'a> {
        path: &'a str,
        #[serde(borrow)]
        contents: Option<&'a serde_json::value::RawValue>,
    }
    let files = serde_json::from_str::<Config>(text)
        .map(|config| config.storage.files)
        .unwrap_or_default();
    files
        .iter()
        .map(|file| {
            (
                shown_path(file.path),
                file.contents.map_or(0, |body| body.get().len()),
            )
        })
        .collect()
}

fn cloud_config_parts(text: &str) -> Vec<(&str, usize)> {
    let mut parts: Vec<(Option<&str>, usize)> = Vec::new();
    // The indentation of the dashes in write_files, once that list has begun.
    let mut in_files = false;
    let mut dash = None;
    for line in lines_with_ends(text) {
        let indent = line.bytes().take_while(|byte| *byte == b' ').count();
        let body = &line[indent..];
        if indent == 0 && line.starts_with(|c: char| c.is_ascii_alphabetic()) {
            let key = line.split(':').next().unwrap_or_default();
            in_files = key == "write_files";
            dash = None;
            parts.push((SECTIONS.into_iter().find(|section| *section == key), 0));
        } else if line.starts_with('#') && line.len() > 200 {
            parts.push((Some("a comment"), 0));
        } else if in_files && body.starts_with("- ") && *dash.get_or_insert(indent) == indent {
            parts.push((None, 0));
        }
        let Some((name, size)) = parts.last_mut() else {
            continue;
        };
        *size += line.len();
        if name.is_none()
            && dash.is_some_and(|dash| {
                indent <= dash + 4 && (indent <= dash + 2 || *size == line.len())
            })
            && let Some(path) = body.trim_start_matches(['-', ' ']).strip_prefix("path: ")
        {
            *name = Some(shown_path(path.trim().trim_matches(['"', '\''])));
        }
    }
    parts
        .into_iter()
        .filter_map(|(name, size)| Some((name?, size)))
        .collect()
}
