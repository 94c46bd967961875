//! Ignition configs, 2.x and 3.x, with those nested in them.

pub mod container_linux;
mod schema;
mod script;

use std::collections::HashSet;

use schema::Schema;
use serde_json::Value;
use sha2::{Digest, Sha256, Sha512};

use super::node::File;
use super::reading::{Reading, shown_path};
use super::{Completeness, STAND_IN, completeness, declared, gzip, kubeadm};
use crate::finding::{Code, Field, Finding, has_error};
use crate::text::{contains, decode_base64, grouped};

const MAX_VALUES: usize = 50_000;
/// The work that one value is, in bytes of plain text.
const COST_OF_VALUE: usize = 32;
const NEWEST_MINOR: [(u32, u32); 2] = [(2, 4), (3, 7)];

/// JSON that names Ignition, or that is cut before it could.
pub fn is_ignition(bytes: &[u8]) -> bool {
    let after_brace = bytes.trim_ascii_start().strip_prefix(b"{").map(<[u8]>::trim_ascii_start);
    let is_cut = || serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_err_and(|error| error.is_eof());
    after_brace.is_some() && (contains(bytes, "\"ignition\"") || is_cut())
}

pub fn read(bytes: &[u8], reading: &mut Reading) {
    // Go takes invalid UTF-8 and lone surrogates, so syntax is checked without building strings.
    let text = String::from_utf8_lossy(bytes);
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(&text) {
        if !error.is_eof() && text.contains(STAND_IN) {
            return reading.unverified("it is not JSON until its variables are filled in");
        }
        return reading.add(if error.is_eof() {
            Finding::error(
                Code::Truncated,
                "json-cut",
                format!("ends at byte {}, before its JSON closes", grouped(bytes.len())),
            )
        } else {
            Finding::error(
                Code::SyntaxInvalid,
                "json-syntax",
                format!("is not valid JSON at column {}", error.column()),
            )
            .at_line(error.line())
            .with_remedy("Fix the JSON.")
        });
    }
    reading.prove(Completeness::Proved);
    let values = memchr::memchr3_iter(b',', b'[', b'{', bytes).count();
    if !reading.spend(bytes.len() + COST_OF_VALUE * values.min(MAX_VALUES), "its JSON is too large") {
        return;
    }
    let Some(config) = (values <= MAX_VALUES).then(|| serde_json::from_str::<Value>(&text).ok()).flatten() else {
        return reading.unverified("its JSON is too large or nests too deeply");
    };
    let Some(version) = read_version(&config, reading) else { return };
    if is_bare(&config) {
        return reading.error(Code::Empty, "version-only", "is an Ignition config that holds only its version");
    }
    let files = read_storage(&config, version, reading);
    let links = field(field(&config, "ignition"), "config");
    let merged = list(links, if version.0 == 2 { "append" } else { "merge" });
    for (index, link) in merged.iter().chain([field(links, "replace")]).enumerate() {
        let name = format!("a nested config ({})", index + 1);
        if let Some(nested) = resource(link, version >= (3, 1), &name, reading) {
            reading.within(&name, |reading| read(&nested, reading));
        }
    }
    compare_with_config(&config, reading);
    if !has_error(&reading.judgement.findings) {
        read_types(&config, version, reading);
        script::follow(&config, files, reading);
    }
}

fn read_types(config: &Value, (major, minor): (u32, u32), reading: &mut Reading) {
    if (major, minor) < (2, 2) {
        return;
    }
    for (place, fault) in schema::faults(config, Schema::Ignition { major, minor }) {
        let (rule, what, remedy) = fault.words(&place);
        let finding = match fault {
            schema::Fault::UnknownKey(_) => {
                Finding::warning(Code::IgnitionInvalid, rule, format!("has {what}, which Ignition skips"))
            }
            _ => Finding::error(Code::IgnitionInvalid, rule, format!("has {what}, on which Ignition stops the boot")),
        };
        reading.add(finding.with_remedy(remedy).at(Field::Named(place)));
    }
}

/// Go matches keys in any case.
fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut pairs = object.as_object().into_iter().flatten();
    pairs.find(|(key, _)| key.eq_ignore_ascii_case(name)).map_or(&Value::Null, |(_, value)| value)
}

fn list<'a>(object: &'a Value, name: &str) -> &'a [Value] {
    field(object, name).as_array().map_or(&[], Vec::as_slice)
}

fn is_bare(value: &Value) -> bool {
    match value {
        Value::Object(pairs) => pairs.iter().all(|(key, value)| key == "version" || is_bare(value)),
        Value::Array(items) => items.is_empty(),
        other => other.is_null(),
    }
}

fn read_version(config: &Value, reading: &mut Reading) -> Option<(u32, u32)> {
    let text = field(field(config, "ignition"), "version").as_str().unwrap_or_default();
    let numbers: Vec<u32> = text.split('-').next()?.split('.').map_while(|number| number.parse().ok()).collect();
    let newest = |major| NEWEST_MINOR.iter().find(|known| known.0 == major).map(|known| known.1);
    match numbers[..] {
        [major, minor, 0] if newest(major).is_some_and(|newest| minor <= newest) => return Some((major, minor)),
        [major, _, 0] if major >= 3 => reading.warning(
            Code::ConfigInvalid,
            "newer-version",
            "has an Ignition version newer than any that bootcheck knows",
        ),
        _ if text.contains(STAND_IN) => reading.unverified("its Ignition version is a variable"),
        _ if !field(config, "ignition").is_object() && reading.is_outermost() => {
            reading.warning(Code::HeaderUnrecognized, "not-ignition", "is JSON, but not an Ignition config");
        }
        _ => reading.error(Code::ConfigInvalid, "version", "has no Ignition version that Ignition accepts"),
    }
    None
}

/// Gives its files, each with its body if that is at hand.
fn read_storage<'a>(config: &'a Value, version: (u32, u32), reading: &mut Reading) -> Vec<File<'a>> {
    let storage = field(config, "storage");
    let named_lists = [
        ("storage", ["files", "directories", "links"].as_slice(), "path"),
        ("systemd", &["units"], "name"),
        ("passwd", &["users"], "name"),
    ];
    for (section, lists, key) in named_lists {
        let mut seen = HashSet::new();
        for name in lists {
            let entries = field(field(config, section), name);
            if !entries.is_array() && !entries.is_null() {
                let message = format!("has a {section}.{name} that is not a list");
                reading.add(
                    Finding::error(Code::ConfigInvalid, "not-a-list", message)
                        .at(Field::Named(format!("{section}.{name}"))),
                );
            }
            let values = list(field(config, section), name).iter().filter_map(|entry| field(entry, key).as_str());
            for value in values.filter(|value| !value.contains(STAND_IN)) {
                let invalid = |rule, message: String| {
                    Finding::error(Code::ConfigInvalid, rule, message).at(Field::Line(declared::digest(value)))
                };
                if key == "path" && !value.starts_with('/') {
                    reading.add(invalid("relative-path", format!("has a path in storage.{name} that is not absolute")));
                } else if version.0 == 3 && !seen.insert(value) {
                    let what = if key == "path" { shown_path(value) } else { "a name" };
                    reading.add(invalid(
                        "duplicate",
                        format!("lists {what} twice in {section}.{name}, which Ignition refuses"),
                    ));
                }
            }
        }
    }
    let mut files = Vec::new();
    for file in list(storage, "files") {
        let path = field(file, "path").as_str().unwrap_or_default();
        let name = format!("a file {}", shown_path(path));
        let body = resource(field(file, "contents"), true, &name, reading);
        if body.as_ref().is_some_and(|body| body.trim_ascii().is_empty()) {
            let remedy = "Check the source of its content. In an additionalConfig, write contents.remote.url; Butane's contents.source leaves the file empty.";
            reading.add(
                Finding::warning(Code::FileEmpty, "empty-file", format!("has {name} with no content"))
                    .with_remedy(remedy),
            );
        }
        for appended in list(file, "append") {
            resource(appended, true, &name, reading);
        }
        let is_whole = list(file, "append").is_empty() && field(file, "append") != true;
        let body = body.filter(|_| is_whole).and_then(|body| String::from_utf8(body).ok());
        files.push(File { path, body: body.map(Into::into), line: None, is_verbatim: false });
    }
    files
}

/// The bytes of an inline resource. Remote ones are not fetched.
fn resource(resource: &Value, may_be_compressed: bool, name: &str, reading: &mut Reading) -> Option<Vec<u8>> {
    let url = field(resource, "source").as_str()?.strip_prefix("data:").filter(|url| !url.contains(STAND_IN))?;
    let is_compressed = may_be_compressed && field(resource, "compression") == "gzip";
    let fault = match decode_data_url(url)
        .map(|body| if is_compressed { gzip::unpack(&body, &mut reading.budget) } else { Ok(body) })
    {
        None => "is cut or is not a valid data URL",
        Some(Err(gzip::Fault::Cut)) => "is gzip that ends early",
        Some(Err(gzip::Fault::Corrupt)) => "is not valid gzip",
        Some(Err(gzip::Fault::TooLarge)) => {
            reading.unverified("something in it unpacks to more than 1 MiB");
            return None;
        }
        Some(Ok(body)) if has_wrong_hash(resource, &body) => "does not match its hash",
        Some(Ok(body)) => return Some(body),
    };
    let finding = Finding::error(Code::FileCorrupt, "file-body", format!("has {name} whose body {fault}"));
    reading.add(finding.at(Field::Named(name.to_owned())));
    None
}

fn decode_data_url(url: &str) -> Option<Vec<u8>> {
    let (media_type, body) = url.split_once(',')?;
    let is_escape =
        |rest: &str| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    if !body.split('%').skip(1).all(is_escape) {
        return None;
    }
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(body).collect();
    if media_type.ends_with(";base64") { decode_base64(&bytes) } else { Some(bytes) }
}

fn has_wrong_hash(resource: &Value, body: &[u8]) -> bool {
    match field(field(resource, "verification"), "hash").as_str().and_then(|hash| hash.split_once('-')) {
        Some((_, sum)) if sum.contains(STAND_IN) => false,
        Some(("sha256", sum)) => !sum.eq_ignore_ascii_case(&hex::encode(Sha256::digest(body))),
        Some(("sha512", sum)) => !sum.eq_ignore_ascii_case(&hex::encode(Sha512::digest(body))),
        _ => false,
    }
}

fn compare_with_config(config: &Value, reading: &mut Reading) {
    let (Some(provider), Some(declared)) = (reading.provider, reading.declared) else { return };
    let (files, users) = (list(field(config, "storage"), "files"), list(field(config, "passwd"), "users"));
    let names = files.iter().map(|file| &file["path"]).chain(users.iter().map(|user| &user["name"]));
    let mut present: HashSet<u64> = names.filter_map(Value::as_str).map(declared::digest).collect();
    for script in files.iter().filter(|file| file["path"] == script::SCRIPT) {
        let body = script["contents"]["source"].as_str().and_then(decode_data_url).unwrap_or_default();
        present.extend(String::from_utf8_lossy(&body).lines().map(|line| declared::digest(line.trim())));
    }
    let missing = declared.missing_from_ignition(&present);
    reading.judgement.holds_declared = missing.is_empty();
    if !missing.is_empty() {
        reading.judgement.may_predate_config = !missing.contains(&kubeadm::Part::FinalCommand);
        reading.error(
            Code::Truncated,
            declared::LACKS_DECLARED,
            format!("is whole JSON, but {}", completeness::missing_clause(&missing, provider)),
        );
    }
}
