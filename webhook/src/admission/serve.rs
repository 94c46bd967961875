//! The command: its flags, its start and its end.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bootcheck::model::MachineKind;
use bootcheck::model::kind::{self, Kind};

use super::secret_path::SecretPaths;
use super::webhook::Webhook;
use crate::args::{CommonArgs, parse_address};
use crate::index::start_watching;
use crate::lookup::Lookups;
use crate::publish::Publisher;
use crate::server::tls::{self, TlsArgs};
use crate::server::{self, Lifecycle};
use crate::{inject, metrics};

const API_CONCURRENCY: usize = 64;
/// Within a pod's 30 seconds of grace.
const FINISH_WITHIN: Duration = Duration::from_secs(15);
const API_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct ServeArgs {
    /// Where to serve reviews, over TLS
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: SocketAddr,
    #[command(flatten)]
    tls: TlsArgs,
    /// Give this release's webhook rules a secret path, and answer only there. The chart sets it
    #[arg(long, value_name = "NAME")]
    secret_path_in: Option<String>,
    /// Add this gate to the pods that are sent to /mutate. The chart writes it
    #[arg(long, value_name = "JSON", value_parser = inject::Settings::parse)]
    inject_gate: Option<inject::Settings>,
    #[command(flatten)]
    pub common: CommonArgs,
}

pub async fn serve(args: ServeArgs) -> anyhow::Result<()> {
    let common = args.common;
    let lifecycle = Lifecycle::new()?;
    let client_name: Arc<Option<String>> = Arc::new(args.tls.client_name.clone());
    let has_client_certificates = args.tls.client_ca.is_some();
    let tls_config = args.tls.watch()?;
    // No machine lives in kube-system, and its Secrets are the cluster's most valuable.
    let scope = common
        .process
        .scope
        .clone()
        .without_unless_named("kube-system");
    let api = common
        .process
        .api(API_CONCURRENCY, API_TIMEOUT)
        .await?
        .within(scope);
    let secret_paths = match args.secret_path_in {
        Some(release) => Some(SecretPaths::start(&api, release, args.inject_gate.is_some()).await),
        None => None,
    };
    metrics::set_gate_enabled(args.inject_gate.is_some());
    let lookups = Lookups::new(api, common.policy.warn_only.clone());
    start_watching(&lookups.index, &lookups.api, &watched_kinds());
    let publisher = Publisher::new(&lookups);
    let webhook = Arc::new(Webhook {
        lookups,
        publisher: publisher.clone(),
        policy: common.policy.clone(),
        deadline: common.deadline,
        gate: args.inject_gate,
        secret_paths,
        has_client_certificates,
    });

    let listener = server::bind(args.listen).await?;
    server::serve_health(
        "webhook",
        common.process.metrics_listen,
        None,
        lifecycle.shutdown(),
    )
    .await?;
    tracing::info!(
        address = %listener.local_addr()?,
        mode = ?common.policy.mode,
        guest_rules = ?common.policy.guest_rules,
        version = env!("CARGO_PKG_VERSION"),
        "serving reviews",
    );
    tokio::spawn(server::accept(
        listener,
        lifecycle.shutdown(),
        move |stream, slot, shutdown| {
            let config = tls_config.borrow().clone();
            let client_name = Arc::clone(&client_name);
            let webhook = Arc::clone(&webhook);
            async move {
                let _slot = slot;
                if let Some(stream) = tls::handshake(stream, config, client_name.as_deref()).await {
                    server::serve_connection(stream, 64 << 10, shutdown, |request| {
                        webhook.answer(request)
                    })
                    .await;
                }
            }
        },
    ));
    lifecycle
        .run(common.shutdown_delay, FINISH_WITHIN, publisher.flush())
        .await;
    Ok(())
}

fn watched_kinds() -> Vec<Kind> {
    let with_secret = MachineKind::ALL
        .into_iter()
        .filter(|kind| kind.secret_key().is_some());
    let around = [kind::AZURE_MACHINE, kind::AZURE_MACHINE_POOL, kind::CLUSTER];
    with_secret.map(MachineKind::kind).chain(around).collect()
}
