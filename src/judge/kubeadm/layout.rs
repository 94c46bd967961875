//! The text that each field of a KubeadmConfig becomes, in the order of the payload.
//!
//! Only lines that every Cluster API 1.x writes alike are compared.

use super::command_line;
use super::spec::{ConfigSpec, DiskSetup, File, Ntp, Scalar, Scalars, User};
use crate::lenient::Lenient;

pub const PREAMBLE: &str = "## template: jinja\n#cloud-config\n\nwrite_files:\n-   path: ";
pub const CONFIG_FILE: &str = "-   path: /run/kubeadm/kubeadm";
pub const SENTINEL: &str = "/run/cluster-api/bootstrap-success.complete";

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

#[derive(Clone)]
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

pub fn layout(spec: &ConfigSpec) -> Vec<Section> {
    let mut writer = Writer { sections: Vec::new(), part: Part::KubeadmFile, field: String::new() };
    writer.push(Compare::Not, "## template: jinja\n#cloud-config\n\nwrite_files:\n");
    writer.files(&spec.files);
    writer.begin(Part::KubeadmFile, String::new());
    writer.push(Compare::LineStart(CONFIG_FILE), format!("{CONFIG_FILE}.yaml\n    content: |\n      ---\n"));

    let mut count = 0;
    let mut commands = |writer: &mut Writer, field: &str, commands: &[Scalar]| {
        for (index, command) in commands.iter().enumerate() {
            count += 1;
            writer.begin(Part::Command(count), format!("{field}[{index}]"));
            writer.push(Compare::Whole, command_line(&command.printed().unwrap_or_default()));
        }
        writer.begin(Part::FinalCommand, String::new());
    };
    if !spec.boot_commands.is_empty() {
        writer.push(Compare::Not, "bootcmd:\n");
        commands(&mut writer, "bootCommands", &spec.boot_commands);
    }
    writer.push(Compare::Not, "runcmd:\n");
    commands(&mut writer, "preKubeadmCommands", &spec.pre_kubeadm_commands);
    writer.push(Compare::KubeadmCommand, format!("  - kubeadm && echo success > {SENTINEL}\n"));
    commands(&mut writer, "postKubeadmCommands", &spec.post_kubeadm_commands);

    writer.time(&spec.ntp);
    writer.users(&spec.users);
    writer.disks(&spec.disk_setup);
    writer.mounts(&spec.mounts);
    writer.sections
}

/// What an Ignition payload must name: paths, users, and the lines of the script that runs kubeadm.
pub fn ignition_items(spec: &ConfigSpec) -> impl Iterator<Item = (Part, &str)> {
    let files = spec.files.iter().enumerate().map(|(index, file)| (Part::File(index), file.path.text()));
    let users = spec.users.iter().enumerate().map(|(index, user)| (Part::User(index), user.name.text()));
    let commands = spec.pre_kubeadm_commands.iter().chain(spec.post_kubeadm_commands.iter()).enumerate();
    let lines = commands
        .flat_map(|(index, command)| command.text().split(['\n', '\r']).map(move |line| (Part::Command(index), line)));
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

    fn line(&mut self, start: &str, value: &Scalar) {
        self.push(Compare::Whole, format!("{start}{}\n", value.printed().unwrap_or_default()));
    }

    /// The line of a field, if it is set.
    fn optional(&mut self, start: &'static str, value: &Scalar) {
        if value.is_false() {
            // Older controllers write `true` for a flag that is set to false.
            self.push(Compare::LineStart(start), format!("{start}false\n"));
        } else if value.printed().is_some() {
            self.line(start, value);
        }
    }

    fn list(&mut self, heading: &str, list: &[Scalar]) {
        if !list.is_empty() {
            self.push(Compare::Whole, heading);
        }
        list.iter().for_each(|item| self.line("      - ", item));
    }

    fn files(&mut self, files: &[Lenient<File>]) {
        for (index, file) in files.iter().enumerate() {
            self.begin(Part::File(index), format!("files[{index}]"));
            self.line("-   path: ", &file.path);
            let settings = [
                ("encoding", &file.encoding, "\""),
                ("owner", &file.owner, ""),
                ("permissions", &file.permissions, "'"),
            ];
            for (key, value, quote) in settings {
                if let Some(value) = value.printed() {
                    self.push(Compare::Not, format!("    {key}: {quote}{value}{quote}\n"));
                }
            }
            if let Some(content) = file.literal_content() {
                self.field += ".content";
                self.push(Compare::Whole, format!("    content: |\n      {}\n", content.replace('\n', "\n      ")));
            }
        }
    }

    fn time(&mut self, ntp: &Ntp) {
        if ntp.enabled.is_some() || !ntp.servers.is_empty() {
            self.begin(Part::Time, "ntp".to_owned());
            self.push(Compare::Whole, "ntp:\n");
            self.push(Compare::Whole, "  servers:\n");
            ntp.servers.iter().for_each(|server| self.line("    - ", server));
        }
    }

    fn users(&mut self, users: &[Lenient<User>]) {
        if !users.is_empty() {
            self.begin(Part::User(0), String::new());
            self.push(Compare::Whole, "users:\n");
        }
        for (index, user) in users.iter().enumerate() {
            self.begin(Part::User(index), format!("users[{index}]"));
            self.line("  - name: ", &user.name);
            if user.passwd_from.is_some() {
                self.push(Compare::LineStart("    passwd:"), "    passwd: from-a-secret\n");
            } else {
                self.optional("    passwd: ", &user.passwd);
            }
            self.optional("    gecos: ", &user.gecos);
            self.optional("    groups: ", &user.groups);
            self.optional("    homedir: ", &user.home_dir);
            self.optional("    inactive: ", &user.inactive);
            self.optional("    lock_passwd: ", &user.lock_password);
            self.optional("    shell: ", &user.shell);
            self.optional("    primary_group: ", &user.primary_group);
            self.optional("    sudo: ", &user.sudo);
            self.list("    ssh_authorized_keys:\n", &user.ssh_authorized_keys);
        }
    }

    fn disks(&mut self, setup: &DiskSetup) {
        let (partitions, filesystems) = (setup.partitions.len(), setup.filesystems.len());
        if partitions + filesystems == 0 {
            return;
        }
        self.begin(Part::Disk(0), String::new());
        self.push(Compare::Whole, "disk_setup:\n");
        for (index, partition) in setup.partitions.iter().enumerate() {
            self.begin(Part::Disk(index), format!("diskSetup.partitions[{index}]"));
            self.push(Compare::Whole, format!("  {}:\n", partition.device.printed().unwrap_or_default()));
        }
        self.begin(Part::Disk(if filesystems > 0 { partitions } else { partitions - 1 }), String::new());
        self.push(Compare::Whole, "fs_setup:\n");
        for (index, filesystem) in setup.filesystems.iter().enumerate() {
            self.begin(Part::Disk(partitions + index), format!("diskSetup.filesystems[{index}]"));
            self.line("  - label: ", &filesystem.label);
            self.line("    filesystem: ", &filesystem.filesystem);
            self.line("    device: ", &filesystem.device);
            self.optional("    partition: ", &filesystem.partition);
            self.optional("    overwrite: ", &filesystem.overwrite);
            self.optional("    replace_fs: ", &filesystem.replace_fs);
            self.list("    extra_opts:\n", &filesystem.extra_opts);
        }
    }

    fn mounts(&mut self, mounts: &[Scalars]) {
        if !mounts.is_empty() {
            self.begin(Part::Mount(0), String::new());
            self.push(Compare::Whole, "mounts:\n");
        }
        for (index, mount) in mounts.iter().enumerate() {
            self.begin(Part::Mount(index), format!("mounts[{index}]"));
            for (position, word) in mount.iter().enumerate() {
                self.line(if position == 0 { "  - - " } else { "    - " }, word);
            }
        }
    }
}
