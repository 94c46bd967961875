//! The fields of a bootstrap config that shape its payload. They hold secrets, so none has `Debug`.

use serde::Deserialize;
use serde_json::Value;

use crate::lenient::{Lenient, List, Text, items};
use crate::payload::has_drive_letter;

/// A string, a number or a boolean.
#[derive(Default, Deserialize)]
pub struct Scalar(Value);

impl Scalar {
    /// As Go's templates print it, if it is set.
    pub fn printed(&self) -> Option<String> {
        match &self.0 {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Bool(_) | Value::Number(_) => Some(self.0.to_string()),
            _ => None,
        }
    }

    pub fn text(&self) -> &str {
        self.0.as_str().unwrap_or_default()
    }

    pub fn is_false(&self) -> bool {
        self.0 == false
    }
}

pub type Scalars = Lenient<Vec<Scalar>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConfigSpec {
    pub format: Text,
    pub files: List<File>,
    pub boot_commands: Scalars,
    pub pre_kubeadm_commands: Scalars,
    pub post_kubeadm_commands: Scalars,
    pub ntp: Lenient<Ntp>,
    pub users: List<User>,
    pub disk_setup: Lenient<DiskSetup>,
    pub mounts: Lenient<Vec<Scalars>>,
    pub cluster_configuration: Option<Value>,
    pub init_configuration: Option<Value>,
    pub join_configuration: Option<Value>,
    pub ignition: Lenient<Ignition>,
    /// What RKE2 and k3s run after their sentinel.
    #[serde(rename = "postRKE2Commands", alias = "postK3sCommands")]
    pub final_commands: Scalars,
    /// These two are RKE2's.
    pub gzip_user_data: Lenient<bool>,
    pub additional_user_data: Text,
    /// What RKE2 and k3s pass on to the kubelet.
    pub kubelet_args: Scalars,
    pub node_labels: Scalars,
    pub node_taints: Scalars,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ValueFrom {
    pub secret: Lenient<SecretKeyRef>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SecretKeyRef {
    pub name: Text,
    pub key: Text,
}

impl ConfigSpec {
    pub fn is_ignition(&self) -> bool {
        *self.format == "ignition"
    }

    /// Each Secret's key that the controller must read to render it, with the field that names it.
    pub fn sources(&self) -> Vec<(String, &SecretKeyRef)> {
        let mut sources = Vec::new();
        for (index, file) in self.files.iter().enumerate() {
            let field = || format!("files[{index}].contentFrom");
            sources.extend(
                file.content_from
                    .as_ref()
                    .map(|from| (field(), &*from.secret)),
            );
        }
        for (index, user) in self.users.iter().enumerate() {
            let field = || format!("users[{index}].passwdFrom");
            sources.extend(
                user.passwd_from
                    .as_ref()
                    .map(|from| (field(), &*from.secret)),
            );
        }
        sources.retain(|(_, source)| !source.name.is_empty());
        sources
    }

    /// The controller fills in the cluster's own unless the config has some.
    pub fn pinned_ca_hashes(&self) -> Vec<&str> {
        let Some(join) = &self.join_configuration else {
            return Vec::new();
        };
        items(&join["discovery"]["bootstrapToken"]["caCertHashes"])
            .filter_map(Value::as_str)
            .collect()
    }

    /// Whether a command that runs before kubeadm, or a file, holds any of these strings.
    pub fn mentions(&self, strings: &[&str]) -> bool {
        let commands = self
            .boot_commands
            .iter()
            .chain(self.pre_kubeadm_commands.iter());
        let files = self
            .files
            .iter()
            .flat_map(|file| [&file.path, &file.content]);
        let additional = self
            .ignition
            .container_linux_config
            .additional_config
            .as_str();
        let mut texts = commands.chain(files).map(Scalar::text).chain([additional]);
        texts.any(|text| strings.iter().any(|string| text.contains(string)))
    }

    /// Whether it has a path, a command or a container runtime that only Windows has.
    pub fn is_for_windows(&self) -> bool {
        let socket = self
            .join_configuration
            .as_ref()
            .and_then(|join| join["nodeRegistration"]["criSocket"].as_str());
        socket.is_some_and(|socket| socket.starts_with("npipe:"))
            || self
                .files
                .iter()
                .any(|file| has_drive_letter(file.path.text()))
            || self
                .pre_kubeadm_commands
                .iter()
                .any(|command| command.text().starts_with("powershell"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct File {
    pub path: Scalar,
    pub encoding: Scalar,
    pub owner: Scalar,
    pub permissions: Scalar,
    pub append: Lenient<bool>,
    pub content: Scalar,
    pub content_from: Option<Lenient<ValueFrom>>,
    /// What `content_from` names, if that has been read.
    #[serde(skip)]
    pub fetched: Option<String>,
    pub content_format: Text,
}

impl File {
    /// `None` where the controller fills the content in.
    pub fn literal_content(&self) -> Option<String> {
        if *self.content_format == "Template" {
            None
        } else if self.content_from.is_some() {
            self.fetched.clone()
        } else {
            self.content.printed()
        }
    }

    pub fn is_encoded(&self) -> bool {
        !self.encoding.text().is_empty()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ignition {
    pub container_linux_config: Lenient<ContainerLinuxConfig>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerLinuxConfig {
    pub additional_config: Text,
    pub strict: Lenient<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Ntp {
    pub enabled: Lenient<Option<bool>>,
    pub servers: Scalars,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct User {
    pub name: Scalar,
    pub passwd: Scalar,
    pub passwd_from: Option<Lenient<ValueFrom>>,
    pub gecos: Scalar,
    pub groups: Scalar,
    pub home_dir: Scalar,
    pub inactive: Scalar,
    pub lock_password: Scalar,
    pub shell: Scalar,
    pub primary_group: Scalar,
    pub sudo: Scalar,
    pub ssh_authorized_keys: Scalars,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DiskSetup {
    pub partitions: List<Partition>,
    pub filesystems: List<Filesystem>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Partition {
    pub device: Scalar,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Filesystem {
    pub label: Scalar,
    pub filesystem: Scalar,
    pub device: Scalar,
    pub partition: Scalar,
    pub overwrite: Scalar,
    #[serde(rename = "replaceFS")]
    pub replace_fs: Scalar,
    pub extra_opts: Scalars,
}
