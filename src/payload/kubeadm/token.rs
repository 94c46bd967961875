//! The public half of a join token.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::bytes::Regex;

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[a-z0-9]{6}\.[a-z0-9]{16}").expect("a valid pattern"));

/// What stays the same when the token rotates.
pub fn without_join_token(text: &[u8]) -> Cow<'_, [u8]> {
    TOKEN.replace_all(text, b"")
}

/// The same text for any well-formed token, and another for a missing one.
pub fn with_same_join_token(text: &[u8]) -> Cow<'_, [u8]> {
    TOKEN.replace_all(text, b"000000.0000000000000000")
}

/// The ID of the token that the payload joins with. Its secret half is never returned.
pub fn join_token_id(payload: &[u8]) -> Option<String> {
    // Ignition holds the same text percent-encoded.
    [
        ("bootstrapToken:", " token: "),
        ("bootstrapToken%3A", "%20token%3A%20"),
    ]
    .into_iter()
    .find_map(|(section, key)| {
        let section = &payload[memchr::memmem::rfind(payload, section.as_bytes())?..];
        let value = &section[memchr::memmem::find(section, key.as_bytes())? + key.len()..];
        let (id, secret) = std::str::from_utf8(value.get(..23)?)
            .ok()?
            .split_once('.')?;
        let is_token_text = |text: &str| {
            text.bytes()
                .all(|byte| byte.is_ascii_digit() || byte.is_ascii_lowercase())
        };
        (id.len() == 6 && is_token_text(id) && is_token_text(secret)).then(|| id.to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_id_of_a_join_token_is_found() {
        let id = |text: &str| join_token_id(text.as_bytes());
        assert_eq!(
            id("bootstrapToken:\n  token: abc123.0123456789abcdef\n").unwrap(),
            "abc123"
        );
        assert_eq!(
            id("bootstrapToken%3A%0A%20%20token%3A%20abc123.0123456789abcdef%0A").unwrap(),
            "abc123"
        );
        assert_eq!(
            id("bootstrapToken:\n  token: hunter2-and-a-long-password\n"),
            None
        );
        assert_eq!(id("other:\n  token: abc123.0123456789abcdef\n"), None);
    }
}
