//! ovf-env.xml, in which Azure hands a guest its customData.

use crate::model::evidence::{Evidence, Received};
use crate::payload::{Guest, Payload};
use crate::text::decode_base64;

const MAX_TAGS: usize = 1_000;

pub fn read(xml: &str) -> Evidence {
    let mut evidence = Evidence::of_node(None);
    // The parser recurses into elements, and a real file has a few dozen.
    let document = (xml.matches('<').count() <= MAX_TAGS)
        .then(|| roxmltree::Document::parse(xml.trim_start()).ok())
        .flatten();
    let Some(document) = document else {
        evidence.notes.push(
            "The ovf-env.xml is not well-formed, perhaps cut in copying, so it proves nothing.",
        );
        return evidence;
    };
    let element = |name: &str| {
        document
            .descendants()
            .find(|node| node.tag_name().name() == name)
    };
    let is_windows = element("WindowsProvisioningConfigurationSet").is_some();
    evidence.guest = Some(if is_windows {
        Guest::Windows
    } else {
        Guest::Linux
    });
    let encoded: String = element("CustomData")
        .and_then(|node| node.text())
        .unwrap_or_default()
        .split_whitespace()
        .collect();
    let decoded = if encoded == "REDACTED" {
        None
    } else {
        decode_base64(encoded.as_bytes())
    };
    match decoded {
        Some(bytes) if bytes.is_empty() && is_windows => {
            evidence.notes.push("A Windows guest gets its data in CustomData.bin, so this ovf-env.xml proves nothing.");
        }
        Some(bytes) => evidence.received = Some(Received::Copy(Payload::new(bytes))),
        None => evidence.notes.push(
            "The CustomData in ovf-env.xml is redacted or is not base64, so it proves nothing.",
        ),
    }
    evidence
}
