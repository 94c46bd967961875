//! Folders and tar archives, one file at a time.
//! An archive is read as a stream, and never unpacked to disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;
use jiff::Timestamp;

use super::{MAX_FILE, TOO_LARGE, display_name, read_limited};

const MAX_UNPACKED: u64 = 4 << 30;
const MAX_MEMBERS: usize = 500_000;
const NOT_A_FILE: &str = "it is not a plain file";

pub struct Member {
    pub name: String,
    /// `None` in a folder.
    pub saved: Option<Timestamp>,
    pub bytes: Result<Vec<u8>, String>,
}

fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(if file.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
        Box::new(MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    })
}

pub fn is_archive(path: &Path) -> bool {
    let mut header = [0; 262];
    path.is_file()
        && open(path)
            .and_then(|mut it| it.read_exact(&mut header))
            .is_ok()
        && header.ends_with(b"ustar")
}

/// Hands over the files of a folder or an archive whose paths are wanted.
pub fn for_each(
    path: &Path,
    is_wanted: impl FnMut(&str) -> bool,
    take: impl FnMut(Member),
) -> Result<(), String> {
    if path.is_dir() {
        for_each_in_folder(path, is_wanted, take);
        return Ok(());
    }
    for_each_in_archive(path, is_wanted, take)
}

fn for_each_in_folder(
    root: &Path,
    mut is_wanted: impl FnMut(&str) -> bool,
    mut take: impl FnMut(Member),
) {
    let member = |path: &Path, bytes| Member {
        name: display_name(path),
        saved: None,
        bytes,
    };
    for entry in walkdir::WalkDir::new(root).sort_by_file_name() {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                take(member(error.path().unwrap_or(root), Err(error.to_string())));
                continue;
            }
        };
        let path = entry.path();
        if entry.file_type().is_dir() || entry.depth() == 0 || !is_wanted(&path.to_string_lossy()) {
            continue;
        }
        // Reading a pipe or a device might never end.
        let bytes = if path.is_file() {
            read_limited(path)
        } else {
            Err(NOT_A_FILE.to_owned())
        };
        take(member(path, bytes));
    }
}

fn for_each_in_archive(
    path: &Path,
    mut is_wanted: impl FnMut(&str) -> bool,
    mut take: impl FnMut(Member),
) -> Result<(), String> {
    // The library's own errors quote the archive.
    let broken =
        |_: io::Error| "the archive is cut or corrupt, or unpacks to more than 4 GiB".to_owned();
    let stream = open(path).map_err(|error| error.to_string())?;
    let mut archive = tar::Archive::new(stream.take(MAX_UNPACKED));
    let mut long_name = None;
    // Raw entries, since the library would hold a long name of any size in memory.
    for (index, entry) in archive.entries().map_err(broken)?.raw(true).enumerate() {
        let mut entry = entry.map_err(broken)?;
        if index == MAX_MEMBERS {
            return Err("the archive has more than 500,000 files".to_owned());
        }
        let kind = entry.header().entry_type();
        if kind.is_gnu_longname() || kind.is_pax_local_extensions() {
            long_name = name_of_next(&mut entry).map_err(broken)?;
            continue;
        }
        let name = long_name
            .take()
            .unwrap_or_else(|| String::from_utf8_lossy(&entry.path_bytes()).into_owned());
        if kind.is_file() && is_wanted(&name) {
            let name = format!("{}/{name}", display_name(path));
            take(read_member(name, &mut entry).map_err(broken)?);
        }
    }
    Ok(())
}

/// A name that is too long for its header comes in an entry of its own, before its file.
fn name_of_next(entry: &mut tar::Entry<impl Read>) -> io::Result<Option<String>> {
    let mut text = Vec::new();
    entry.by_ref().take(4_096).read_to_end(&mut text)?;
    let name = if entry.header().entry_type().is_gnu_longname() {
        Some(text.as_slice())
    } else {
        let mut fields = tar::PaxExtensions::new(&text).flatten();
        fields
            .find(|field| field.key_bytes() == b"path")
            .map(|field| field.value_bytes())
    };
    Ok(name.map(|name| {
        String::from_utf8_lossy(name)
            .trim_end_matches('\0')
            .to_owned()
    }))
}

fn read_member(name: String, entry: &mut tar::Entry<impl Read>) -> io::Result<Member> {
    let seconds = entry.header().mtime().ok();
    let saved = seconds.and_then(|seconds| Timestamp::from_second(seconds.try_into().ok()?).ok());
    if entry.size() > MAX_FILE {
        return Ok(Member {
            name,
            saved,
            bytes: Err(TOO_LARGE.to_owned()),
        });
    }
    let mut bytes = Vec::new();
    if entry.read_to_end(&mut bytes)? as u64 != entry.size() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(Member {
        name,
        saved,
        bytes: Ok(bytes),
    })
}
