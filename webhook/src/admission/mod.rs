//! `bootcheck-webhook serve`: the validating webhook.

mod class;
mod machine;
mod review;
mod secret;
mod template;
mod wire;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bootcheck::cluster::api::ApiError;
use bootcheck::model::{MachineKind, kind};
use bootcheck::text::parse_duration;
use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use review::Review;

use crate::decision::{Decision, Policy};
use crate::index::start_watching;
use crate::lookup::Lookups;
use crate::publish::Publisher;
use crate::server::tls::{self, TlsArgs};
use crate::server::{self, Lifecycle, body, plain};
use crate::{CommonArgs, inject, metrics, parse_address};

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
    /// Add this gate to the pods that are sent to /mutate. The chart writes it
    #[arg(long, value_name = "JSON", value_parser = inject::Settings::parse)]
    inject_gate: Option<inject::Settings>,
    #[command(flatten)]
    pub common: CommonArgs,
}

struct Webhook {
    lookups: Lookups,
    publisher: Publisher,
    policy: Policy,
    deadline: Duration,
    gate: Option<inject::Settings>,
}

pub async fn serve(args: ServeArgs) -> anyhow::Result<()> {
    let (common, lifecycle) = (args.common, Lifecycle::new()?);
    let client_name: Arc<Option<String>> = Arc::new(args.tls.client_name.clone());
    let tls_config = args.tls.watch()?;
    let lookups = Lookups::new(common.process.api(API_CONCURRENCY, API_TIMEOUT).await?, common.policy.warn_only);
    let machines = MachineKind::ALL.into_iter().filter(|kind| kind.secret_key().is_some()).map(MachineKind::kind);
    let watched: Vec<_> = machines.chain([kind::AZURE_MACHINE, kind::AZURE_MACHINE_POOL, kind::CLUSTER]).collect();
    start_watching(&lookups.index, &lookups.api, &watched);
    let publisher = Publisher::new(&lookups);
    let webhook = Arc::new(Webhook {
        lookups,
        publisher: publisher.clone(),
        policy: common.policy,
        deadline: common.deadline,
        gate: args.inject_gate,
    });

    let listener = server::bind(args.listen).await?;
    server::serve_health("webhook", common.process.metrics_listen, None, lifecycle.shutdown()).await?;
    tracing::info!(address = %listener.local_addr()?, mode = ?common.policy.mode, guest_rules = ?common.policy.guest_rules, version = env!("CARGO_PKG_VERSION"), "serving reviews");
    tokio::spawn(server::accept(listener, lifecycle.shutdown(), move |stream, slot, shutdown| {
        let (config, client_name, webhook) =
            (tls_config.borrow().clone(), Arc::clone(&client_name), Arc::clone(&webhook));
        async move {
            let _slot = slot;
            if let Some(stream) = tls::handshake(stream, config, client_name.as_deref()).await {
                server::serve_connection(stream, 64 << 10, shutdown, |request| webhook.answer(request)).await;
            }
        }
    }));
    lifecycle.run(common.shutdown_delay, FINISH_WITHIN, publisher.flush()).await;
    Ok(())
}

impl Webhook {
    async fn answer(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        match (request.method(), request.uri().path()) {
            (&Method::POST, "/validate") => {}
            (&Method::POST, "/mutate") => return inject::answer(self.gate.as_ref(), request.into_body()).await,
            (_, "/validate" | "/mutate") => {
                return plain(StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview here");
            }
            _ => return plain(StatusCode::NOT_FOUND, "reviews go to /validate"),
        }
        let (began, deadline) = (Instant::now(), self.deadline_for(request.uri().query()));
        let received = match body::read(request.into_body()).await {
            Ok(received) => received,
            Err(rejection) => return plain(rejection.status, rejection.message),
        };
        let parsed =
            (!body::has_too_many_values(&received.bytes)).then(|| wire::Request::parse(&received.bytes)).flatten();
        let (uid, is_dry_run, review) = match parsed {
            Some(mut request) => (std::mem::take(&mut request.uid), request.dry_run == Some(true), Review::of(request)),
            None => match wire::uid_of(&received.bytes) {
                Some(uid) => (uid, false, Review::Unreadable),
                None => {
                    let rejection = body::rejection(
                        StatusCode::BAD_REQUEST,
                        "malformed",
                        "the body is not an AdmissionReview with a request",
                    );
                    return plain(rejection.status, rejection.message);
                }
            },
        };
        let body::Received { bytes, reservation: _reservation } = received;
        drop(bytes);

        let outcome = tokio::time::timeout_at((began + deadline).into(), review.judge(&self.lookups)).await;
        let outcome = outcome.unwrap_or(Err(ApiError::TimedOut)).unwrap_or_else(|error| review.unchecked(&error));
        let decision = Decision::of(&outcome.findings, self.policy);
        let answer = wire::answer(&uid, decision, &outcome.findings);
        // A dry run holds no machine back, so no alert may count it.
        decision.note(if is_dry_run { "dry-run" } else { review.source() }, &review, &outcome.findings);
        if !is_dry_run {
            outcome.publish(decision, &self.publisher);
        }
        metrics::observe_duration(review.source(), began.elapsed());
        server::respond(StatusCode::OK, "application/json", answer)
    }

    /// The API server says how long it will wait, and an answer after that is no answer.
    fn deadline_for(&self, query: Option<&str>) -> Duration {
        let timeout = query.and_then(|query| parse_duration(query.strip_prefix("timeout=")?).ok());
        timeout.map_or(self.deadline, |timeout| self.deadline.min(timeout * 3 / 4))
    }
}
