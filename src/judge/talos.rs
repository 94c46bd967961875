//! Talos machine configs: YAML with no header and no end marker.

use super::cloud_config;
use super::reading::Reading;
use crate::finding::Code;
use crate::judge::yaml::Dialect;

pub fn is_talos(bytes: &[u8]) -> bool {
    let has_line = |wanted: &[u8]| bytes.split(|&byte| byte == b'\n').any(|line| line.trim_ascii_end() == wanted);
    has_line(b"version: v1alpha1") && (has_line(b"machine:") || has_line(b"cluster:"))
}

pub fn read(bytes: &[u8], reading: &mut Reading) {
    cloud_config::load(bytes, Dialect::Go, reading, |documents, reading| {
        let has = |section| documents.iter().any(|document| document.get(section).is_some_and(|node| node.is_map()));
        // Talos is moving these sections into documents of their own, so this is no proof.
        if let Some(section) = ["machine", "cluster"].into_iter().find(|section| !has(section)) {
            reading.warning(
                Code::Truncated,
                "talos-section",
                format!("is a Talos config without its {section} section, and may be cut"),
            );
        }
    });
}
