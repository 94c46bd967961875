//! Which paths from a payload may be shown.

/// A written file's path may be shown, but only when it is plainly a path and not stray text.
pub fn shown_path(path: &str) -> &str {
    let is_absolute = path.starts_with(['/', '\\']) || has_drive_letter(path);
    let is_plain = |c: char| c.is_alphanumeric() || "/\\:._-+@~()".contains(c);
    let has_only_plain_characters = path.replacen("Program Files", "", 1).chars().all(is_plain);
    if is_absolute && has_only_plain_characters && path.len() <= 200 {
        path
    } else {
        "(path not shown)"
    }
}

pub fn has_drive_letter(path: &str) -> bool {
    matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..])
}
