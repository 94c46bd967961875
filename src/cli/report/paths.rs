//! A file's path as code hosts want it: from the root of its repository.

use std::path::{Path, PathBuf};

/// Outside a repository, the path is relative to the working folder.
/// A name that is not a file is left alone.
pub fn in_repository(name: &str) -> String {
    // The file itself may be a link, which keeps its own name.
    // An archive's member has no folder on disk.
    let path = Path::new(name);
    let on_disk = |folder: &Path| {
        Some(
            folder
                .join(".")
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(folder).ok()?),
        )
    };
    let whole = path
        .ancestors()
        .skip(1)
        .find_map(on_disk)
        .unwrap_or(path.to_owned());
    let root = whole
        .ancestors()
        .skip(1)
        .find(|folder| folder.join(".git").exists())
        .map(PathBuf::from);
    let root = root
        .filter(|_| path.exists())
        .or_else(|| Path::new(".").canonicalize().ok())
        .unwrap_or_default();
    whole
        .strip_prefix(root)
        .unwrap_or(&whole)
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
