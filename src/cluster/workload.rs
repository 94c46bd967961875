//! Reaches a workload cluster with its kubeconfig Secret, which whoever owns that cluster can write.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::Secret;
use kube::api::GetParams;
use kube::config::{KubeConfigOptions, Kubeconfig};

use super::api::{Api, ApiError};
use crate::analysis::tokens::TokenState;

async fn secret(api: &Api, namespace: &str, name: &str) -> Result<Option<Secret>, ApiError> {
    api.read(&api.typed(namespace), name, &GetParams::default()).await
}

fn text_of<'a>(secret: &'a Secret, key: &str) -> Option<&'a str> {
    std::str::from_utf8(&secret.data.as_ref()?.get(key)?.0).ok()
}

pub async fn connect(management: &Api, namespace: &str, cluster: &str, timeout: Duration) -> anyhow::Result<Api> {
    let name = format!("{cluster}-kubeconfig");
    let secret = secret(management, namespace, &name).await?.with_context(|| format!("Secret {name} was not found"))?;
    let invalid = || anyhow!("Secret {name} is not a usable kubeconfig");
    let kubeconfig = Kubeconfig::from_yaml(text_of(&secret, "value").unwrap_or_default()).map_err(|_| invalid())?;
    refuse_local_access(&kubeconfig).with_context(|| format!("Secret {name} is not used"))?;
    let config =
        kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.map_err(|_| invalid())?;
    Api::new(config, 1, timeout)
}

pub async fn join_token(workload: &Api, id: &str) -> Result<TokenState, ApiError> {
    let token = secret(workload, "kube-system", &format!("bootstrap-token-{id}")).await?;
    let expiry = |token: Secret| text_of(&token, "expiration")?.trim().parse::<Timestamp>().ok();
    Ok(token.map_or(TokenState::Gone, |token| TokenState::Expires(expiry(token))))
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
