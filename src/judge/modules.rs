//! What a cloud-config's modules do together, in the order in which the guest runs them.

use super::node::{self, Commands, File, Interpreter, Item, Setup};
use super::reading::Reading;
use super::yaml::{Node, Value};
use super::{Guest, rendering, write_order};

/// `files` are those of `root`, with their bodies.
pub fn follow(root: Node, files: Vec<File>, reading: &mut Reading) {
    let is_linux = reading.guest == Guest::Linux;
    let Some((early, commands)) =
        script(root.get("bootcmd").filter(|_| is_linux), reading).zip(script(root.get("runcmd"), reading))
    else {
        return;
    };
    node::judge_syntax(&early, reading);
    let setup = Setup { files, commands, other_code: vec![&early.text], new_ext4_mounts: new_ext4_mounts(root) };
    let needed = node::follow(&setup, reading);
    rendering::compare(root, needed.is_some(), reading);
    if let Some(files) = root.get("write_files").filter(|_| is_linux) {
        write_order::judge(files, needed, &early.text, reading);
    }
}

/// The guest makes one script of a list of commands. `None` if that is too much work.
fn script(list: Option<Node>, reading: &mut Reading) -> Option<Commands> {
    let interpreter = if reading.guest == Guest::Linux { Interpreter::Sh } else { Interpreter::Other };
    let mut commands = Commands { interpreter, ..Commands::default() };
    for item in list.into_iter().flat_map(Node::items) {
        commands.items.push(Item { offset: commands.text.len(), line: Some(item.line()), config_field: None });
        for part in item.items().chain(item.text().map(|_| item)) {
            let text = match part.value() {
                Value::Text(text) | Value::Number(text) => text.as_ref(),
                _ => "value",
            };
            // Aliases can repeat one long command.
            reading.spend(text.len() + 8, "its commands are too long").then_some(())?;
            match item.text() {
                Some(_) => commands.text.push_str(text),
                None => commands.text.extend(["'", &text.replace('\'', r"'\''"), "' "]),
            }
        }
        commands.text.push('\n');
    }
    Some(commands)
}

fn new_ext4_mounts<'a>(root: Node<'a>) -> Vec<&'a str> {
    const MAX_DISKS: usize = 64;
    let items = |key| root.get(key).into_iter().flat_map(Node::items).take(MAX_DISKS);
    let ext4 = items("fs_setup")
        .filter(|it| it.get("filesystem").and_then(Node::text).is_some_and(|it| it.starts_with("ext")));
    let names: Vec<_> = ext4.flat_map(|it| ["label", "device"].map(|key| it.get(key)?.text())).flatten().collect();
    let mount_point = |mount: Node<'a>| {
        let mut words = mount.items().map(Node::text);
        let (source, target) = words.next()?.zip(words.next()?)?;
        let source =
            source.trim_start_matches("LABEL=").trim_start_matches("/dev/disk/by-label/").trim_end_matches("-part1");
        names.contains(&source).then_some(target)
    };
    items("mounts").filter_map(mount_point).collect()
}
