//! Bootstrap providers, and what each promises about its Secret.
//!
//! To add one, add a row here and its resource to the chart's `bootcheck.configResources`.

#[derive(Debug, PartialEq, Eq)]
pub struct Provider {
    pub name: &'static str,
    /// The config's kind in `bootstrap.cluster.x-k8s.io`.
    pub kind: &'static str,
    /// Text that every cloud-config of this provider holds near its end.
    pub end_marker: Option<EndMarker>,
    /// The config lists commands that follow the marker, one to a line.
    pub declares_final_commands: bool,
    /// The Secret is named after the machine with this suffix, instead of after the config.
    secret_suffix: Option<&'static str>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct EndMarker {
    pub text: &'static str,
    /// The text also stands in `write_files`, so it counts only after `runcmd:`.
    pub only_in_runcmd: bool,
    /// Text which shows that the user chose what runs, so that the marker may be absent.
    pub unless: Option<&'static str>,
}

const SENTINEL: EndMarker = EndMarker {
    text: "bootstrap-success.complete",
    only_in_runcmd: false,
    unless: None,
};

const fn provider(
    name: &'static str,
    kind: &'static str,
    end_marker: Option<EndMarker>,
) -> Provider {
    Provider {
        name,
        kind,
        end_marker,
        declares_final_commands: false,
        secret_suffix: None,
    }
}

const K0SMOTRON: EndMarker = EndMarker {
    unless: Some("{% set "),
    ..SENTINEL
};
const CANONICAL: EndMarker = EndMarker {
    text: "create-sentinel-bootstrap.sh",
    only_in_runcmd: true,
    unless: None,
};

pub static PROVIDERS: [Provider; 8] = [
    provider("kubeadm", "KubeadmConfig", Some(SENTINEL)),
    Provider {
        declares_final_commands: true,
        ..provider("RKE2", "RKE2Config", Some(SENTINEL))
    },
    Provider {
        declares_final_commands: true,
        ..provider("k3s", "KThreesConfig", Some(SENTINEL))
    },
    provider("k0smotron", "K0sWorkerConfig", Some(K0SMOTRON)),
    provider("k0smotron", "K0sControllerConfig", Some(K0SMOTRON)),
    provider("Canonical Kubernetes", "CK8sConfig", Some(CANONICAL)),
    provider("MicroK8s", "MicroK8sConfig", None),
    Provider {
        secret_suffix: Some("-bootstrap-data"),
        ..provider("Talos", "TalosConfig", None)
    },
];

impl Provider {
    pub fn of_kind(kind: &str) -> Option<&'static Self> {
        PROVIDERS.iter().find(|provider| provider.kind == kind)
    }

    pub fn is_kubeadm(&self) -> bool {
        self.kind == "KubeadmConfig"
    }

    /// The name under which this provider stores a machine's payload.
    pub fn secret_name(&self, config: &str, machine: &str) -> String {
        self.secret_suffix
            .map_or_else(|| config.to_owned(), |suffix| format!("{machine}{suffix}"))
    }

    /// Whether a Secret that has lost its owner,
    /// as in a restore, still looks like this provider's work.
    pub fn could_have_written(&self, payload: &[u8]) -> bool {
        if self.is_kubeadm() {
            super::kubeadm::begins_as_rendered(payload)
                || crate::text::contains(payload, "\"/etc/kubeadm.sh\"")
        } else {
            payload.starts_with(b"## template: jinja\n#cloud-config")
        }
    }

    /// A config also controls CA and token Secrets, and only the name tells them apart.
    pub fn stores_payload_in(&self, config: &str, secret: &str) -> bool {
        self.secret_suffix
            .map_or(secret == config, |suffix| secret.ends_with(suffix))
    }
}
