//! Files as a source: the manifests, payloads and evidence that the user names.

mod archive;
pub mod evidence;
pub mod manifest;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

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
    /// Its place among the files that `load` returns.
    pub index: usize,
}

pub enum Loaded {
    Object(Box<Entry>),
    Payload(Payload),
    /// Why the file could not be read. The objects that it gave before are to be forgotten.
    Unreadable(String),
}

/// A whole file, or standard input for `-`.
pub fn read_limited(path: &Path) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let mut read = |source: &mut dyn Read| source.take(MAX_FILE + 1).read_to_end(&mut bytes);
    let length = if path == Path::new("-") {
        read(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| match file.metadata()?.len() {
            length if length > MAX_FILE => Ok(usize::MAX),
            _ => read(&mut file),
        })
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

/// Hands over one object or payload at a time, so that neither a folder's files nor a file's objects pile up.
pub fn load(paths: &[impl AsRef<Path>], take: impl FnMut(&SavedFile, Loaded)) -> Vec<SavedFile> {
    let mut loader = Loader { files: Vec::new(), take };
    for path in paths.iter().map(AsRef::as_ref) {
        if archive::is_archive(path) {
            loader.load_archive(path);
            continue;
        }
        if !path.is_dir() {
            loader.load(path, read_limited(path), |_| true);
            continue;
        }
        let is_hidden =
            |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|entry| !is_hidden(entry))
        {
            match entry {
                Ok(entry) if entry.path().is_file() => loader.load_from_folder(entry.path()),
                Ok(_) => {}
                Err(error) => loader.load(error.path().unwrap_or(path), Err(error.to_string()), |_| true),
            }
        }
    }
    loader.files
}

struct Loader<F> {
    files: Vec<SavedFile>,
    take: F,
}

impl<F: FnMut(&SavedFile, Loaded)> Loader<F> {
    /// Folders hold logs, scripts and notes too. Only manifests and plain payloads are taken from them.
    fn load_from_folder(&mut self, path: &Path) {
        let extension = path.extension().and_then(|it| it.to_str()).unwrap_or_default().to_ascii_lowercase();
        let is_payload = |bytes: &[u8]| {
            judge::has_known_header(bytes)
                && !matches!(Header::of(bytes), Some(Header::Shebang | Header::Gzip | Header::Include))
        };
        let is_named_as_payload = matches!(extension.as_str(), "ign" | "bin");
        if !MANIFEST_EXTENSIONS.contains(&extension.as_str()) && !is_named_as_payload {
            let mut start = Vec::new();
            let read = File::open(path).and_then(|file| file.take(256).read_to_end(&mut start));
            if read.is_err() || !is_payload(&start) || Header::of(&start) == Some(Header::Json) {
                return;
            }
        }
        self.load(path, read_limited(path), |bytes| is_payload(bytes) || (is_named_as_payload && bytes.is_empty()));
    }

    /// A must-gather often comes as one.
    fn load_archive(&mut self, path: &Path) {
        let is_manifest = |name: &str| name.rsplit('.').next().is_some_and(|it| MANIFEST_EXTENSIONS.contains(&it));
        if let Err(cause) =
            archive::for_each(path, is_manifest, |it| self.load_saved(it.name, it.saved, it.bytes, |_| false))
        {
            self.load(path, Err(cause), |_| false);
        }
    }

    fn load(&mut self, path: &Path, bytes: Result<Vec<u8>, String>, is_payload: impl Fn(&[u8]) -> bool) {
        let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
        self.load_saved(display_name(path), modified.and_then(|time| time.try_into().ok()), bytes, is_payload);
    }

    fn load_saved(
        &mut self,
        name: String,
        saved: Option<Timestamp>,
        bytes: Result<Vec<u8>, String>,
        is_payload: impl Fn(&[u8]) -> bool,
    ) {
        let file = SavedFile { name, saved: saved.unwrap_or_else(Timestamp::now), index: self.files.len() };
        let read = bytes.and_then(|bytes| {
            let content = manifest::read(&bytes, &mut |entry| (self.take)(&file, Loaded::Object(Box::new(entry))))?;
            Ok((content, bytes))
        });
        match read {
            Ok((Content::RawPayload, bytes)) if is_payload(&bytes) => {
                (self.take)(&file, Loaded::Payload(Payload::new(bytes)));
            }
            Ok(_) => {}
            Err(cause) => (self.take)(&file, Loaded::Unreadable(cause)),
        }
        self.files.push(file);
    }
}
