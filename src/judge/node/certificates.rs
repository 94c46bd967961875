//! Certificates and keys in PEM that are cut, as by a copy that missed some lines.

use super::Setup;
use super::config::at;
use super::earlier::{Earlier, unless_rewritten};
use crate::finding::{Code, Field, Finding};
use crate::judge::jinja::STAND_IN;
use crate::judge::reading::{Reading, shown_path};
use crate::judge::yaml::Node;
use crate::text::{decode_base64, lines_with_ends};

const MAX_FAULTS: usize = 12;

/// On a control-plane node. `cluster` is the ClusterConfiguration, which one that joins does not have.
pub fn loaded_by_kubeadm(cluster: Option<Node>) -> Vec<String> {
    let folder = cluster.and_then(|it| it.get("certificatesDir")?.text()).unwrap_or("/etc/kubernetes/pki");
    let mut names = vec!["ca.crt", "ca.key", "front-proxy-ca.crt", "front-proxy-ca.key", "sa.key"];
    if cluster.is_none_or(|it| at(it, &["etcd", "external"]).is_none()) {
        names.extend(["etcd/ca.crt", "etcd/ca.key"]);
    }
    names.iter().map(|name| format!("{}/{name}", folder.trim_end_matches('/'))).collect()
}

#[derive(PartialEq)]
enum Block {
    Whole,
    /// Go skips it, and goes on to the next.
    Unreadable,
    /// A certificate that lacks lines in its middle. Go fails on it, wherever it stands.
    Short,
}

pub fn judge(setup: &Setup, loaded: &[String], earlier: &Earlier, reading: &mut Reading) {
    let with_blocks = setup.files.iter().filter_map(|file| Some((file, blocks(file.body.as_deref()?))));
    for (file, blocks) in with_blocks.filter(|(_, blocks)| blocks.iter().any(|it| *it != Block::Whole)).take(MAX_FAULTS)
    {
        let is_last_written = setup.file(file.path).is_some_and(|last| std::ptr::eq(last, file));
        let is_fatal = loaded.iter().any(|path| path == file.path)
            && (blocks.contains(&Block::Short) || !blocks.contains(&Block::Whole));
        let message = format!("writes a certificate or key that is cut to {}", shown_path(file.path));
        let mut finding = match (is_last_written, is_fatal) {
            (false, _) => continue,
            (true, true) => Finding::error(Code::PemCut, "loaded", message + ", and kubeadm cannot load it"),
            (true, false) => Finding::warning(Code::PemCut, "other", message),
        };
        finding.line = file.line;
        let may_be_rewritten = earlier.may_rewrite(file.path, file.path);
        reading.add(unless_rewritten(finding.at(Field::Named(file.path.to_owned())), may_be_rewritten));
    }
}

fn blocks(text: &str) -> Vec<Block> {
    if !text.contains("-----BEGIN ") || text.contains(STAND_IN) {
        return Vec::new();
    }
    // Unlike `all`, a fold compiles to vector instructions.
    let is_digit = |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'+' | b'/' | b'=' | b' ');
    let is_base64 = |line: &&str| line.bytes().fold(true, |all, byte| all & is_digit(byte));
    let (mut lines, mut blocks) = (lines_with_ends(text).map(str::trim).peekable(), Vec::new());
    while let Some(line) = lines.next() {
        let Some(kind) = line.strip_prefix("-----BEGIN ").and_then(|rest| rest.strip_suffix("-----")) else { continue };
        let mut body = String::with_capacity(text.len().min(4_096));
        while let Some(line) = lines.next_if(is_base64) {
            body.push_str(line);
        }
        if body.contains(' ') {
            body = body.replace(' ', "");
        }
        let after = lines.peek().copied();
        blocks.push(match after.and_then(|line| line.strip_prefix("-----END ")) {
            // It has headers, or a script fills it in.
            _ if kind.starts_with("PGP")
                || (body.is_empty() && after.is_some_and(|line| !line.starts_with("-----"))) =>
            {
                continue;
            }
            Some(end) if end.starts_with(&format!("{kind}-----")) => match decode_base64(body.as_bytes()) {
                None => Block::Unreadable,
                Some(der) if kind == "CERTIFICATE" && is_shorter_than_stated(&der) => Block::Short,
                Some(_) => Block::Whole,
            },
            // In a script, a quote may follow on its last line.
            None if after.is_some_and(|line| line.contains("-----END ")) => continue,
            _ => Block::Unreadable,
        });
    }
    blocks
}

/// DER begins with its length.
fn is_shorter_than_stated(der: &[u8]) -> bool {
    match der {
        [0x30, 0x82, high, low, rest @ ..] => rest.len() < usize::from(u16::from_be_bytes([*high, *low])),
        [0x30, ..] => false,
        _ => true,
    }
}
