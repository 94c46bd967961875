//! The headers by which guests choose a format, and the reasons they miss one.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::reading::Reading;
use crate::finding::{Code, Finding};
use crate::text::{UTF8_BOM, decode_base64, decode_saved, starts_with_any_case};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Header {
    Jinja,
    CloudConfig,
    Archive,
    JsonPatch,
    Boothook,
    Include,
    PartHandler,
    Shebang,
    WindowsScript,
    PowerShellTag,
    Mime,
    Gzip,
    Json,
}

/// Longer headers stand before those that they begin with.
const HEADERS: [(&str, Header); 16] = [
    ("## template: jinja", Header::Jinja),
    ("#cloud-config-archive", Header::Archive),
    ("#cloud-config-jsonp", Header::JsonPatch),
    ("#cloud-config", Header::CloudConfig),
    ("#cloud-boothook", Header::Boothook),
    ("#include", Header::Include),
    ("#part-handler", Header::PartHandler),
    ("#!", Header::Shebang),
    ("#ps1", Header::WindowsScript),
    ("rem cmd", Header::WindowsScript),
    ("<powershell>", Header::PowerShellTag),
    ("<script>", Header::PowerShellTag),
    ("content-type: multipart", Header::Mime),
    ("mime-version:", Header::Mime),
    ("{\"ignition\"", Header::Json),
    ("{", Header::Json),
];

impl Header {
    /// The header that the author meant, after any white space and in any case.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(&[0x1F, 0x8B]) {
            return Some(Self::Gzip);
        }
        let start = bytes.trim_ascii_start();
        HEADERS.iter().find(|(text, _)| starts_with_any_case(start, text)).map(|(_, header)| *header)
    }
}

/// The engine that a first line such as `##template: jinja` names, in lower case.
pub fn template_engine(bytes: &[u8]) -> Option<String> {
    let line = first_line(bytes).strip_prefix(b"##")?.trim_ascii_start();
    String::from_utf8_lossy(line).to_lowercase().strip_prefix("template:").map(|engine| engine.trim().to_owned())
}

pub fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())]
}

pub fn has_only_comments(bytes: &[u8]) -> bool {
    bytes.split(|&byte| byte == b'\n').all(|line| matches!(line.trim_ascii_start(), [] | [b'#', ..]))
}

/// The text behind a byte-order mark, or else the bytes as they are.
pub fn without_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some(_) => Cow::Owned(decode_saved(bytes).into_owned().into_bytes()),
        None => Cow::Borrowed(bytes),
    }
}

pub fn has_utf16_mark(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != encoding_rs::UTF_8)
}

/// Whether NULs between its letters, as UTF-16 has them, are all that hides a header from the guest.
pub fn hides_header_in_nuls(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(64)];
    let letters: Vec<u8> = start.iter().copied().filter(|byte| *byte != 0).collect();
    letters.len() == start.len() / 2 && Header::of(&letters).is_some()
}

/// Whether the bytes are meant as bootstrap data. Any JSON begins with a brace, so that alone is not enough.
pub fn has_known_header(bytes: &[u8]) -> bool {
    let bytes = &*without_mark(bytes);
    match Header::of(bytes) {
        Some(Header::Json) => super::ignition::is_ignition(bytes),
        Some(_) => true,
        None => template_engine(bytes.trim_ascii_start()).is_some(),
    }
}

/// Says why the guest finds no format that it runs.
pub fn report_unrecognized(bytes: &[u8], reading: &mut Reading) {
    let missed = |rule, why: &str| Finding::error(Code::HeaderUnrecognized, rule, why);
    let start = bytes.trim_ascii();
    let is_cut_header = |(text, _): &(&str, Header)| {
        start.len() > 2 && text.len() > start.len() && text.as_bytes()[..start.len()].eq_ignore_ascii_case(start)
    };
    let finding = if (has_utf16_mark(bytes) && has_known_header(bytes)) || hides_header_in_nuls(bytes) {
        Finding::error(
            Code::EncodingInvalid,
            "utf16",
            "is UTF-16, as PowerShell's > writes it, and the guest reads only UTF-8",
        )
    } else if bytes.starts_with(UTF8_BOM) && has_known_header(bytes) {
        missed("byte-order-mark", "begins with a byte-order mark, so the guest misses the header behind it")
            .with_remedy("Save the payload as UTF-8 without a byte-order mark.")
    } else if is_base64_of_payload(start) {
        Finding::error(
            Code::EncodingInvalid,
            "base64-twice",
            "is base64-encoded twice, and the guest decodes it only once",
        )
        .with_remedy("Put plain text in stringData, or base64 in data, but not base64 in stringData.")
    } else if start.len() < bytes.trim_ascii_end().len() && has_known_header(start) {
        missed("indented-header", "has white space before its header, so the guest misses it")
    } else if template_engine(bytes).is_some() {
        missed("template-header", "has a template header that is not exactly `## template: jinja`")
    } else if has_known_header(bytes) && !reading.is_outermost() {
        // A message may carry parts for several guests.
        Finding::warning(Code::HeaderUnrecognized, "other-guest", "has a header that this guest skips")
    } else if has_known_header(bytes) {
        missed(
            "other-guest",
            match reading.guest {
                super::Guest::Linux => "has a header that a Linux guest does not read",
                _ => "has a header that a Windows guest does not read",
            },
        )
    } else if HEADERS.iter().any(is_cut_header) {
        Finding::error(Code::Truncated, "header-cut", "ends inside its header")
    } else if header_follows_comments(bytes) {
        missed("late-header", "has other lines before its #cloud-config header, so the guest misses it")
    } else if has_utf16_mark(bytes) {
        Finding::warning(Code::EncodingInvalid, "utf16", "is UTF-16, which neither cloud-init nor cloudbase-init reads")
    } else {
        Finding::warning(Code::HeaderUnrecognized, "no-header", "has no header that cloud-init, cloudbase-init or Ignition knows")
            .with_remedy("Nothing needs to change if the image has its own agent. Otherwise add a header, such as `#cloud-config` or `#ps1`.")
    };
    reading.add(finding);
}

/// Random tokens are often valid base64, so a header of two bytes does not count on its own.
fn is_base64_of_payload(text: &[u8]) -> bool {
    let mut layers = std::iter::successors(decode_base64(text), |inner| decode_base64(inner.trim_ascii()));
    !text.is_empty()
        && layers.by_ref().take(3).any(|inner| match Header::of(&inner) {
            Some(Header::Gzip) => inner.starts_with(&[0x1F, 0x8B, 8]),
            Some(Header::Shebang) => std::str::from_utf8(&inner).is_ok(),
            _ => has_known_header(&inner),
        })
}

fn header_follows_comments(bytes: &[u8]) -> bool {
    let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.take_while(|line| matches!(*line, [] | [b'#', ..] | b"---")).any(|line| line == b"#cloud-config")
}
