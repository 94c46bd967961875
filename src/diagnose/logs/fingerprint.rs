//! The output of the command that `diagnose` suggests,
//! such as `customData received: 2736 <SHA-256>`.

use crate::model::evidence::{Evidence, Received};
use crate::payload::Fingerprint;

const NO_COPY: &str = "The node has no copy of the data at that path, which is normal for some images and proves nothing.";

pub fn read_delivery(output: &str) -> Option<Evidence> {
    let no_copy = || Evidence {
        notes: vec![NO_COPY],
        ..Evidence::of_node(None)
    };
    // On Windows, the command then prints cloudbase-init's log instead.
    if output.contains("customData file not found") && !output.contains("cloudbaseinit.") {
        return Some(no_copy());
    }
    let mut words = output
        .split_once("customData received:")?
        .1
        .lines()
        .next()?
        .split_whitespace();
    let bytes = words.next()?.parse().ok()?;
    let sha256 = words
        .next()
        .filter(|hash| hash.len() == 64 && hash.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let received = match sha256 {
        Some(hash) => Received::Fingerprint(Fingerprint {
            bytes,
            sha256: hash.to_lowercase(),
        }),
        // PowerShell gives a file that does not exist the length 0, and no hash.
        None if bytes == 0 => return Some(no_copy()),
        None => Received::Length(bytes),
    };
    Some(Evidence {
        received: Some(received),
        ..Evidence::of_node(None)
    })
}
