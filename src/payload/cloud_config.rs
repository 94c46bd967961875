//! A `#cloud-config` document: its YAML, its commands and its disks.

use super::commands::{Commands, Interpreter, Item};
use super::flaws::{BadSyntax, Emptiness, Limit, LoaderQuirk, Shape};
use super::reader::Reader;
use super::setup::Setup;
use super::write_files;
use crate::syntax::yaml::{self, Dialect, LoadError, Node, Stream, Value};

const MAX_DISKS: usize = 64;

/// `None` if the guest cannot load the bytes, and then the document says why.
pub fn load(bytes: &[u8], dialect: Dialect, reader: &mut Reader) -> Option<Stream<'static>> {
    let text = reader.text(bytes)?;
    let loaded = yaml::load_as_guest(text, dialect, &mut reader.budget);
    let document = &mut reader.document;
    match loaded {
        Ok(stream) => {
            document.loader_quirk = stream
                .quirk
                .map(|(reason, line)| LoaderQuirk { reason, line });
            return Some(stream);
        }
        Err(error @ LoadError::Invalid { reason, line, .. })
            if error.is_tab_indent(text, dialect) =>
        {
            document.loader_quirk = Some(LoaderQuirk { reason, line });
        }
        Err(LoadError::Invalid {
            reason,
            line,
            certain,
        }) => {
            document.bad_syntax = Some(BadSyntax::Yaml {
                reason,
                line,
                is_certain: certain,
            });
        }
        Err(LoadError::TooComplex) => reader.stop_at(Limit::Size("YAML")),
    }
    None
}

pub fn read(bytes: &[u8], reader: &mut Reader) {
    let dialect = if reader.is_linux() {
        Dialect::PyYaml
    } else {
        Dialect::LibYaml
    };
    let Some(yaml) = load(bytes, dialect, reader) else {
        return;
    };
    match yaml.documents().next() {
        Some(root) if root.pairs().next().is_some() => {
            reader.document.setup = read_setup(root, reader)
        }
        Some(root) if !matches!(root.value(), Value::Null | Value::Map(_) | Value::Other) => {
            reader.note_shape(Shape::NotAMap, Some(root));
        }
        _ => reader.document.emptiness = Some(Emptiness::AfterHeader),
    }
    reader.document.cloud_config = Some(yaml);
}

fn read_setup(root: Node, reader: &mut Reader) -> Option<Setup> {
    let files = root
        .get("write_files")
        .map(|files| write_files::read(files, reader));
    let commands = command_list(root, "runcmd", reader);
    let boot_commands = if reader.is_linux() {
        command_list(root, "bootcmd", reader)
    } else {
        None
    };
    if reader.document.stops_guest() || reader.budget == 0 {
        return None;
    }
    Some(Setup {
        files: files.unwrap_or_default(),
        boot_commands: script_of(boot_commands, reader)?,
        commands: script_of(commands, reader)?,
        units: Vec::new(),
        new_ext4_mounts: new_ext4_mounts(root),
    })
}

/// The value of `key`. The document gets a note if that is not a list of commands.
fn command_list<'a>(root: Node<'a>, key: &'static str, reader: &mut Reader) -> Option<Node<'a>> {
    let list = root.get(key)?;
    match list.value() {
        Value::Null => reader.note_shape(Shape::NoCommands { key }, Some(list)),
        Value::Text(text) if text.is_empty() => {
            reader.note_shape(Shape::NoCommands { key }, Some(list))
        }
        Value::Map(pairs) if pairs.is_empty() => {
            reader.note_shape(Shape::NoCommands { key }, Some(list))
        }
        Value::List(_) => check_items(list, key, reader),
        Value::Other => {}
        _ => reader.note_shape(Shape::CommandsNotAList { key }, Some(list)),
    }
    Some(list)
}

fn check_items(list: Node, key: &'static str, reader: &mut Reader) {
    for (item, number) in list.items().zip(1..) {
        let parsed_as = match item.value() {
            Value::Map(_) => "a map",
            Value::Bool(_) => "a boolean",
            Value::Number(_) | Value::Date(_) => "a number or a date",
            Value::Null if !reader.is_linux() => "null",
            _ => continue,
        };
        return reader.note_shape(
            Shape::CommandNotText {
                key,
                number,
                parsed_as,
            },
            Some(item),
        );
    }
}

/// The guest makes one script of a list of commands. `None` if that is too much work.
fn script_of(list: Option<Node>, reader: &mut Reader) -> Option<Commands> {
    let interpreter = if reader.is_linux() {
        Interpreter::Sh
    } else {
        Interpreter::Other
    };
    let mut commands = Commands {
        interpreter,
        ..Commands::default()
    };
    for item in list.into_iter().flat_map(Node::items) {
        commands.items.push(Item {
            offset: commands.text.len(),
            line: Some(item.line()),
            config_field: None,
        });
        if let Some(line) = item.text() {
            append(&mut commands, line, reader)?;
        }
        // A command that is a list has each of its words quoted.
        for word in item.items() {
            let text = match word.value() {
                Value::Text(text) | Value::Number(text) => text.as_ref(),
                _ => "value",
            };
            append(
                &mut commands,
                &format!("'{}' ", text.replace('\'', r"'\''")),
                reader,
            )?;
        }
        commands.text.push('\n');
    }
    Some(commands)
}

fn append(commands: &mut Commands, text: &str, reader: &mut Reader) -> Option<()> {
    // Aliases can repeat one long command.
    reader
        .spend(text.len() + 8, "list of commands")
        .then(|| commands.text.push_str(text))
}

fn new_ext4_mounts(root: Node) -> Vec<String> {
    let items = |key| {
        root.get(key)
            .into_iter()
            .flat_map(Node::items)
            .take(MAX_DISKS)
    };
    let mut names = Vec::new();
    for disk in items("fs_setup") {
        let text = |key| disk.get(key).and_then(Node::text);
        if text("filesystem").is_some_and(|name| name.starts_with("ext")) {
            names.extend(text("label"));
            names.extend(text("device"));
        }
    }
    let mount_point = |mount: Node| {
        let mut words = mount.items();
        let source = words.next()?.text()?;
        let target = words.next()?.text()?;
        let source = source
            .trim_start_matches("LABEL=")
            .trim_start_matches("/dev/disk/by-label/");
        names
            .contains(&source.trim_end_matches("-part1"))
            .then(|| target.to_owned())
    };
    items("mounts").filter_map(mount_point).collect()
}
