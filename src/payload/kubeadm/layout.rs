//! The text that each field of a KubeadmConfig becomes, in the order of the payload.
//!
//! Only lines that every Cluster API 1.x writes alike are compared.

use serde_json::Value;

use super::command_line;

pub const PREAMBLE: &str = "## template: jinja\n#cloud-config\n\nwrite_files:\n-   path: ";
pub const CONFIG_FILE: &str = "-   path: /run/kubeadm/kubeadm";
const SENTINEL: &str = "/run/cluster-api/bootstrap-success.complete";

/// The declared thing that some text belongs to. The index tells one from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    File(usize),
    KubeadmFile,
    Command(usize),
    /// The provider's own last command.
    FinalCommand,
    Time,
    User(usize),
    Disk(usize),
    Mount(usize),
}

impl Part {
    pub fn noun(self) -> Option<&'static str> {
        match self {
            Self::File(_) => Some("file"),
            Self::Command(_) => Some("command"),
            Self::User(_) => Some("user"),
            Self::Time => Some("time setting"),
            Self::Disk(_) => Some("disk setting"),
            Self::Mount(_) => Some("mount"),
            Self::KubeadmFile | Self::FinalCommand => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compare {
    Whole,
    LineStart(&'static str),
    KubeadmCommand,
    Not,
}

pub struct Section {
    pub part: Part,
    /// The field that gave the text, such as `files[1].content`, or nothing for the controller's own.
    pub field: String,
    pub text: String,
    pub compare: Compare,
}

/// Whether the text starts as the controller's do, or ends before it could differ.
pub fn begins_as_rendered(text: &[u8]) -> bool {
    text.starts_with(PREAMBLE.as_bytes()) || PREAMBLE.as_bytes().starts_with(text)
}

/// Users' commands are in double quotes; the controller's own is bare, or in single quotes for `init`.
pub fn is_kubeadm_command(line: &[u8]) -> bool {
    match line.trim_ascii_end().strip_prefix(b"  - ") {
        Some([b'\'', command @ .., b'\'']) => command.ends_with(SENTINEL.as_bytes()),
        None | Some([b'\'' | b'"', ..]) => false,
        Some(command) => command.ends_with(SENTINEL.as_bytes()),
    }
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

/// A value as Go's templates print it, if it is set.
fn printed(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => (!text.is_empty()).then(|| text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

pub fn layout(spec: &Value) -> Vec<Section> {
    let mut writer = Writer { sections: Vec::new(), part: Part::KubeadmFile, field: String::new() };
    writer.push(Compare::Not, "## template: jinja\n#cloud-config\n\nwrite_files:\n");
    writer.files(&spec["files"]);
    writer.begin(Part::KubeadmFile, String::new());
    writer.push(Compare::LineStart(CONFIG_FILE), format!("{CONFIG_FILE}.yaml\n    content: |\n      ---\n"));

    let mut count = 0;
    let mut commands = |writer: &mut Writer, field: &str| {
        for (index, command) in items(&spec[field]) {
            count += 1;
            writer.begin(Part::Command(count), format!("{field}[{index}]"));
            writer.push(Compare::Whole, command_line(&printed(command).unwrap_or_default()));
        }
        writer.begin(Part::FinalCommand, String::new());
    };
    if items(&spec["bootCommands"]).next().is_some() {
        writer.push(Compare::Not, "bootcmd:\n");
        commands(&mut writer, "bootCommands");
    }
    writer.push(Compare::Not, "runcmd:\n");
    commands(&mut writer, "preKubeadmCommands");
    writer.push(Compare::KubeadmCommand, format!("  - kubeadm && echo success > {SENTINEL}\n"));
    commands(&mut writer, "postKubeadmCommands");

    writer.time(&spec["ntp"]);
    writer.users(&spec["users"]);
    writer.disks(&spec["diskSetup"]);
    writer.mounts(&spec["mounts"]);
    writer.sections
}

/// What an Ignition payload must name: paths, users, and the lines of the script that runs kubeadm.
pub fn ignition_items(spec: &Value) -> impl Iterator<Item = (Part, &str)> {
    let files = items(&spec["files"]).filter_map(|(index, file)| Some((Part::File(index), file["path"].as_str()?)));
    let users = items(&spec["users"]).filter_map(|(index, user)| Some((Part::User(index), user["name"].as_str()?)));
    let commands = items(&spec["preKubeadmCommands"]).chain(items(&spec["postKubeadmCommands"])).enumerate();
    let lines = commands.flat_map(|(index, (_, command))| {
        command.as_str().unwrap_or_default().split(['\n', '\r']).map(move |line| (Part::Command(index), line))
    });
    let own = [(Part::FinalCommand, "/etc/kubeadm.sh"), (Part::KubeadmFile, "/etc/kubeadm.yml")];
    // The controller passes these through YAML, which may rewrite anything but plain ASCII.
    let survives = |part: Part, text: &str| match part {
        Part::Command(_) => text.is_ascii(),
        _ => text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)),
    };
    let all = files.chain(users).chain(lines).chain(own).map(|(part, text)| (part, text.trim()));
    all.filter(move |(part, text)| !text.is_empty() && survives(*part, text))
}

struct Writer {
    sections: Vec<Section>,
    part: Part,
    field: String,
}

impl Writer {
    fn begin(&mut self, part: Part, field: String) {
        (self.part, self.field) = (part, field);
    }

    fn push(&mut self, compare: Compare, text: impl Into<String>) {
        self.sections.push(Section { part: self.part, field: self.field.clone(), text: text.into(), compare });
    }

    fn line(&mut self, start: &str, value: &Value) {
        self.push(Compare::Whole, format!("{start}{}\n", printed(value).unwrap_or_default()));
    }

    /// The lines of the fields that are set, as `(field, start of its line)`.
    fn optional(&mut self, object: &Value, fields: &[(&str, &'static str)]) {
        for (field, start) in fields {
            match &object[field] {
                // Older controllers write `true` for a flag that is set to false.
                Value::Bool(false) => self.push(Compare::LineStart(start), format!("{start}false\n")),
                value if printed(value).is_some() => self.line(start, value),
                _ => {}
            }
        }
    }

    fn files(&mut self, files: &Value) {
        for (index, file) in items(files) {
            self.begin(Part::File(index), format!("files[{index}]"));
            self.line("-   path: ", &file["path"]);
            for (field, quote) in [("encoding", "\""), ("owner", ""), ("permissions", "'")] {
                if let Some(value) = printed(&file[field]) {
                    self.push(Compare::Not, format!("    {field}: {quote}{value}{quote}\n"));
                }
            }
            // The controller fills in these bodies, so only their paths are known.
            let is_literal = !file["contentFrom"].is_object() && file["contentFormat"] != "Template";
            if let Some(content) = printed(&file["content"]).filter(|_| is_literal) {
                self.field += ".content";
                self.push(Compare::Whole, format!("    content: |\n      {}\n", content.replace('\n', "\n      ")));
            }
        }
    }

    fn time(&mut self, ntp: &Value) {
        if ntp["enabled"].is_boolean() || items(&ntp["servers"]).next().is_some() {
            self.begin(Part::Time, "ntp".to_owned());
            self.push(Compare::Whole, "ntp:\n");
            self.push(Compare::Whole, "  servers:\n");
            items(&ntp["servers"]).for_each(|(_, server)| self.line("    - ", server));
        }
    }

    fn users(&mut self, users: &Value) {
        for (index, user) in items(users) {
            if index == 0 {
                self.begin(Part::User(0), String::new());
                self.push(Compare::Whole, "users:\n");
            }
            self.begin(Part::User(index), format!("users[{index}]"));
            self.line("  - name: ", &user["name"]);
            match user["passwdFrom"].is_object() {
                true => self.push(Compare::LineStart("    passwd:"), "    passwd: from-a-secret\n"),
                false => self.optional(user, &[("passwd", "    passwd: ")]),
            }
            self.optional(
                user,
                &[
                    ("gecos", "    gecos: "),
                    ("groups", "    groups: "),
                    ("homeDir", "    homedir: "),
                    ("inactive", "    inactive: "),
                    ("lockPassword", "    lock_passwd: "),
                    ("shell", "    shell: "),
                    ("primaryGroup", "    primary_group: "),
                    ("sudo", "    sudo: "),
                ],
            );
            self.list("    ssh_authorized_keys:\n", &user["sshAuthorizedKeys"]);
        }
    }

    fn list(&mut self, heading: &str, list: &Value) {
        for (index, item) in items(list) {
            if index == 0 {
                self.push(Compare::Whole, heading);
            }
            self.line("      - ", item);
        }
    }

    fn disks(&mut self, setup: &Value) {
        let (partitions, filesystems) = (items(&setup["partitions"]).count(), items(&setup["filesystems"]).count());
        if partitions + filesystems == 0 {
            return;
        }
        self.begin(Part::Disk(0), String::new());
        self.push(Compare::Whole, "disk_setup:\n");
        for (index, partition) in items(&setup["partitions"]) {
            self.begin(Part::Disk(index), format!("diskSetup.partitions[{index}]"));
            self.push(Compare::Whole, format!("  {}:\n", printed(&partition["device"]).unwrap_or_default()));
        }
        self.begin(Part::Disk(if filesystems > 0 { partitions } else { partitions - 1 }), String::new());
        self.push(Compare::Whole, "fs_setup:\n");
        for (index, filesystem) in items(&setup["filesystems"]) {
            self.begin(Part::Disk(partitions + index), format!("diskSetup.filesystems[{index}]"));
            self.line("  - label: ", &filesystem["label"]);
            self.line("    filesystem: ", &filesystem["filesystem"]);
            self.line("    device: ", &filesystem["device"]);
            self.optional(
                filesystem,
                &[
                    ("partition", "    partition: "),
                    ("overwrite", "    overwrite: "),
                    ("replaceFS", "    replace_fs: "),
                ],
            );
            self.list("    extra_opts:\n", &filesystem["extraOpts"]);
        }
    }

    fn mounts(&mut self, mounts: &Value) {
        for (index, mount) in items(mounts) {
            if index == 0 {
                self.begin(Part::Mount(0), String::new());
                self.push(Compare::Whole, "mounts:\n");
            }
            self.begin(Part::Mount(index), format!("mounts[{index}]"));
            for (position, word) in items(mount) {
                self.line(if position == 0 { "  - - " } else { "    - " }, word);
            }
        }
    }
}
