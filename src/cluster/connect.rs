//! Finds a cluster as kubectl does.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// The kubeconfig to use [default: $KUBECONFIG, ~/.kube/config, or the pod's ServiceAccount]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

impl ClusterArgs {
    pub async fn config(&self) -> anyhow::Result<kube::Config> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        let loaded = match self.kubeconfig.as_ref().map(Kubeconfig::read_from) {
            Some(Ok(file)) => kube::Config::from_custom_kubeconfig(file, &options).await,
            Some(Err(error)) => Err(error),
            None => kube::Config::from_kubeconfig(&options).await,
        };
        let is_named = self.kubeconfig.is_some() || self.context.is_some() || std::env::var_os("KUBECONFIG").is_some();
        let mut config = match loaded {
            Ok(config) => config,
            Err(error) if is_named => return Err(without_contents(error)).context("cannot use the kubeconfig"),
            Err(error) => {
                kube::Config::incluster().map_err(|_| without_contents(error)).context("no cluster was found")?
            }
        };
        bypass_proxy_for_loopback(&mut config);
        Ok(config)
    }
}

/// A parser's error quotes the file, which holds credentials.
fn without_contents(error: KubeconfigError) -> anyhow::Error {
    match error {
        KubeconfigError::Parse(_) => anyhow!("it is not a valid kubeconfig"),
        other => anyhow!("{other}"),
    }
}

/// kubectl never sends loopback traffic to `HTTPS_PROXY`.
pub fn bypass_proxy_for_loopback(config: &mut kube::Config) {
    let host = config.cluster_url.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_loopback =
        host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
    let from_environment =
        ["HTTPS_PROXY", "https_proxy"].into_iter().filter_map(|name| std::env::var(name).ok()?.parse().ok());
    if is_loopback && from_environment.map(Some).any(|proxy| proxy == config.proxy_url) {
        config.proxy_url = None;
    }
}
