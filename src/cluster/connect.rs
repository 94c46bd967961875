//! Finds a cluster as kubectl does.

use std::panic::AssertUnwindSafe;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail, ensure};
use http::{HeaderValue, header};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use secrecy::ExposeSecret;

use crate::text::shell_word;

const USER_AGENT: &str = concat!("bootcheck/", env!("CARGO_PKG_VERSION"));
const BAD_TOKEN: &str = "the kubeconfig's token holds a line break or another control character";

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
    /// As the user gave them, for a command that we suggest.
    pub fn kubectl_flags(&self) -> String {
        self.flags("--context")
    }

    pub fn helm_flags(&self) -> String {
        self.flags("--kube-context")
    }

    fn flags(&self, for_context: &str) -> String {
        let mut flags = String::new();
        if let Some(path) = &self.kubeconfig {
            flags += &format!(" --kubeconfig {}", shell_word(&path.to_string_lossy()));
        }
        if let Some(name) = &self.context {
            flags += &format!(" {for_context} {}", shell_word(name));
        }
        flags
    }

    pub async fn config(&self) -> anyhow::Result<kube::Config> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        let loaded = match self.kubeconfig.as_ref().map(Kubeconfig::read_from) {
            Some(Ok(file)) => kube::Config::from_custom_kubeconfig(file, &options).await,
            Some(Err(error)) => Err(error),
            None => kube::Config::from_kubeconfig(&options).await,
        };
        let is_named = self.kubeconfig.is_some()
            || self.context.is_some()
            || std::env::var_os("KUBECONFIG").is_some();
        match loaded {
            Ok(config) => Ok(config),
            Err(error) if is_named => {
                Err(without_contents(error)).context("cannot use the kubeconfig")
            }
            Err(error) => kube::Config::incluster()
                .map_err(|_| without_contents(error))
                .context("no cluster was found"),
        }
    }
}

/// Some of kube's messages quote the file, which holds credentials.
/// Only those known not to are passed on.
fn without_contents(error: KubeconfigError) -> anyhow::Error {
    use KubeconfigError::*;
    match error {
        CurrentContextNotSet
        | LoadContext(_)
        | LoadClusterOfContext(_)
        | FindPath
        | ReadConfig(..)
        | MissingClusterUrl
        | ParseClusterUrl(_)
        | ParseProxyUrl(_) => anyhow!("{error}"),
        LoadCertificateAuthority(_) | ParseCertificates(_) => {
            anyhow!("its certificate authority cannot be read")
        }
        LoadClientCertificate(_) | LoadClientKey(_) => {
            anyhow!("its client certificate or key cannot be read")
        }
        _ => anyhow!("it is not a valid kubeconfig"),
    }
}

/// kube panics on some settings and quotes others in its errors, so they are checked here first.
pub fn client(mut config: kube::Config) -> anyhow::Result<kube::Client> {
    bypass_proxy_for_loopback(&mut config);
    ensure!(
        config.cluster_url.scheme().is_some(),
        "the kubeconfig's server must begin with https://"
    );
    if let Some(proxy) = &config.proxy_url {
        let is_supported = matches!(proxy.scheme_str(), Some("http" | "https"));
        ensure!(
            is_supported,
            "the kubeconfig's proxy-url, or HTTPS_PROXY, must begin with http:// or https://"
        );
    }
    if let Some(token) = &mut config.auth_info.token {
        *token = token.expose_secret().trim().into();
    }
    config
        .headers
        .push((header::USER_AGENT, HeaderValue::from_static(USER_AGENT)));
    let token = config
        .auth_info
        .token
        .as_ref()
        .map_or("", ExposeSecret::expose_secret);
    ensure!(HeaderValue::from_str(token).is_ok(), BAD_TOKEN);
    // A credential plugin runs in here, so its token cannot be checked beforehand.
    match std::panic::catch_unwind(AssertUnwindSafe(|| kube::Client::try_from(config))) {
        Ok(client) => client.map_err(|error| anyhow!(cause_of(&error))),
        Err(_) => bail!(BAD_TOKEN),
    }
}

/// Why a request failed, in words that hold no credential and no part of an answer.
pub fn cause_of(error: &kube::Error) -> String {
    match error {
        // These can hold a credential plugin's output.
        kube::Error::Auth(_) => "the kubeconfig's credentials could not be loaded".to_owned(),
        other => crate::text::root_cause(other),
    }
}

/// kubectl never sends loopback traffic to `HTTPS_PROXY`.
fn bypass_proxy_for_loopback(config: &mut kube::Config) {
    let host = config
        .cluster_url
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']']);
    let is_loopback = host == "localhost"
        || host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback());
    let from_environment = ["HTTPS_PROXY", "https_proxy"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok()?.parse().ok());
    if is_loopback
        && from_environment
            .map(Some)
            .any(|proxy| proxy == config.proxy_url)
    {
        config.proxy_url = None;
    }
}
