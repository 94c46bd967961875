//! The public half of a join token.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{find, find_iter};
use regex::bytes::Regex;

const TOKEN_LENGTH: usize = 23;

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[a-z0-9]{6}\.[a-z0-9]{16}").expect("a valid pattern"));

/// A search from the start uses vector instructions, and one from the end does not.
fn find_last(text: &[u8], needle: &[u8]) -> Option<usize> {
    find_iter(text, needle).last()
}

/// What stays the same when the token rotates.
pub fn without_join_token(text: &[u8]) -> Cow<'_, [u8]> {
    TOKEN.replace_all(text, b"")
}

/// The same text for any well-formed token, and another for a missing one.
pub fn with_same_join_token(text: &[u8]) -> Cow<'_, [u8]> {
    TOKEN.replace_all(text, b"000000.0000000000000000")
}

/// Where a rendered cloud-config has its join token, if any other well-formed one would be read
/// the same way there. That is all that differs between the machines of one rollout.
pub fn place_of_own_token(payload: &[u8]) -> Option<Range<usize>> {
    const KEY: &str = " token: ";
    // The controller's own two files come last, and the config declares nothing of them.
    let file = find_last(
        payload,
        b"\n-   path: /run/kubeadm/kubeadm-join-config.yaml\n",
    )?;
    let text = &payload[file..];
    let (text, rest) = text.split_at(1 + find(&text[1..], b"\n-")?);
    rest.strip_prefix(b"\n-   path: /run/cluster-api/placeholder\n")?;
    let start = file + find(text, KEY.as_bytes())? + KEY.len();
    let (token, after) = payload[start..].split_at_checked(TOKEN_LENGTH)?;
    let token = std::str::from_utf8(token).ok().filter(|it| is_token(it))?;
    // Jinja may compute with text that is within a block or a tag.
    let before = &payload[..start];
    let is_in_jinja =
        find(before, b"{%").is_some() || find_last(before, b"{{") > find_last(before, b"}}");
    let is_number = token.parse::<f64>().is_ok();
    (after.starts_with(b"\n") && !is_in_jinja && !is_number).then_some(start..start + TOKEN_LENGTH)
}

fn is_token(text: &str) -> bool {
    let is_part = |part: &str, length| {
        part.len() == length
            && part
                .bytes()
                .all(|it| it.is_ascii_digit() || it.is_ascii_lowercase())
    };
    text.split_once('.')
        .is_some_and(|(id, secret)| is_part(id, 6) && is_part(secret, 16))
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
        let section = &payload[find_last(payload, section.as_bytes())?..];
        let value = &section[find(section, key.as_bytes())? + key.len()..];
        let token = std::str::from_utf8(value.get(..TOKEN_LENGTH)?).ok()?;
        is_token(token).then(|| token[..6].to_owned())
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
