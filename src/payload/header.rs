//! The headers by which guests choose a format.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::flaws::Emptiness;
use crate::text::{contains, decode_saved, starts_with_any_case};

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
        HEADERS
            .iter()
            .find(|(text, _)| starts_with_any_case(start, text))
            .map(|(_, header)| *header)
    }
}

/// The engine that a first line such as `##template: jinja` names, in lower case.
pub fn template_engine(bytes: &[u8]) -> Option<String> {
    let line = first_line(bytes).strip_prefix(b"##")?.trim_ascii_start();
    String::from_utf8_lossy(line)
        .to_lowercase()
        .strip_prefix("template:")
        .map(|engine| engine.trim().to_owned())
}

pub fn first_line(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(b'\n', bytes).unwrap_or(bytes.len())]
}

pub fn has_only_comments(bytes: &[u8]) -> bool {
    bytes
        .split(|&byte| byte == b'\n')
        .all(|line| matches!(line.trim_ascii_start(), [] | [b'#', ..]))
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

/// Whether NULs between its letters, as UTF-16 has them,
/// are all that hides a header from the guest.
pub fn hides_header_in_nuls(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(64)];
    let letters: Vec<u8> = start.iter().copied().filter(|byte| *byte != 0).collect();
    letters.len() == start.len() / 2 && Header::of(&letters).is_some()
}

/// Whether the bytes are meant as bootstrap data.
/// Any JSON begins with a brace, so that alone is not enough.
pub fn has_known_header(bytes: &[u8]) -> bool {
    let bytes = &*without_mark(bytes);
    match Header::of(bytes) {
        Some(Header::Json) => is_ignition(bytes),
        Some(_) => true,
        None => template_engine(bytes.trim_ascii_start()).is_some(),
    }
}

/// JSON that names Ignition, or that is cut before it could.
pub fn is_ignition(bytes: &[u8]) -> bool {
    let is_cut = || {
        serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_err_and(|error| error.is_eof())
    };
    bytes.trim_ascii_start().starts_with(b"{") && (contains(bytes, "\"ignition\"") || is_cut())
}

/// Whether the bytes are a header that is cut short.
pub fn is_start_of_header(bytes: &[u8]) -> bool {
    let begins_so = |header: &str| {
        header.len() > bytes.len() && header.as_bytes()[..bytes.len()].eq_ignore_ascii_case(bytes)
    };
    bytes.len() > 2 && HEADERS.iter().any(|(header, _)| begins_so(header))
}

/// `None` if the bytes hold anything but white space and NULs.
pub fn blank(bytes: &[u8]) -> Option<Emptiness> {
    let text = without_mark(bytes);
    let is_blank = text
        .iter()
        .all(|byte| byte.is_ascii_whitespace() || *byte == 0);
    is_blank.then(|| Emptiness::Blank {
        bytes: bytes.len(),
        has_nuls: text.contains(&0),
    })
}
