//! Evidence as people have it: in a folder or an archive, gzipped, or as base64.

use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;

use super::recognise;
use crate::files::{MAX_FILE, TOO_LARGE, archive, display_name, read_limited};
use crate::judge::{Header, Payload};
use crate::model::evidence::Evidence;
use crate::signatures::{Log, controllers};
use crate::text::{decode_base64, decode_saved};

const MAX_LAYERS: usize = 3;
const MAX_FILES: usize = 200;
/// Of an archive's files, only these are the data. cloud-init keeps others that look like it.
const COPIES: [&str; 3] = ["user-data.txt", "customdata.bin", "ovf-env.xml"];

/// All that a path holds. `stored` lets a copy of a payload with no header be known.
pub fn read(path: &Path, stored: &[&Payload]) -> Result<Vec<Evidence>, String> {
    if !path.is_dir() && !archive::is_archive(path) {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let evidence = unwrap(&file_name, &read_limited(path)?, stored, MAX_LAYERS)?;
        return Ok(vec![Evidence { file: display_name(path), ..evidence }]);
    }
    let is_copy = |name: &str| COPIES.iter().any(|copy| name.to_lowercase().ends_with(copy));
    // A must-gather has the logs of other nodes too.
    let is_log = |name: &str| {
        let is_text = name.ends_with(".log")
            || name.ends_with(".log.gz")
            || (name.ends_with(".txt") && (name.contains("journal") || name.contains("console")));
        is_text
            && (is_controller_log(name)
                || !["/namespaces/", "/host_service_logs/", "/nodes/", "/static-pods/"]
                    .iter()
                    .any(|part| name.contains(part)))
    };
    let mut found = Vec::new();
    archive::for_each(
        path,
        |name| is_copy(name) || is_log(name),
        |member| {
            // collect-logs may put a notice in the data's place.
            let is_redacted =
                |bytes: &[u8]| bytes.len() < 200 && crate::text::contains(&bytes.to_ascii_lowercase(), "redacted");
            let Some(bytes) = member.bytes.ok().filter(|bytes| found.len() < MAX_FILES && !is_redacted(bytes)) else {
                return;
            };
            let evidence = if is_controller_log(&member.name) {
                Some(of_controller(&bytes))
            } else {
                unwrap(member.name.rsplit('/').next().unwrap_or_default(), &bytes, stored, MAX_LAYERS).ok()
            };
            found.extend(evidence.map(|evidence| Evidence { file: member.name, ..evidence }));
        },
    )?;
    if found.is_empty() {
        Err("it holds no log of a node or a controller, and no copy of the data".to_owned())
    } else {
        Ok(found)
    }
}

fn is_controller_log(name: &str) -> bool {
    name.ends_with("/logs/current.log")
        && (name.contains("/machine-controller/") || name.contains("/capz-controller-manager"))
}

/// It is about every machine, past ones too, so only its signs are taken.
fn of_controller(bytes: &[u8]) -> Evidence {
    let mut signs = controllers::read_log(Log::new(&decode_saved(bytes)));
    signs.retain(|sign| sign.about.is_some());
    Evidence { signs, ..Evidence::default() }
}

/// Those that come with the objects of a must-gather.
pub fn controller_logs(path: &Path) -> Vec<Evidence> {
    let mut found = Vec::new();
    if path.is_dir() || archive::is_archive(path) {
        // Reading its objects has reported what is wrong with it.
        drop(archive::for_each(path, is_controller_log, |member| {
            found.extend(member.bytes.ok().map(|bytes| Evidence { file: member.name, ..of_controller(&bytes) }));
        }));
    }
    found
}

fn unwrap(file_name: &str, bytes: &[u8], stored: &[&Payload], layers: usize) -> Result<Evidence, String> {
    let is_gzip = |bytes: &[u8]| Header::of(bytes) == Some(Header::Gzip);
    // The Secret itself may hold gzip, or base64 by mistake.
    let is_as_stored = stored.iter().any(|stored| stored.expose().starts_with(bytes));
    if layers > 0 && !is_as_stored && is_gzip(bytes) {
        let mut inner = Vec::new();
        let unpacked = MultiGzDecoder::new(bytes).take(MAX_FILE + 1).read_to_end(&mut inner);
        let is_gzip_stored = stored.iter().any(|stored| is_gzip(stored.expose()));
        let evidence = match unpacked {
            Ok(length) if length as u64 > MAX_FILE => Err(TOO_LARGE.to_owned()),
            Ok(_) => unwrap(file_name, &inner, stored, layers - 1),
            Err(_) => Err("it is gzip that is cut or corrupt".to_owned()),
        };
        let is_log = evidence.as_ref().is_ok_and(|it| !it.is_copy());
        if is_log || !is_gzip_stored || stored.iter().any(|stored| stored.expose() == inner) {
            return evidence;
        }
    } else if layers > 0
        && !is_as_stored
        && let Some(inner) = decode_base64(decode_saved(bytes).trim().as_bytes()).filter(|inner| inner.len() > 8)
        && let Ok(evidence) = unwrap("", &inner, stored, layers - 1)
    {
        return Ok(evidence);
    }
    recognise(file_name, bytes, stored).ok_or_else(|| {
        let cause = if bytes.is_empty() {
            "it is empty; if it is the node's copy of the data, name it CustomData.bin or user-data.txt"
        } else {
            "it is not a node's or a controller's log, a copy of the data, an Azure error or `az vm show` output"
        };
        cause.to_owned()
    })
}
