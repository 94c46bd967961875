//! Reaches a workload cluster with its kubeconfig Secret,
//! which whoever owns that cluster can write.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use futures_util::{StreamExt, stream};
use http::StatusCode;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Secret;
use kube::api::GetParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::Value;

use super::api::{Api, ApiError};
use super::survey;
use crate::finding::Finding;
use crate::model::Machine;
use crate::model::rollout::Workload;
use crate::model::token::{NeededToken, TokenState};
use crate::rules::limits::not_checked::not_read;
use crate::rules::machine::token_expired;

/// The controller manager signs within seconds, when it runs.
const SIGNING_TAKES: SignedDuration = SignedDuration::from_mins(2);
const CLUSTER_INFO: &str = "/api/v1/namespaces/kube-public/configmaps/cluster-info";
/// What `kubeadm init` makes, and `kubeadm join` relies on.
const NEEDED_TO_JOIN: [(&str, &str); 6] = [
    ("ConfigMap kube-public/cluster-info", CLUSTER_INFO),
    (
        "ConfigMap kube-system/kubeadm-config",
        "/api/v1/namespaces/kube-system/configmaps/kubeadm-config",
    ),
    (
        "RoleBinding kube-public/kubeadm:bootstrap-signer-clusterinfo",
        "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-public/rolebindings/kubeadm:bootstrap-signer-clusterinfo",
    ),
    (
        "RoleBinding kube-system/kubeadm:nodes-kubeadm-config",
        "/apis/rbac.authorization.k8s.io/v1/namespaces/kube-system/rolebindings/kubeadm:nodes-kubeadm-config",
    ),
    (
        "ClusterRoleBinding kubeadm:kubelet-bootstrap",
        "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/kubeadm:kubelet-bootstrap",
    ),
    (
        "ClusterRoleBinding kubeadm:node-autoapprove-bootstrap",
        "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/kubeadm:node-autoapprove-bootstrap",
    ),
];

async fn secret(api: &Api, namespace: &str, name: &str) -> Result<Option<Secret>, ApiError> {
    api.read(&api.typed(namespace), name, &GetParams::default())
        .await
}

fn text_of<'a>(secret: &'a Secret, key: &str) -> Option<&'a str> {
    std::str::from_utf8(&secret.data.as_ref()?.get(key)?.0).ok()
}

async fn connect(
    management: &Api,
    namespace: &str,
    cluster: &str,
    timeout: Duration,
) -> anyhow::Result<Api> {
    let name = format!("{cluster}-kubeconfig");
    let secret = secret(management, namespace, &name)
        .await?
        .with_context(|| format!("Secret {name} was not found"))?;
    let invalid = || anyhow!("Secret {name} is not a usable kubeconfig");
    let kubeconfig = Kubeconfig::from_yaml(text_of(&secret, "value").unwrap_or_default())
        .map_err(|_| invalid())?;
    refuse_local_access(&kubeconfig).with_context(|| format!("Secret {name} is not used"))?;
    let config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default())
        .await
        .map_err(|_| invalid())?;
    Api::new(config, 1, timeout)
}

async fn join_token(workload: &Api, id: &str) -> Result<TokenState, ApiError> {
    let Some(token) = secret(workload, "kube-system", &format!("bootstrap-token-{id}")).await?
    else {
        return Ok(TokenState::Gone);
    };
    let created = token
        .metadata
        .creation_timestamp
        .as_ref()
        .map(|time| time.0);
    let had_time_to_sign =
        created.is_some_and(|created| Timestamp::now().duration_since(created) > SIGNING_TAKES);
    let may_sign = text_of(&token, "usage-bootstrap-signing") == Some("true");
    let expiry =
        text_of(&token, "expiration").and_then(|text| text.trim().parse::<Timestamp>().ok());
    let is_alive = expiry.is_none_or(|expiry| expiry > Timestamp::now());
    if is_alive
        && (had_time_to_sign || !may_sign)
        && let Some(info) = object_at(workload, CLUSTER_INFO).await?
        && info["data"].get(format!("jws-kubeconfig-{id}")).is_none()
    {
        return Ok(TokenState::Unsigned);
    }
    Ok(TokenState::Expires(expiry))
}

async fn object_at(api: &Api, path: &str) -> Result<Option<Value>, ApiError> {
    match api.request(path, None).await {
        Err(error) if error.is(StatusCode::NOT_FOUND) => Ok(None),
        answer => Ok(Some(answer?.0)),
    }
}

/// What the cluster holds for the nodes that join it. The error is why that is not known.
pub async fn read(
    management: &Api,
    namespace: &str,
    cluster: &str,
    timeout: Duration,
) -> Result<Workload, String> {
    let api = connect(management, namespace, cluster, timeout)
        .await
        .map_err(|error| format!("{error:#}"))?;
    let mut workload = Workload::default();
    for (name, path) in NEEDED_TO_JOIN {
        match object_at(&api, path)
            .await
            .map_err(|error| error.to_string())?
        {
            None => workload.missing.push(name),
            Some(object) => {
                let config = object["data"]["ClusterConfiguration"]
                    .as_str()
                    .unwrap_or_default();
                let api_version = config
                    .lines()
                    .find_map(|line| line.strip_prefix("apiVersion: kubeadm.k8s.io/"));
                workload.config_api = workload.config_api.or(api_version.map(str::to_owned));
            }
        }
    }
    Ok(workload)
}

fn refuse_local_access(kubeconfig: &Kubeconfig) -> anyhow::Result<()> {
    let mut users = kubeconfig
        .auth_infos
        .iter()
        .filter_map(|named| named.auth_info.as_ref());
    let mut clusters = kubeconfig
        .clusters
        .iter()
        .filter_map(|named| named.cluster.as_ref());
    if users
        .clone()
        .any(|user| user.exec.is_some() || user.auth_provider.is_some())
    {
        bail!("it would run a command");
    }
    if users.any(|user| {
        user.token_file.is_some() || user.client_certificate.is_some() || user.client_key.is_some()
    }) || clusters.any(|cluster| cluster.certificate_authority.is_some())
    {
        bail!("it would read a local file");
    }
    Ok(())
}

/// Tokens and findings each come with the index of their machine.
pub async fn look_up_tokens(
    api: &Api,
    machines: &[&Machine],
    tokens: Vec<(usize, NeededToken)>,
    timeout: Duration,
) -> Vec<(usize, Finding)> {
    let mut clusters: HashMap<_, Vec<_>> = HashMap::new();
    for (index, token) in tokens {
        let Machine { id, cluster, .. } = machines[index];
        clusters
            .entry((
                id.namespace.as_str(),
                cluster.as_deref().unwrap_or_default(),
            ))
            .or_default()
            .push((index, token));
    }
    let of_cluster =
        async |((namespace, cluster), tokens): ((&str, &str), Vec<(usize, NeededToken)>)| {
            let mut workload = connect(api, namespace, cluster, timeout)
                .await
                .map_err(|error| format!("{error:#}"));
            let mut findings = Vec::new();
            for (index, token) in tokens {
                let state = match &workload {
                    Ok(api) => join_token(api, &token.id)
                        .await
                        .map_err(|error| error.to_string()),
                    Err(cause) => Err(cause.clone()),
                };
                match state {
                    Ok(state) => {
                        findings.extend(
                            token_expired::of_token(
                                &token,
                                machines[index],
                                &state,
                                Timestamp::now(),
                            )
                            .map(|it| (index, it)),
                        );
                    }
                    Err(cause) => {
                        findings.push((
                            index,
                            not_read(
                                format!("Join token {} in cluster {cluster}", token.id),
                                &cause,
                            ),
                        ));
                        // The next lookup would fail alike, and perhaps as slowly.
                        workload = Err(cause);
                    }
                }
            }
            stream::iter(findings)
        };
    stream::iter(clusters)
        .map(of_cluster)
        .buffer_unordered(survey::CONCURRENCY)
        .flatten()
        .collect()
        .await
}
