//! The parts of a MIME message or an archive. Each guest decides what to do with a part.

use mailparse::ParsedMail;
use mailparse::body::Body;

use super::boot::runs_kubeadm;
use super::document::{Completeness, Document, Part};
use super::flaws::{Cut, Emptiness, Limit, Skip};
use super::header;
use super::reader::Reader;
use crate::syntax::mime::{self, Ending};

type ReadPart = fn(content_type: &str, body: &[u8], &mut Reader);

pub fn read(bytes: &[u8], reader: &mut Reader, read_part: ReadPart) {
    if !mime::is_within_bounds(bytes) {
        return reader.stop_at(Limit::Size("MIME"));
    }
    if !reader.spend(2 * bytes.len(), "MIME") {
        return;
    }
    let Some(message) = mime::parse(bytes) else {
        return reader.stop_at(Limit::Unreadable("MIME headers"));
    };
    if mime::is_multipart(&message) {
        let cuts = &mut reader.document.cuts;
        match mime::ending_of(&message) {
            Ending::Closed => reader.prove(Completeness::Proved),
            Ending::OpenBoundary => cuts.push(Cut::OpenMimeBoundary { bytes: bytes.len() }),
            Ending::InsidePart => return cuts.push(Cut::Mime { bytes: bytes.len() }),
        }
    }
    let mut parts = Parts::default();
    for (part, number) in message
        .parts()
        .filter(|part| !mime::is_multipart(part))
        .zip(1..)
    {
        let body = part.get_body_raw().ok();
        let read = |reader: &mut Reader| read_body(part, body.as_deref(), reader, read_part);
        let content = body.as_deref().unwrap_or_default();
        if !parts.read(
            format!("part {number}"),
            &part.ctype.mimetype,
            content,
            reader,
            read,
        ) {
            break;
        }
    }
    parts.finish(reader);
    let document = &mut reader.document;
    if document.limit.is_none() && document.parts.iter().all(|part| part.document.is_empty()) {
        document.emptiness = Some(Emptiness::Mime);
    }
}

fn read_body(part: &ParsedMail, body: Option<&[u8]>, reader: &mut Reader, read_part: ReadPart) {
    let Some(body) = body else {
        return reader.stop_at(Limit::Unreadable("transfer encoding"));
    };
    if body.trim_ascii().is_empty() {
        reader.document.emptiness = header::blank(body);
        return;
    }
    let content_type = &part.ctype.mimetype;
    read_part(content_type, body, reader);
    if reader.is_linux() && content_type.starts_with("text/") && !reader.document.is_skipped() {
        note_garbling(part, &mut reader.document);
    }
}

/// Python turns the Latin-1 letters of an unencoded part into single bytes,
/// and other characters into escapes.
fn note_garbling(part: &ParsedMail, document: &mut Document) {
    let (Body::SevenBit(body) | Body::EightBit(body)) = part.get_body_encoded() else {
        return;
    };
    let Some(text) = std::str::from_utf8(body.get_raw())
        .ok()
        .filter(|text| !text.is_ascii())
    else {
        return;
    };
    let as_python: Vec<u8> = text
        .chars()
        .map(|c| u8::try_from(c).unwrap_or(b'\\'))
        .collect();
    if std::str::from_utf8(&as_python).is_err() {
        document.skip = Some(Skip::Accent);
    } else {
        let is_comment = |line: &str| line.trim_start().starts_with('#');
        document.has_escaped_characters = text
            .lines()
            .any(|line| !line.is_ascii() && !is_comment(line));
    }
}

/// The parts so far. What one part is for depends on the others.
#[derive(Default)]
pub struct Parts(Vec<ReadSoFar>);

struct ReadSoFar {
    name: String,
    document: Document,
    runs: bool,
    runs_kubeadm: bool,
    /// It runs, and names kubeadm or brings code that we cannot see.
    may_make_node: bool,
}

impl Parts {
    /// Reads one. False if it is past our limits.
    pub fn read(
        &mut self,
        name: String,
        content_type: &str,
        body: &[u8],
        reader: &mut Reader,
        read: impl FnOnce(&mut Reader),
    ) -> bool {
        if self.0.len() == mime::MAX_PARTS {
            reader.stop_at(Limit::Size("list of parts"));
            return false;
        }
        let Some(document) = reader.part(read) else {
            return false;
        };
        let text = String::from_utf8_lossy(body);
        let is_opaque = ["include", "handler", "zip", "compress"]
            .iter()
            .any(|word| content_type.contains(word))
            || text.starts_with("#include")
            || text.starts_with("#part-handler");
        let mentions_kubeadm = text.contains("kubeadm");
        let runs = !document.is_skipped() && !document.is_empty();
        self.0.push(ReadSoFar {
            name,
            document,
            runs,
            runs_kubeadm: mentions_kubeadm && runs_kubeadm(&lists_as_commands(&text)),
            may_make_node: runs && (mentions_kubeadm || is_opaque),
        });
        true
    }

    pub fn finish(self, reader: &mut Reader) {
        // A part that was not read may do anything.
        let has_unread_parts = reader.document.limit.is_some();
        let any_runs = has_unread_parts || self.0.iter().any(|part| part.runs);
        let may_make_node = self.0.iter().filter(|part| part.may_make_node).count();
        for part in self.0 {
            let others = may_make_node - usize::from(part.may_make_node);
            reader.document.parts.push(Part {
                name: part.name,
                document: part.document,
                is_needed: part.runs_kubeadm || !any_runs,
                has_backup: has_unread_parts || others > 0,
            });
        }
    }
}

/// A part may be a cloud-config that does not load, so its lists are undone as text.
fn lists_as_commands(text: &str) -> String {
    text.replace("- ", ";")
        .replace(['[', '"'], ";")
        .replace(',', "")
}
