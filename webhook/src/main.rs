//! `bootcheck-webhook`: the admission webhook, the gate on CAPZ's requests to Azure, and the monitor.

#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic))]

mod admission;
mod costly;
mod decision;
mod gate;
mod index;
mod inject;
mod lookup;
mod metrics;
mod monitor;
mod publish;
mod server;
mod watch;

use std::net::SocketAddr;
use std::process::ExitCode;
use std::time::Duration;

use bootcheck::cluster::api::Api;
use bootcheck::cluster::connect::ClusterArgs;
use bootcheck::cluster::scope::Scope;
use bootcheck::text::parse_duration;
use clap::Parser;
use decision::Policy;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Each thread may hold a parser's working memory, and two serve thousands of reviews a second.
const MAX_THREADS: usize = 2;

/// Refuses bad bootstrap data before an Azure VM exists
#[derive(Parser)]
#[command(version)]
enum Cli {
    /// Answer admission reviews at /validate
    Serve(admission::ServeArgs),
    /// Check customData on its way from CAPZ to Azure, as CAPZ's HTTPS proxy
    Gate(gate::GateArgs),
    /// Say why a machine has no node: in its record, in an event and in a metric
    Monitor(monitor::MonitorArgs),
}

#[derive(clap::Args)]
struct CommonArgs {
    #[command(flatten)]
    policy: Policy,
    /// How long a decision may wait for the API server
    #[arg(long, value_name = "DURATION", default_value = "3s", value_parser = parse_duration)]
    deadline: Duration,
    /// How long to go on serving after SIGTERM, while traffic moves elsewhere
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = parse_duration)]
    shutdown_delay: Duration,
    #[command(flatten)]
    process: ProcessArgs,
}

#[derive(clap::Args)]
struct ProcessArgs {
    /// Where to serve /metrics, /healthz and /readyz, over plain HTTP
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    metrics_listen: Option<SocketAddr>,
    /// error, warn, info or debug. No level logs a payload
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    scope: Scope,
}

impl ProcessArgs {
    async fn api(&self, concurrency: usize, timeout: Duration) -> anyhow::Result<Api> {
        Ok(Api::new(self.cluster.config().await?, concurrency, timeout)?.within(self.scope.clone()))
    }
}

/// Also takes `:8443` and `localhost:8443`, as Go programs do.
fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let spelled_out = match text.rsplit_once(':') {
        Some(("", port)) => format!("0.0.0.0:{port}"),
        Some(("localhost", port)) => format!("127.0.0.1:{port}"),
        _ => text.to_owned(),
    };
    spelled_out.parse().map_err(|_| "expected an IP address and a port, such as 127.0.0.1:8443".to_owned())
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging(match &cli {
        Cli::Serve(args) => args.common.process.log_level,
        Cli::Gate(args) => args.common.process.log_level,
        Cli::Monitor(args) => args.process.log_level,
    });
    match run(cli) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!(error = format!("{error:#}"), "cannot run");
            ExitCode::from(2)
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_stack_size(8 << 20)
        .enable_all()
        .build()?;
    let outcome = match cli {
        Cli::Serve(args) => runtime.block_on(admission::serve(args)),
        Cli::Gate(args) => runtime.block_on(gate::serve(args)),
        Cli::Monitor(args) => runtime.block_on(monitor::run(args)),
    };
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

/// Libraries may log bodies and a panic may quote its input, so neither is passed on.
fn start_logging(level: LevelFilter) {
    let json =
        tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false).with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(json.log_internal_errors(false))
        .with(Targets::new().with_target("bootcheck_webhook", level))
        .init();
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "internal error; please report it");
    }));
}
