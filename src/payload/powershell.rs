//! PowerShell, in tags or bare. Its syntax is not checked; only tags can show that it is whole.

use super::document::Completeness;
use super::flaws::{BadEncoding, BadHeader, Cut, Emptiness};
use super::header::{self, Header};
use super::reader::Reader;
use super::unrecognized::note_unrecognized;
use crate::text::{UTF8_BOM, contains, decode_saved};

/// The whole of `CustomData.bin`, run as a script.
/// PowerShell itself reads UTF-16 and byte-order marks.
pub fn read_file(bytes: &[u8], reader: &mut Reader) {
    let text = decode_saved(bytes);
    let script = text.as_bytes();
    let document = &mut reader.document;
    match Header::of(bytes).or(Header::of(script)) {
        Some(Header::Gzip) => document.bad_encodings.push(BadEncoding::GzipOnWindows),
        Some(Header::PowerShellTag) => read_tagged(script, reader),
        Some(Header::Json) if header::is_ignition(script) => {
            document.bad_header = Some(BadHeader::IgnitionForPowerShell);
        }
        _ if header::has_only_comments(script) => document.emptiness = Some(Emptiness::Script),
        Some(Header::CloudConfig | Header::Jinja | Header::Mime) => {
            document.bad_header = Some(BadHeader::CloudbaseForPowerShell);
        }
        Some(_) => {}
        None => {
            note_unrecognized(script, reader);
            // Bare PowerShell needs no header.
            reader
                .document
                .bad_header
                .take_if(|header| *header == BadHeader::None);
        }
    }
}

pub fn read_tagged(bytes: &[u8], reader: &mut Reader) {
    let text = bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes).trim_ascii();
    // A tag in the middle may be a string in a bare script.
    let opens = |name: &&str| text.starts_with(format!("<{name}>").as_bytes());
    let Some(name) = ["powershell", "script"].into_iter().find(opens) else {
        return;
    };
    let closer = format!("</{name}>");
    let Some(close) = memchr::memmem::rfind(text, closer.as_bytes()) else {
        return reader.document.cuts.push(Cut::Tag {
            name,
            bytes: bytes.len(),
        });
    };
    let body = &text[name.len() + "<>".len()..close];
    let tail = text[close + closer.len()..].trim_ascii();

    let leaves_open =
        |name: &str| contains(tail, &format!("<{name}>")) && !contains(tail, &format!("</{name}>"));
    let ends_in_tag = tail.starts_with(b"<") && !tail.contains(&b'>');
    let has_other_script = contains(tail, "<powershell>") || contains(tail, "<script>");
    if ends_in_tag
        || ["persist", "powershell", "script"]
            .into_iter()
            .any(leaves_open)
    {
        reader
            .document
            .cuts
            .push(Cut::AfterTag { bytes: bytes.len() });
    } else if body.trim_ascii().is_empty() && !has_other_script {
        reader.document.emptiness = Some(Emptiness::Tag(name));
    } else {
        reader.prove(Completeness::Proved);
    }
}
