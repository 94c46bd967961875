//! Files as a source: the manifests, payloads and evidence that the user names.

pub mod evidence;
pub mod manifest;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use jiff::Timestamp;

use manifest::Content;
pub use manifest::Entry;

use crate::cluster::{Object, objects};
use crate::judge::{self, Header, Payload};
use crate::model::{Data, Fleet, Origin};

const MAX_FILE: u64 = 64 << 20;
const TOO_LARGE: &str = "it is larger than 64 MiB, the limit for one file; split it";
const MANIFEST_EXTENSIONS: [&str; 5] = ["yaml", "yml", "json", "jsonl", "ndjson"];

pub struct SavedFile {
    pub name: String,
    /// When it was saved, which is "now" for the objects in it.
    pub saved: Timestamp,
    pub content: Loaded,
}

pub enum Loaded {
    Objects(Vec<Entry>),
    Payload(Payload),
    /// Why it could not be read.
    Unreadable(String),
}

/// A whole file, or standard input for `-`.
pub fn read_limited(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(MAX_FILE + 1).read_to_end(&mut bytes);
    let length = match path == Path::new("-") {
        true => read(&mut io::stdin()),
        false => File::open(path).and_then(|mut file| match file.metadata()?.len() {
            length if length > MAX_FILE => Ok(usize::MAX),
            _ => read(&mut file),
        }),
    };
    match length.map_err(|error| error.to_string())? as u64 {
        0..=MAX_FILE => Ok(bytes),
        _ => Err(TOO_LARGE.to_owned()),
    }
}

/// Adds a saved object, which unlike a live one may have had its Secret's values removed.
pub fn add_to(fleet: &mut Fleet, object: &Object, origin: Origin) {
    let Some(mut secret) = objects::secret(object) else { return objects::add_to(fleet, object, origin) };
    for data in [&mut secret.value, &mut secret.user_data] {
        if let Some(length) = data.payload().and_then(redacted_length) {
            *data = Data::Redacted(length);
        }
    }
    fleet.add_secret(origin, secret);
}

/// must-gather writes `N bytes long` in place of a value.
fn redacted_length(payload: &Payload) -> Option<usize> {
    std::str::from_utf8(payload.expose().strip_suffix(b" bytes long")?).ok()?.parse().ok()
}

pub fn display_name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".to_owned() } else { path.display().to_string() }
}

/// Hands over one file at a time, so that a large folder is never in memory whole.
pub fn load(paths: &[impl AsRef<Path>], mut take: impl FnMut(SavedFile)) {
    for path in paths.iter().map(AsRef::as_ref) {
        if !path.is_dir() {
            take(source(path, read_limited(path).map_or_else(Loaded::Unreadable, parse)));
            continue;
        }
        let is_hidden =
            |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry))
        {
            match entry {
                Ok(entry) if entry.path().is_file() => load_from_folder(entry.path()).into_iter().for_each(&mut take),
                Ok(_) => {}
                Err(error) => take(source(error.path().unwrap_or(path), Loaded::Unreadable(error.to_string()))),
            }
        }
    }
}

/// Folders hold logs, scripts and notes too. Only manifests and plain payloads are taken from them.
fn load_from_folder(path: &Path) -> Option<SavedFile> {
    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default().to_ascii_lowercase();
    let is_payload = |bytes: &[u8]| {
        judge::has_known_header(bytes)
            && !matches!(Header::of(bytes), Some(Header::Shebang | Header::Gzip | Header::Include))
    };
    let is_named_as_payload = matches!(extension.as_str(), "ign" | "bin");
    if !MANIFEST_EXTENSIONS.contains(&extension.as_str()) && !is_named_as_payload {
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).ok()?;
        if !is_payload(&start) || Header::of(&start) == Some(Header::Json) {
            return None;
        }
    }
    match read_limited(path).map_or_else(Loaded::Unreadable, parse) {
        Loaded::Payload(empty) if is_named_as_payload && empty.expose().is_empty() => {
            Some(source(path, Loaded::Payload(empty)))
        }
        Loaded::Payload(payload) if !is_payload(payload.expose()) => None,
        content => Some(source(path, content)),
    }
}

fn parse(bytes: Vec<u8>) -> Loaded {
    match manifest::read(&bytes) {
        Ok(Content::Objects(entries)) => Loaded::Objects(entries),
        Ok(Content::RawPayload) => Loaded::Payload(Payload::new(bytes)),
        Err(cause) => Loaded::Unreadable(cause),
    }
}

fn source(path: &Path, content: Loaded) -> SavedFile {
    let modified = path.metadata().and_then(|metadata| metadata.modified()).unwrap_or_else(|_| SystemTime::now());
    SavedFile { name: display_name(path), saved: modified.try_into().unwrap_or_else(|_| Timestamp::now()), content }
}
