//! A payload or a part that is a script.

use super::commands::{Commands, Interpreter};
use super::flaws::{BadEncoding, BadHeader, Emptiness, Skip};
use super::header::{self, Header};
use super::reader::Reader;
use super::setup::Setup;

/// Gives its text, unless it has a flaw.
pub fn read<'a>(bytes: &'a [u8], reader: &mut Reader) -> Option<&'a str> {
    let document = &mut reader.document;
    // An interpreter that is not a shell may do all the work itself.
    let first_line = header::first_line(bytes.trim_ascii_start()).trim_ascii_end();
    let needs_commands =
        !first_line.starts_with(b"#!") || first_line.ends_with(b"sh") || first_line == b"#!";
    if needs_commands && header::has_only_comments(bytes) {
        document.emptiness = Some(Emptiness::Script);
        return None;
    }
    if Header::of(bytes) == Some(Header::Shebang) && !bytes.starts_with(b"#!") {
        document.bad_header = Some(BadHeader::IndentedShebang);
        return None;
    }
    let text = std::str::from_utf8(bytes).ok();
    if text.is_none() {
        document.bad_encodings.push(BadEncoding::ScriptNotUtf8);
    }
    text
}

/// A script or a boothook that cloud-init hands straight to the kernel.
pub fn read_executable(bytes: &[u8], reader: &mut Reader) {
    let Some(text) = read(bytes, reader) else {
        return;
    };
    let has_dos_line_ends = header::first_line(bytes).ends_with(b"\r");
    let text = if has_dos_line_ends {
        text.replace("\r\n", "\n")
    } else {
        text.to_owned()
    };
    let script = text
        .strip_prefix("#cloud-boothook")
        .map_or(text.as_str(), str::trim_start);
    if !script.trim_start().starts_with("#!") {
        reader.document.skip = Some(Skip::NoShebang);
        return;
    }
    let commands = Commands {
        interpreter: Interpreter::of_script(script),
        text,
        ..Commands::default()
    };
    reader.document.setup = Some(Setup {
        commands,
        ..Setup::default()
    });
}
