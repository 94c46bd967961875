//! The PEM blocks of a file, as Go reads them.

use super::STAND_IN;
use crate::text::{decode_base64, lines_with_ends};

#[derive(PartialEq, Eq)]
pub enum Block {
    Whole,
    /// Go skips it, and goes on to the next.
    Unreadable,
    /// A certificate that lacks lines in its middle. Go fails on it, wherever it stands.
    Short,
}

/// Blocks that are not plainly written out, as in a script, are left out.
pub fn blocks(text: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    if !text.contains("-----BEGIN ") || text.contains(STAND_IN) {
        return blocks;
    }
    let mut lines = lines_with_ends(text).map(str::trim).peekable();
    while let Some(line) = lines.next() {
        let Some(kind) = line
            .strip_prefix("-----BEGIN ")
            .and_then(|rest| rest.strip_suffix("-----"))
        else {
            continue;
        };
        let mut body = String::with_capacity(text.len().min(4_096));
        while let Some(line) = lines.next_if(|line| is_base64(line)) {
            body.push_str(line);
        }
        if body.contains(' ') {
            body = body.replace(' ', "");
        }
        blocks.extend(block(kind, &body, lines.peek().copied()));
    }
    blocks
}

fn is_base64(line: &str) -> bool {
    // Unlike `all`, a fold compiles to vector instructions.
    let is_digit =
        |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'+' | b'/' | b'=' | b' ');
    line.bytes().fold(true, |all, byte| all & is_digit(byte))
}

/// `next_line` follows the body.
fn block(kind: &str, body: &str, next_line: Option<&str>) -> Option<Block> {
    // It has headers, or a script fills it in.
    if kind.starts_with("PGP")
        || (body.is_empty() && next_line.is_some_and(|line| !line.starts_with("-----")))
    {
        return None;
    }
    let next_line = next_line.unwrap_or_default();
    if !next_line.starts_with(&format!("-----END {kind}-----")) {
        // In a script, the end may follow other text on its line.
        let ends_later = !next_line.starts_with("-----END ") && next_line.contains("-----END ");
        return (!ends_later).then_some(Block::Unreadable);
    }
    Some(match decode_base64(body.as_bytes()) {
        None => Block::Unreadable,
        Some(der) if kind == "CERTIFICATE" && is_shorter_than_stated(&der) => Block::Short,
        Some(_) => Block::Whole,
    })
}

/// DER begins with its length.
fn is_shorter_than_stated(der: &[u8]) -> bool {
    match der {
        [0x30, 0x82, high, low, rest @ ..] => {
            rest.len() < usize::from(u16::from_be_bytes([*high, *low]))
        }
        [0x30, ..] => false,
        _ => true,
    }
}
