//! The flags that several commands share.

use std::net::SocketAddr;
use std::time::Duration;

use bootcheck::cluster::api::Api;
use bootcheck::cluster::connect::ClusterArgs;
use bootcheck::cluster::scope::Scope;
use bootcheck::text::parse_duration;
use tracing::level_filters::LevelFilter;

use crate::decision::Policy;

#[derive(clap::Args)]
pub struct CommonArgs {
    #[command(flatten)]
    pub policy: Policy,
    /// How long a decision may wait for the API server. A review gets at most three quarters
    /// of the API server's own timeout
    #[arg(long, value_name = "DURATION", default_value = "3s", value_parser = parse_duration)]
    pub deadline: Duration,
    /// How long to go on serving after SIGTERM, while traffic moves elsewhere.
    /// Requests and writes then get 15 seconds to finish, or 5 at the gate
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = parse_duration)]
    pub shutdown_delay: Duration,
    #[command(flatten)]
    pub process: ProcessArgs,
}

#[derive(clap::Args)]
pub struct ProcessArgs {
    /// Where to serve /metrics, /healthz and /readyz, over plain HTTP. 0.0.0.0 takes IPv6 too
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    pub metrics_listen: Option<SocketAddr>,
    /// error, warn, info or debug, as JSON lines on stderr. Reviews that pass show only at debug,
    /// and no level logs a payload
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: LevelFilter,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub scope: Scope,
}

impl ProcessArgs {
    pub async fn api(&self, concurrency: usize, timeout: Duration) -> anyhow::Result<Api> {
        Ok(
            Api::new(self.cluster.config().await?, concurrency, timeout)?
                .within(self.scope.clone()),
        )
    }
}

/// Also takes `:8443` and `localhost:8443`, as Go programs do.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let spelled_out = match text.rsplit_once(':') {
        Some(("", port)) => format!("0.0.0.0:{port}"),
        Some(("localhost", port)) => format!("127.0.0.1:{port}"),
        _ => text.to_owned(),
    };
    spelled_out
        .parse()
        .map_err(|_| "expected an IP address and a port, such as 127.0.0.1:8443".to_owned())
}
