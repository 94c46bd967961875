//! The body of a file or a nested config, where the config holds it as a data URL.

use serde_json::Value;
use sha2::{Digest, Sha256, Sha512};

use super::config::field;
use crate::payload::flaws::{CorruptBody, Damage, Limit};
use crate::payload::reader::Reader;
use crate::syntax::{STAND_IN, gzip};
use crate::text::decode_base64;

/// `None` for a remote one, which is not fetched. `name` is such as `file /etc/a`.
pub fn read(
    resource: &Value,
    may_be_compressed: bool,
    name: &str,
    reader: &mut Reader,
) -> Option<Vec<u8>> {
    let url = field(resource, "source").as_str()?.strip_prefix("data:")?;
    if url.contains(STAND_IN) {
        return None;
    }
    match decode(resource, url, may_be_compressed, &mut reader.budget) {
        Ok(body) => return Some(body),
        Err(Some(damage)) => reader.document.corrupt_bodies.push(CorruptBody {
            name: name.to_owned(),
            damage,
            line: None,
        }),
        Err(None) => reader.stop_at(Limit::Size("unpacked gzip")),
    }
    None
}

/// The error is `None` if the body is only beyond our limits.
fn decode(
    resource: &Value,
    url: &str,
    may_be_compressed: bool,
    budget: &mut usize,
) -> Result<Vec<u8>, Option<Damage>> {
    let mut body = decode_data_url(url).ok_or(Some(Damage::DataUrl))?;
    if may_be_compressed && field(resource, "compression") == "gzip" {
        body = gzip::unpack(&body, budget).map_err(Damage::of_gzip)?;
    }
    if has_wrong_hash(resource, &body) {
        Err(Some(Damage::WrongHash))
    } else {
        Ok(body)
    }
}

pub fn decode_data_url(url: &str) -> Option<Vec<u8>> {
    let (media_type, body) = url.split_once(',')?;
    let is_escape = |rest: &str| {
        rest.as_bytes()
            .get(..2)
            .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    if !body.split('%').skip(1).all(is_escape) {
        return None;
    }
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(body).collect();
    if media_type.ends_with(";base64") {
        decode_base64(&bytes)
    } else {
        Some(bytes)
    }
}

fn has_wrong_hash(resource: &Value, body: &[u8]) -> bool {
    match field(field(resource, "verification"), "hash")
        .as_str()
        .and_then(|hash| hash.split_once('-'))
    {
        Some((_, sum)) if sum.contains(STAND_IN) => false,
        Some(("sha256", sum)) => !sum.eq_ignore_ascii_case(&hex::encode(Sha256::digest(body))),
        Some(("sha512", sum)) => !sum.eq_ignore_ascii_case(&hex::encode(Sha512::digest(body))),
        _ => false,
    }
}
