//! The command: its flags, its start and its end.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bootcheck::azure::cloud::Cloud;
use bootcheck::model::{MachineKind, kind};
use bootcheck::outbound::Dialer;

use super::authority::Authority;
use super::forward::Forwarder;
use super::proxy::Gate;
use crate::args::{CommonArgs, parse_address};
use crate::index::start_watching;
use crate::lookup::{Lookups, Verdicts};
use crate::publish::Publisher;
use crate::server::{self, Lifecycle};

const API_CONCURRENCY: usize = 64;
const API_TIMEOUT: Duration = Duration::from_secs(10);
/// CAPZ's pod has 10 seconds of grace, and a sidecar is told to stop only once CAPZ has.
const FINISH_WITHIN: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct GateArgs {
    /// Where CAPZ's HTTPS_PROXY points; a loopback address
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: SocketAddr,
    /// Where the CA's key is kept, so that it survives a restart of the gate
    #[arg(long, value_name = "DIR")]
    state_dir: PathBuf,
    /// Where to write the CA's certificate, for CAPZ's SSL_CERT_FILE
    #[arg(long, value_name = "FILE")]
    ca_out: PathBuf,
    /// A further Resource Manager host to decrypt, as Azure Stack Hub has; may be repeated
    #[arg(long, value_name = "HOST")]
    resource_manager_host: Vec<String>,
    #[command(flatten)]
    pub common: CommonArgs,
}

pub async fn serve(args: GateArgs) -> anyhow::Result<()> {
    anyhow::ensure!(
        args.listen.ip().is_loopback(),
        "--listen must be a loopback address, or the gate would be an open proxy"
    );
    let common = args.common;
    let lifecycle = Lifecycle::new()?;
    let mut hosts = Vec::from(Cloud::ALL.map(|cloud| cloud.resource_manager().to_owned()));
    hosts.extend(
        args.resource_manager_host
            .iter()
            .map(|host| host.to_lowercase()),
    );
    let authority = Authority::load_or_create(&args.state_dir, &hosts)?;
    let lookups = watch_cluster(&common).await;
    let publisher = lookups.as_ref().map(Publisher::new);
    let dialer = Dialer::from_environment();
    let forwarder = Forwarder {
        client: dialer.clone().https_client()?,
        cluster: lookups.zip(publisher.clone()),
        verdicts: Verdicts::default(),
        policy: common.policy.clone(),
        deadline: common.deadline,
    };
    let gate = Arc::new(Gate {
        tls: authority.server_config(&hosts)?,
        hosts,
        dialer,
        forwarder,
    });

    // In this order, a passing probe or an existing file means that the gate is listening.
    let listener = server::bind(args.listen).await?;
    authority.publish(&args.ca_out)?;
    let expiry = authority.expiry()?;
    crate::metrics::set_certificate_expiry(expiry);
    tokio::spawn(report_expiry(expiry));
    server::serve_health(
        "gate",
        common.process.metrics_listen,
        Some(expiry),
        lifecycle.shutdown(),
    )
    .await?;
    tracing::info!(
        address = %listener.local_addr()?,
        mode = ?common.policy.mode,
        guest_rules = ?common.policy.guest_rules,
        version = env!("CARGO_PKG_VERSION"),
        "gating requests to Azure",
    );
    let serve = move |stream, slot, shutdown| Arc::clone(&gate).serve(stream, slot, shutdown);
    tokio::spawn(server::accept(listener, lifecycle.shutdown(), serve));

    let flush = async {
        if let Some(publisher) = publisher {
            publisher.flush().await;
        }
    };
    lifecycle
        .run(common.shutdown_delay, FINISH_WITHIN, flush)
        .await;
    Ok(())
}

/// CAPZ cannot reach Azure without the gate, so the gate starts even without a cluster.
async fn watch_cluster(common: &CommonArgs) -> Option<Lookups> {
    let api = match common.process.api(API_CONCURRENCY, API_TIMEOUT).await {
        Ok(api) => api,
        Err(error) => {
            tracing::error!(
                error = format!("{error:#}"),
                "payloads will be judged alone"
            );
            return None;
        }
    };
    let lookups = Lookups::new(api, common.policy.warn_only.clone());
    let watched = [
        MachineKind::Machine.kind(),
        MachineKind::MachinePool.kind(),
        MachineKind::OpenShiftMachine.kind(),
        kind::AZURE_MACHINE,
        kind::AZURE_MACHINE_POOL,
        kind::CLUSTER,
        kind::AZURE_CLUSTER,
    ];
    start_watching(&lookups.index, &lookups.api, &watched);
    Some(lookups)
}

/// `expiry` is in seconds since 1970.
async fn report_expiry(expiry: i64) {
    while jiff::Timestamp::now().as_second() < expiry {
        tokio::time::sleep(Duration::from_secs(60)).await;
    }
    tracing::error!(
        "the gate's CA has expired; delete the pod, so that CAPZ starts again with a new one"
    );
}
