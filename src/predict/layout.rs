//! The text that each field of a KubeadmConfig becomes, in the order of the payload.
//!
//! Only lines that every Cluster API 1.x writes alike are compared.

use crate::lenient::Lenient;
use crate::model::config_spec::{ConfigSpec, DiskSetup, File, Ntp, Scalar, Scalars, User};
use crate::payload::declared::Item;
use crate::payload::kubeadm::{CONFIG_FILE, SENTINEL};
use crate::syntax::go_quoting::command_line;

/// How a section is looked for in a payload.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compare {
    Whole,
    LineStart(&'static str),
    KubeadmCommand,
    Not,
}

#[derive(Clone)]
pub struct Section {
    pub item: Item,
    /// The field that gave the text, such as `files[1].content`,
    /// or nothing for the controller's own.
    pub field: String,
    pub text: String,
    pub compare: Compare,
}

impl Section {
    /// Whether it stands for the whole of kubeadm's config file.
    pub fn is_kubeadm_file(&self) -> bool {
        self.compare == Compare::LineStart(CONFIG_FILE)
    }

    /// Whether it is a file's content.
    pub fn is_content(&self) -> bool {
        self.field.ends_with(".content") || self.field.ends_with(".contentFrom")
    }
}

pub fn layout(spec: &ConfigSpec) -> Vec<Section> {
    let mut writer = Writer {
        sections: Vec::new(),
        item: Item::KubeadmFile,
        field: String::new(),
    };
    writer.push(
        Compare::Not,
        "## template: jinja\n#cloud-config\n\nwrite_files:\n",
    );
    writer.files(&spec.files);
    writer.begin(Item::KubeadmFile, String::new());
    writer.push(
        Compare::LineStart(CONFIG_FILE),
        format!("{CONFIG_FILE}.yaml\n    content: |\n      ---\n"),
    );

    let mut count = 0;
    let mut commands = |writer: &mut Writer, field: &str, commands: &[Scalar]| {
        for (index, command) in commands.iter().enumerate() {
            count += 1;
            writer.begin(Item::Command(count), format!("{field}[{index}]"));
            writer.push(
                Compare::Whole,
                command_line(&command.printed().unwrap_or_default()),
            );
        }
        writer.begin(Item::FinalCommand, String::new());
    };
    if !spec.boot_commands.is_empty() {
        writer.push(Compare::Not, "bootcmd:\n");
        commands(&mut writer, "bootCommands", &spec.boot_commands);
    }
    writer.push(Compare::Not, "runcmd:\n");
    commands(
        &mut writer,
        "preKubeadmCommands",
        &spec.pre_kubeadm_commands,
    );
    writer.push(
        Compare::KubeadmCommand,
        format!("  - kubeadm && echo success > {SENTINEL}\n"),
    );
    commands(
        &mut writer,
        "postKubeadmCommands",
        &spec.post_kubeadm_commands,
    );

    writer.time(&spec.ntp);
    writer.users(&spec.users);
    writer.disks(&spec.disk_setup);
    writer.mounts(&spec.mounts);
    writer.sections
}

struct Writer {
    sections: Vec<Section>,
    item: Item,
    field: String,
}

impl Writer {
    fn begin(&mut self, item: Item, field: String) {
        self.item = item;
        self.field = field;
    }

    fn push(&mut self, compare: Compare, text: impl Into<String>) {
        self.sections.push(Section {
            item: self.item,
            field: self.field.clone(),
            text: text.into(),
            compare,
        });
    }

    fn line(&mut self, start: &str, value: &Scalar) {
        self.push(
            Compare::Whole,
            format!("{start}{}\n", value.printed().unwrap_or_default()),
        );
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
            self.begin(Item::File(index), format!("files[{index}]"));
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
            if *file.append {
                self.push(Compare::Not, "    append: true\n");
            }
            if let Some(content) = file.literal_content() {
                self.field += if file.content_from.is_some() {
                    ".contentFrom"
                } else {
                    ".content"
                };
                self.push(
                    Compare::Whole,
                    format!(
                        "    content: |\n      {}\n",
                        content.replace('\n', "\n      ")
                    ),
                );
            }
        }
    }

    fn time(&mut self, ntp: &Ntp) {
        if ntp.enabled.is_some() || !ntp.servers.is_empty() {
            self.begin(Item::Time, "ntp".to_owned());
            self.push(Compare::Whole, "ntp:\n");
            self.push(Compare::Whole, "  servers:\n");
            ntp.servers
                .iter()
                .for_each(|server| self.line("    - ", server));
        }
    }

    fn users(&mut self, users: &[Lenient<User>]) {
        if !users.is_empty() {
            self.begin(Item::User(0), String::new());
            self.push(Compare::Whole, "users:\n");
        }
        for (index, user) in users.iter().enumerate() {
            self.begin(Item::User(index), format!("users[{index}]"));
            self.line("  - name: ", &user.name);
            if user.passwd_from.is_some() {
                self.push(
                    Compare::LineStart("    passwd:"),
                    "    passwd: from-a-secret\n",
                );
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
        let partitions = setup.partitions.len();
        let filesystems = setup.filesystems.len();
        if partitions + filesystems == 0 {
            return;
        }
        self.begin(Item::Disk(0), String::new());
        self.push(Compare::Whole, "disk_setup:\n");
        for (index, partition) in setup.partitions.iter().enumerate() {
            self.begin(Item::Disk(index), format!("diskSetup.partitions[{index}]"));
            self.push(
                Compare::Whole,
                format!("  {}:\n", partition.device.printed().unwrap_or_default()),
            );
        }
        self.begin(
            Item::Disk(if filesystems > 0 {
                partitions
            } else {
                partitions - 1
            }),
            String::new(),
        );
        self.push(Compare::Whole, "fs_setup:\n");
        for (index, filesystem) in setup.filesystems.iter().enumerate() {
            self.begin(
                Item::Disk(partitions + index),
                format!("diskSetup.filesystems[{index}]"),
            );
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
            self.begin(Item::Mount(0), String::new());
            self.push(Compare::Whole, "mounts:\n");
        }
        for (index, mount) in mounts.iter().enumerate() {
            self.begin(Item::Mount(index), format!("mounts[{index}]"));
            for (position, word) in mount.iter().enumerate() {
                self.line(if position == 0 { "  - - " } else { "    - " }, word);
            }
        }
    }
}
