//! PowerShell, in tags or bare. Its syntax is not checked; only tags can show that it is whole.

use super::Completeness;
use super::header::{self, Header};
use super::reading::Reading;
use crate::finding::Code;
use crate::text::{contains, decode_saved, grouped};

/// The whole of `CustomData.bin`, run as a script. PowerShell itself reads UTF-16 and byte-order marks.
pub fn read_file(bytes: &[u8], reading: &mut Reading) {
    let text = decode_saved(bytes);
    let script = text.as_bytes();
    match Header::of(bytes).or(Header::of(script)) {
        Some(Header::Gzip) => {
            reading.error(Code::EncodingInvalid, "gzip-on-windows", "is gzip, which PowerShell cannot run")
        }
        Some(Header::PowerShellTag) => read_tagged(script, reading),
        Some(Header::Json) if super::ignition::is_ignition(script) => {
            reading.error(
                Code::HeaderUnrecognized,
                "ignition-on-windows",
                "is an Ignition config, but this machine runs its user data as PowerShell",
            );
        }
        _ if header::has_only_comments(script) => {
            reading.error(Code::Empty, "script-empty", "is a script with no commands")
        }
        Some(Header::CloudConfig | Header::Jinja | Header::Mime) => {
            reading.warning(
                Code::HeaderUnrecognized,
                "other-guest",
                "is written for cloudbase-init, but this machine runs its user data as PowerShell",
            );
        }
        Some(_) => {}
        // Bare PowerShell is what is expected, so only a certain fault counts.
        None => {
            let findings = reading.findings_of(|reading| header::report_unrecognized(script, reading));
            findings.into_iter().filter(|finding| finding.is_error()).for_each(|finding| reading.add(finding));
        }
    }
}

pub fn read_tagged(bytes: &[u8], reading: &mut Reading) {
    let text = bytes.strip_prefix(crate::text::UTF8_BOM).unwrap_or(bytes).trim_ascii();
    // A tag in the middle may be a string in a bare script.
    let Some(tag) = ["powershell", "script"].into_iter().find(|tag| text.starts_with(format!("<{tag}>").as_bytes()))
    else {
        return;
    };
    let closer = format!("</{tag}>");
    let end = format!("ends at byte {}", grouped(bytes.len()));
    let Some(close) = memchr::memmem::rfind(text, closer.as_bytes()) else {
        return reading.error(Code::Truncated, "tag-cut", format!("{end}, and its <{tag}> tag never closes"));
    };
    let (body, tail) = (&text[tag.len() + 2..close], text[close + closer.len()..].trim_ascii());
    let leaves_open = |tag: &str| contains(tail, &format!("<{tag}>")) && !contains(tail, &format!("</{tag}>"));
    if ["persist", "powershell", "script"].into_iter().any(leaves_open)
        || (tail.starts_with(b"<") && !tail.contains(&b'>'))
    {
        reading.error(Code::Truncated, "tag-cut", format!("{end}, inside a tag that follows the script"));
    } else if body.trim_ascii().is_empty() && !contains(tail, "<powershell>") && !contains(tail, "<script>") {
        reading.error(Code::Empty, "tag-empty", format!("has nothing between its <{tag}> tags"));
    } else {
        reading.prove(Completeness::Proved);
    }
}
