//! The providers whose configs are judged before they are rendered.
//! The others' are read in kubeadm's terms.

use serde::Deserialize;
use serde_json::Value;

use super::config_spec::ConfigSpec;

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
                ("kubeletArgs", "agentConfig.kubelet.extraArgs"),
                ("nodeLabels", "agentConfig.nodeLabels"),
                ("nodeTaints", "agentConfig.nodeTaints"),
                (
                    "additionalUserData",
                    "agentConfig.additionalUserData.config",
                ),
            ],
            Self::K3s => &[
                ("files", "files"),
                ("preKubeadmCommands", "preK3sCommands"),
                ("postKubeadmCommands", "postK3sCommands"),
                ("kubeletArgs", "agentConfig.kubeletArgs"),
                ("nodeLabels", "agentConfig.nodeLabels"),
                ("nodeTaints", "agentConfig.nodeTaints"),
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
        let renamed = |(name, own): &(&str, &str)| {
            (
                name.to_string(),
                own.split('.').fold(config, |it, key| &it[key]).clone(),
            )
        };
        match self {
            Self::Kubeadm => ConfigSpec::deserialize(config),
            _ => ConfigSpec::deserialize(self.fields().iter().map(renamed).collect::<Value>()),
        }
        .unwrap_or_default()
    }

    /// What this provider's config calls one of kubeadm's fields.
    pub fn own_field(self, field: String) -> String {
        let mut fields = self.fields().iter();
        fields
            .find_map(|(name, own)| Some(format!("{own}{}", field.strip_prefix(name)?)))
            .unwrap_or(field)
    }
}
