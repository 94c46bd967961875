//! The forms that Kubernetes demands of names and labels. A stand-in counts as one letter.

use super::STAND_IN;

/// RFC 1123, as Kubernetes has it.
pub fn is_subdomain(name: &str) -> bool {
    let has_capitals = name.contains(|c: char| c.is_ascii_uppercase());
    name.len() <= 253 && !has_capitals && name.split('.').all(|part| is_made_of(part, "-"))
}

pub fn is_label_key(key: &str) -> bool {
    match key.split_once('/') {
        Some((domain, name)) => is_subdomain(domain) && is_name(name),
        None => is_name(key),
    }
}

pub fn is_label_value(value: &str) -> bool {
    value.is_empty() || is_name(value)
}

fn is_name(text: &str) -> bool {
    is_made_of(text, "-_.") && text.replace(STAND_IN, "a").len() <= 63
}

/// Letters and digits, with any of `others` between them.
fn is_made_of(text: &str, others: &str) -> bool {
    let is_end = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_end)
        && text.ends_with(is_end)
        && text.chars().all(|c| is_end(c) || others.contains(c))
}
