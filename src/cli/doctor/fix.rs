//! What closes a gap, and the command for it.

use serde_json::Value;

use crate::cluster::connect::ClusterArgs;
use crate::text::shell_word;

/// Where a release that is built for a registry has its chart.
const REGISTRY: Option<&str> = option_env!("BOOTCHECK_REGISTRY");
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone)]
pub enum Fix {
    Install,
    /// Applies the chart's objects again.
    Reapply,
    /// Chart values, as `--set` takes them.
    Set(String),
    /// A whole command, which is the same however the chart was installed.
    Command(String),
    /// Makes an identity in Azure, and gives it to the monitor.
    Identity(Identity),
}

#[derive(Clone)]
pub struct Identity {
    /// Of the management cluster's service account tokens.
    pub issuer: String,
    pub subscription: String,
    pub location: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Advice {
    pub sentence: Option<String>,
    pub command: Option<String>,
}

impl Advice {
    pub fn saying(sentence: String) -> Self {
        Self {
            sentence: Some(sentence),
            command: None,
        }
    }

    fn running(command: String) -> Self {
        Self {
            sentence: None,
            command: Some(command),
        }
    }
}

/// How the chart was installed.
pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    /// Of the webhook's Deployment.
    pub metadata: &'a Value,
    pub connection: &'a ClusterArgs,
}

impl Release<'_> {
    pub fn advice(&self, fix: &Fix) -> Advice {
        let upgrade = self.helm_upgrade();
        match (fix, upgrade) {
            (Fix::Install, _) => Advice::running(self.helm_install()),
            (Fix::Command(command), _) => Advice::running(command.clone()),
            (Fix::Reapply, Some(upgrade)) => self.upgrading(upgrade),
            (Fix::Reapply, None) => Advice::saying("Apply the chart again.".to_owned()),
            (Fix::Set(values), Some(upgrade)) => {
                self.upgrading(format!("{upgrade} --set {}", shell_word(values)))
            }
            (Fix::Set(values), None) => {
                Advice::saying(format!("Set {values} in {}.", self.place_of_values()))
            }
            (Fix::Identity(identity), Some(upgrade)) => {
                // In a plain pipe, Helm would succeed after az has failed.
                let az = self.az(identity);
                self.upgrading(format!(
                    "values=$({az}) && echo \"$values\" | {upgrade} -f -"
                ))
            }
            (Fix::Identity(identity), None) => Advice {
                sentence: Some(format!(
                    "Add what this prints to {}.",
                    self.place_of_values()
                )),
                command: Some(self.az(identity)),
            },
        }
    }

    fn upgrading(&self, command: String) -> Advice {
        let is_local = self.annotation("bootcheck.dev/chart").is_none();
        let place = "Run this in the archive of the installed version.";
        Advice {
            sentence: is_local.then(|| place.to_owned()),
            command: Some(command),
        }
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata["annotations"][key].as_str()
    }

    fn flux_release(&self) -> Option<&str> {
        self.metadata["labels"]["helm.toolkit.fluxcd.io/name"].as_str()
    }

    fn place_of_values(&self) -> String {
        match self.flux_release() {
            Some(name) => format!("the values of HelmRelease {name}"),
            None => "the values from which the chart is rendered".to_owned(),
        }
    }

    fn helm_install(&self) -> String {
        let chart = match REGISTRY {
            Some(registry) => format!("oci://{registry}/charts/bootcheck --version {VERSION}"),
            None => "manifests/chart --set image.repository=REGISTRY/bootcheck".to_owned(),
        };
        format!(
            "helm install {} {chart} -n {} --create-namespace --wait{}",
            shell_word(self.name),
            shell_word(self.namespace),
            self.connection.helm_flags()
        )
    }

    /// `None` unless Helm alone manages it. Flux would undo the change, and Argo CD makes no release.
    fn helm_upgrade(&self) -> Option<String> {
        self.annotation("meta.helm.sh/release-name")?;
        if self.flux_release().is_some() {
            return None;
        }
        // The version is named, so that closing a gap is never an upgrade.
        let published = self
            .annotation("bootcheck.dev/chart")
            .zip(self.annotation("bootcheck.dev/chart-version"));
        let chart = match published {
            Some((chart, version)) => {
                format!("{} --version {}", shell_word(chart), shell_word(version))
            }
            None => "manifests/chart".to_owned(),
        };
        Some(format!(
            "helm upgrade {} {chart} -n {}{} --reuse-values --wait",
            shell_word(self.name),
            shell_word(self.namespace),
            self.connection.helm_flags()
        ))
    }

    /// It prints the chart's values for the new identity.
    fn az(&self, identity: &Identity) -> String {
        let template = match self.annotation("bootcheck.dev/azure-template") {
            Some(url) => format!("--template-uri {}", shell_word(url)),
            None => "--template-file manifests/azure/identity.json".to_owned(),
        };
        let issuer = format!("issuer={}", identity.issuer);
        let account = format!(
            "subject=system:serviceaccount:{}:{}-monitor",
            self.namespace, self.name
        );
        format!(
            "az deployment sub create -n bootcheck --subscription {} -l {} {template} -p {} {} \
            --query properties.outputs.values.value -o json",
            shell_word(&identity.subscription),
            shell_word(&identity.location),
            shell_word(&issuer),
            shell_word(&account)
        )
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn advice(metadata: Value, fix: &Fix) -> Advice {
        let connection = ClusterArgs {
            context: Some("prod east".to_owned()),
            ..ClusterArgs::default()
        };
        let release = Release {
            name: "guard",
            namespace: "home",
            metadata: &metadata,
            connection: &connection,
        };
        release.advice(fix)
    }

    #[test]
    fn a_published_chart_is_upgraded_to_its_own_version_in_the_cluster_that_was_checked() {
        let annotations = json!({
            "meta.helm.sh/release-name": "guard",
            "bootcheck.dev/chart": "oci://registry/charts/bootcheck",
            "bootcheck.dev/chart-version": "1.2.3",
        });
        let fix = Fix::Set("mode=enforce".to_owned());
        let command = advice(json!({"annotations": annotations}), &fix).command;
        assert_eq!(
            shlex::split(&command.unwrap()).unwrap().join("|"),
            "helm|upgrade|guard|oci://registry/charts/bootcheck|--version|1.2.3|-n|home|\
            --kube-context|prod east|--reuse-values|--wait|--set|mode=enforce"
        );
    }

    #[test]
    fn what_helm_does_not_manage_alone_gets_no_helm_command() {
        let fix = Fix::Set("mode=enforce".to_owned());
        let of_flux = json!({
            "annotations": {"meta.helm.sh/release-name": "guard"},
            "labels": {"helm.toolkit.fluxcd.io/name": "apps"},
        });
        for (metadata, place) in [
            (of_flux, "the values of HelmRelease apps"),
            (json!({}), "the values from which the chart is rendered"),
        ] {
            let expected = Advice::saying(format!("Set mode=enforce in {place}."));
            assert_eq!(advice(metadata, &fix), expected);
        }
    }
}
