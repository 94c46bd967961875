//! `bootcheck-webhook gate`: a controller's HTTPS proxy. It decrypts Resource Manager and tunnels all else.

mod authority;
mod forward;
mod inspect;
mod last_seen;
mod submission;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use authority::Authority;
use bootcheck::azure::cloud::Cloud;
use bootcheck::model::{MachineKind, kind};
use bootcheck::outbound::Dialer;
use bytes::Bytes;
use forward::Forwarder;
use http::{Method, Request, Response, StatusCode, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;

use crate::args::{CommonArgs, parse_address};
use crate::index::start_watching;
use crate::lookup::{Lookups, Verdicts};
use crate::publish::Publisher;
use crate::server::{self, Lifecycle, Shutdown, Slot, plain, tls};

const API_CONCURRENCY: usize = 64;
const API_TIMEOUT: Duration = Duration::from_secs(10);
/// CAPZ's pod has 10 seconds of grace, and a sidecar is told to stop only once CAPZ has.
const FINISH_WITHIN: Duration = Duration::from_secs(5);
/// Room for headers, where a bearer token can take many kilobytes.
const BUFFER: usize = 64 << 10;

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

struct Gate {
    hosts: Vec<String>,
    tls: Arc<rustls::ServerConfig>,
    dialer: Dialer,
    forwarder: Forwarder,
}

pub async fn serve(args: GateArgs) -> anyhow::Result<()> {
    anyhow::ensure!(
        args.listen.ip().is_loopback(),
        "--listen must be a loopback address, or the gate would be an open proxy"
    );
    let common = args.common;
    let lifecycle = Lifecycle::new()?;
    let dialer = Dialer::from_environment();
    let hosts = Cloud::ALL.map(|cloud| cloud.resource_manager().to_owned());
    let hosts: Vec<_> = hosts
        .into_iter()
        .chain(
            args.resource_manager_host
                .iter()
                .map(|it| it.to_lowercase()),
        )
        .collect();
    let authority = Authority::load_or_create(&args.state_dir, &hosts)?;
    // CAPZ cannot reach Azure without the gate, so the gate starts even without a cluster.
    let lookups = common
        .process
        .api(API_CONCURRENCY, API_TIMEOUT)
        .await
        .inspect_err(|error| {
            tracing::error!(
                error = format!("{error:#}"),
                "payloads will be judged alone"
            )
        })
        .ok()
        .map(|api| Lookups::new(api, common.policy.warn_only.clone()));
    if let Some(Lookups { index, api, .. }) = &lookups {
        let machines = [
            MachineKind::Machine,
            MachineKind::MachinePool,
            MachineKind::OpenShiftMachine,
        ];
        let around = [
            kind::AZURE_MACHINE,
            kind::AZURE_MACHINE_POOL,
            kind::CLUSTER,
            kind::AZURE_CLUSTER,
        ];
        start_watching(
            index,
            api,
            &[&machines.map(MachineKind::kind)[..], &around].concat(),
        );
    }
    let publisher = lookups.as_ref().map(Publisher::new);
    let cluster = lookups.zip(publisher.clone());
    let forwarder = Forwarder {
        client: dialer.clone().https_client()?,
        cluster,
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
    tokio::spawn(async move {
        while jiff::Timestamp::now().as_second() < expiry {
            tokio::time::sleep(Duration::from_secs(60)).await;
        }
        tracing::error!(
            "the gate's CA has expired; delete the pod, so that CAPZ starts again with a new one"
        );
    });
    server::serve_health(
        "gate",
        common.process.metrics_listen,
        Some(expiry),
        lifecycle.shutdown(),
    )
    .await?;
    tracing::info!(address = %listener.local_addr()?, mode = ?common.policy.mode, guest_rules = ?common.policy.guest_rules, version = env!("CARGO_PKG_VERSION"), "gating requests to Azure");
    tokio::spawn(server::accept(
        listener,
        lifecycle.shutdown(),
        move |stream, slot, shutdown| {
            let gate = Arc::clone(&gate);
            server::serve_connection(stream, BUFFER, shutdown.clone(), move |request| {
                Arc::clone(&gate).connect(request, Arc::clone(&slot), shutdown.clone())
            })
        },
    ));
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

impl Gate {
    /// A tunnel outlives the exchange that opened it, so it takes the slot along.
    async fn connect(
        self: Arc<Self>,
        request: Request<Incoming>,
        slot: Slot,
        shutdown: Shutdown,
    ) -> Response<Full<Bytes>> {
        let (&Method::CONNECT, Some(target)) =
            (request.method(), request.uri().authority().cloned())
        else {
            return plain(
                StatusCode::METHOD_NOT_ALLOWED,
                "the gate is an HTTPS proxy, and takes only CONNECT",
            );
        };
        let is_target = |host: &&String| {
            target
                .host()
                .trim_end_matches('.')
                .eq_ignore_ascii_case(host)
                && target.port_u16().unwrap_or(443) == 443
        };
        if let Some(host) = self.hosts.iter().find(is_target).cloned() {
            tokio::spawn(async move {
                let _slot = slot;
                let Ok(client) = hyper::upgrade::on(request).await else {
                    return;
                };
                if let Some(stream) =
                    tls::handshake(TokioIo::new(client), Arc::clone(&self.tls), None).await
                {
                    server::serve_connection(stream, BUFFER, shutdown, |request| {
                        self.forwarder.answer(&host, request)
                    })
                    .await;
                }
            });
            return Response::default();
        }
        let destination = Uri::builder()
            .scheme("https")
            .authority(target.clone())
            .path_and_query("/")
            .build();
        match async { self.dialer.clone().dial(destination?).await }.await {
            Ok(server) => {
                tokio::spawn(async move {
                    let _slot = slot;
                    let Ok(client) = hyper::upgrade::on(request).await else {
                        return;
                    };
                    drop(
                        tokio::io::copy_bidirectional(
                            &mut TokioIo::new(client),
                            &mut TokioIo::new(server),
                        )
                        .await,
                    );
                });
                Response::default()
            }
            Err(error) => {
                let error = bootcheck::text::root_cause(&*error);
                tracing::warn!(host = target.host(), error, "cannot open a tunnel");
                plain(
                    StatusCode::BAD_GATEWAY,
                    &format!("the bootcheck gate cannot reach {}: {error}", target.host()),
                )
            }
        }
    }
}
