//! The kubeadm bootstrap controller's Ignition config, in which a unit runs one bash script.

use serde_json::Value;

use super::{field, list};
use crate::judge::node::{self, Commands, File, Item, Setup};
use crate::judge::reading::Reading;

pub const SCRIPT: &str = "/etc/kubeadm.sh";

/// `files` are those of `config`, with their bodies.
pub fn follow(config: &Value, mut files: Vec<File>, reading: &mut Reading) {
    let script = files.iter().rposition(|file| file.path == SCRIPT).and_then(|index| files.remove(index).body);
    let mut commands = Commands::of_script(script.as_deref().unwrap_or_default());
    commands.is_controllers = true;
    // The first stands for the controller's own lines, and for all where the config is not at hand.
    commands.items.push(Item::default());
    if let Some(declared) = reading.declared {
        let starts = declared.commands_in_script(&commands.text).into_iter();
        commands.items.extend(starts.map(|(offset, config_field)| Item { offset, line: None, config_field }));
    }
    let units = list(field(config, "systemd"), "units").iter();
    let texts = units
        .flat_map(|unit| list(unit, "dropins").iter().chain([unit]))
        .filter_map(|it| field(it, "contents").as_str());
    // The controller's unit names kubeadm's config only to run once.
    let other_code = texts.flat_map(str::lines).filter(|line| !line.starts_with("ConditionPathExists=")).collect();
    node::follow(&Setup { files, commands, other_code, new_ext4_mounts: Vec::new() }, reading);
}
