//! Reaches a workload cluster with its kubeconfig Secret, which whoever owns that cluster can write.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use kube::config::{KubeConfigOptions, Kubeconfig};

use super::api::Api;
use super::{Object, Secret, SecretKey, kind};

pub async fn connect(management: &Api, namespace: &str, cluster: &str, timeout: Duration) -> anyhow::Result<Api> {
    let name = format!("{cluster}-kubeconfig");
    let object: Object = management
        .get(kind::SECRET, namespace, &name)
        .await?
        .with_context(|| format!("Secret {name} was not found"))?;
    let secret = Secret::parse(&object);
    let text = secret
        .data(SecretKey::Value)
        .payload()
        .map(|payload| String::from_utf8_lossy(payload.expose()))
        .unwrap_or_default();
    let invalid = || anyhow!("Secret {name} is not a usable kubeconfig");
    let kubeconfig = Kubeconfig::from_yaml(&text).map_err(|_| invalid())?;
    refuse_local_access(&kubeconfig).with_context(|| format!("Secret {name} is not used"))?;
    let config =
        kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.map_err(|_| invalid())?;
    Api::new(config, 1, timeout)
}

fn refuse_local_access(kubeconfig: &Kubeconfig) -> anyhow::Result<()> {
    let mut users = kubeconfig.auth_infos.iter().filter_map(|named| named.auth_info.as_ref());
    let mut clusters = kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref());
    if users.clone().any(|user| user.exec.is_some() || user.auth_provider.is_some()) {
        bail!("it would run a command");
    }
    if users.any(|user| user.token_file.is_some() || user.client_certificate.is_some() || user.client_key.is_some())
        || clusters.any(|cluster| cluster.certificate_authority.is_some())
    {
        bail!("it would read a local file");
    }
    Ok(())
}
