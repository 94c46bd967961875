//! Folders and tar archives, one file at a time. An archive is read as a stream, and never unpacked to disk.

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
    mut is_wanted: impl FnMut(&str) -> bool,
    mut take: impl FnMut(Member),
) -> Result<(), String> {
    if path.is_dir() {
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() || entry.depth() == 0 => {}
                Ok(entry) if is_wanted(&entry.path().to_string_lossy()) => {
                    // Reading a pipe or a device might never end.
                    let path = entry.path();
                    let bytes = if path.is_file() {
                        read_limited(path)
                    } else {
                        Err(NOT_A_FILE.to_owned())
                    };
                    take(Member {
                        name: display_name(path),
                        saved: None,
                        bytes,
                    });
                }
                Ok(_) => {}
                Err(error) => {
                    let name = display_name(error.path().unwrap_or(path));
                    take(Member {
                        name,
                        saved: None,
                        bytes: Err(error.to_string()),
                    });
                }
            }
        }
        return Ok(());
    }
    // The library's errors quote the archive.
    let broken =
        |_: io::Error| "the archive is cut or corrupt, or unpacks to more than 4 GiB".to_owned();
    let mut archive = tar::Archive::new(
        open(path)
            .map_err(|error| error.to_string())?
            .take(MAX_UNPACKED),
    );
    // Raw, since the library would hold a long name of any size.
    let mut long_name = None;
    for (index, entry) in archive.entries().map_err(broken)?.raw(true).enumerate() {
        let mut entry = entry.map_err(broken)?;
        if index == MAX_MEMBERS {
            return Err("the archive has more than 500,000 files".to_owned());
        }
        let kind = entry.header().entry_type();
        if kind.is_gnu_longname() || kind.is_pax_local_extensions() {
            let mut text = Vec::new();
            entry
                .by_ref()
                .take(4_096)
                .read_to_end(&mut text)
                .map_err(broken)?;
            let of_pax = tar::PaxExtensions::new(&text)
                .flatten()
                .find(|it| it.key_bytes() == b"path");
            let name = if kind.is_gnu_longname() {
                Some(text.as_slice())
            } else {
                of_pax.map(|it| it.value_bytes())
            };
            long_name = name.map(|name| {
                String::from_utf8_lossy(name)
                    .trim_end_matches('\0')
                    .to_owned()
            });
            continue;
        }
        let name = long_name
            .take()
            .unwrap_or_else(|| String::from_utf8_lossy(&entry.path_bytes()).into_owned());
        if !kind.is_file() || !is_wanted(&name) {
            continue;
        }
        let mut bytes = Vec::new();
        if entry.size() <= MAX_FILE
            && entry.read_to_end(&mut bytes).map_err(broken)? as u64 != entry.size()
        {
            return Err(broken(io::ErrorKind::UnexpectedEof.into()));
        }
        take(Member {
            name: format!("{}/{name}", display_name(path)),
            saved: entry
                .header()
                .mtime()
                .ok()
                .and_then(|time| Timestamp::from_second(time.try_into().ok()?).ok()),
            bytes: if entry.size() <= MAX_FILE {
                Ok(bytes)
            } else {
                Err(TOO_LARGE.to_owned())
            },
        });
    }
    Ok(())
}
