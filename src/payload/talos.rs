//! Talos machine configs: YAML with no header and no end marker.

use super::cloud_config;
use super::flaws::Cut;
use super::reader::Reader;
use crate::syntax::yaml::{Dialect, Node};

pub fn is_talos(bytes: &[u8]) -> bool {
    let has_line = |wanted: &[u8]| {
        bytes
            .split(|&byte| byte == b'\n')
            .any(|line| line.trim_ascii_end() == wanted)
    };
    has_line(b"version: v1alpha1") && (has_line(b"machine:") || has_line(b"cluster:"))
}

pub fn read(bytes: &[u8], reader: &mut Reader) {
    let Some(yaml) = cloud_config::load(bytes, Dialect::Go, reader) else {
        return;
    };
    let has = |section| {
        yaml.documents()
            .any(|document| document.get(section).is_some_and(Node::is_map))
    };
    if let Some(section) = ["machine", "cluster"]
        .into_iter()
        .find(|section| !has(section))
    {
        reader.document.cuts.push(Cut::TalosSection(section));
    }
}
