//! The providers whose configs are judged before they are rendered. The others' are read in kubeadm's terms.

use serde::Deserialize;
use serde_json::Value;

use super::ConfigSpec;
use super::documents::scalar;
use super::layout::{Compare, Part, SENTINEL, Section};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Renderer {
    Kubeadm,
    Rke2,
    K3s,
    MicroK8s,
}

impl Renderer {
    /// Each field as kubeadm's config calls it, and as this one does.
    fn fields(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Kubeadm => &[],
            Self::Rke2 => &[
                ("files", "files"),
                ("preKubeadmCommands", "preRKE2Commands"),
                ("postKubeadmCommands", "postRKE2Commands"),
                ("format", "agentConfig.format"),
                ("gzipUserData", "gzipUserData"),
                ("additionalUserData", "agentConfig.additionalUserData.config"),
            ],
            Self::K3s => &[
                ("files", "files"),
                ("preKubeadmCommands", "preK3sCommands"),
                ("postKubeadmCommands", "postK3sCommands"),
            ],
            Self::MicroK8s => &[
                ("files", "initConfiguration.extraWriteFiles"),
                ("bootCommands", "initConfiguration.bootCommands"),
                ("preKubeadmCommands", "initConfiguration.preRunCommands"),
                ("postKubeadmCommands", "initConfiguration.postRunCommands"),
            ],
        }
    }

    pub fn read(self, config: &Value) -> ConfigSpec {
        let renamed =
            |(name, own): &(&str, &str)| (name.to_string(), own.split('.').fold(config, |it, key| &it[key]).clone());
        match self {
            Self::Kubeadm => ConfigSpec::deserialize(config),
            _ => ConfigSpec::deserialize(self.fields().iter().map(renamed).collect::<Value>()),
        }
        .unwrap_or_default()
    }

    pub(super) fn own_field(self, field: String) -> String {
        let mut fields = self.fields().iter();
        fields.find_map(|(name, own)| Some(format!("{own}{}", field.strip_prefix(name)?))).unwrap_or(field)
    }

    /// What another provider writes in the place of one of kubeadm's sections.
    pub(super) fn text_of(self, section: &Section, spec: &ConfigSpec) -> String {
        // MicroK8s leaves its quoting to a YAML library, where the others use Go's %q.
        let command = || {
            let lists = [&spec.boot_commands, &spec.pre_kubeadm_commands, &spec.post_kubeadm_commands];
            let Part::Command(count) = section.part else { return None };
            lists.into_iter().flat_map(|list| list.iter()).nth(count - 1)?.printed()
        };
        let content = || {
            let Part::File(index) = section.part else { return None };
            spec.files[index].literal_content().filter(|_| section.field.ends_with(".content"))
        };
        match (section.compare, self) {
            (Compare::LineStart(_), _) if section.part == Part::KubeadmFile => {
                "-   path: /etc/provider/config.yaml\n    content: |\n      token: a\n".to_owned()
            }
            (Compare::KubeadmCommand, _) => format!("  - /opt/install.sh && echo success > {SENTINEL}\n"),
            (_, Self::MicroK8s) => match (command(), content()) {
                (Some(command), _) => format!("  - {}\n", scalar(&command, "    ")),
                (_, Some(content)) => format!("    content: {}\n", scalar(&content, "      ")),
                _ => section.text.clone(),
            },
            _ => section.text.clone(),
        }
    }
}
