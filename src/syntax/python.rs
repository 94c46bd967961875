//! Where Python's library, which both guests use, is more lenient than the crates.

use crate::text::decode_base64;

/// Python skips what is not in the alphabet,
/// stops at finished padding, and fails on a group left open.
pub fn decode_base64_as_python(text: &[u8]) -> Option<Vec<u8>> {
    let mut symbols = Vec::with_capacity(text.len());
    let mut padding = 0;
    for &byte in text {
        if byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/' {
            symbols.push(byte);
            padding = 0;
        } else if byte == b'=' && symbols.len() % 4 >= 2 {
            padding += 1;
            if symbols.len() % 4 + padding == 4 {
                symbols.extend(std::iter::repeat_n(b'=', padding));
                break;
            }
        }
    }
    decode_base64(&symbols)
}
