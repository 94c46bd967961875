//! `bootcheck-webhook serve`: the validating webhook.

mod machine;
mod review;
mod secret;
mod wire;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bootcheck::cluster::api::{Api, ApiError};
use bootcheck::examine::Mode;
use bootcheck::text::parse_duration;
use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;
use review::{Review, Ruling};

use crate::decision::{Decision, unchecked};
use crate::lookup::Lookups;
use crate::publish::Publisher;
use crate::server::tls::{self, TlsArgs};
use crate::server::{self, Lifecycle, body, plain};
use crate::{CommonArgs, metrics, parse_address};

const API_CONCURRENCY: usize = 32;
const API_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct ServeArgs {
    /// Where to serve reviews, over TLS
    #[arg(long, value_name = "ADDR", value_parser = parse_address)]
    listen: SocketAddr,
    #[command(flatten)]
    tls: TlsArgs,
    #[command(flatten)]
    pub common: CommonArgs,
}

struct Webhook {
    lookups: Lookups,
    publisher: Publisher,
    mode: Mode,
    deadline: Duration,
}

pub async fn serve(args: ServeArgs) -> anyhow::Result<()> {
    let (common, lifecycle) = (args.common, Lifecycle::new()?);
    let client_name: Arc<Option<String>> = Arc::new(args.tls.client_name.clone());
    let tls_config = args.tls.watch()?;
    let lookups = Lookups::new(Api::new(common.cluster.config().await?, API_CONCURRENCY, API_TIMEOUT)?);
    let publisher = Publisher::new(&lookups);
    let webhook =
        Arc::new(Webhook { lookups, publisher: publisher.clone(), mode: common.mode, deadline: common.deadline });

    let listener = server::bind(args.listen).await?;
    server::serve_health("webhook", common.metrics_listen, lifecycle.watcher()).await?;
    tracing::info!(address = %listener.local_addr()?, mode = ?common.mode, version = env!("CARGO_PKG_VERSION"), "serving reviews");
    tokio::spawn(server::accept(listener, lifecycle.watcher(), move |stream, watcher| {
        let (config, client_name, webhook) =
            (tls_config.borrow().clone(), Arc::clone(&client_name), Arc::clone(&webhook));
        async move {
            if let Some(stream) = tls::handshake(stream, config, client_name.as_deref()).await {
                server::converse(stream, 64 << 10, watcher, |request| webhook.answer(request)).await;
            }
        }
    }));
    lifecycle.run(common.shutdown_delay, publisher.flush()).await;
    Ok(())
}

impl Webhook {
    async fn answer(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        match (request.method(), request.uri().path()) {
            (&Method::POST, "/validate") => {}
            (_, "/validate") => return plain(StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview here"),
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
                Some(uid) => (uid, true, Review::Unreadable),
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

        let ruling = tokio::time::timeout_at((began + deadline).into(), review.rule(&self.lookups)).await;
        let ruling = ruling.unwrap_or(Err(ApiError::TimedOut)).unwrap_or_else(|error| {
            Ruling::of([unchecked(error)].into_iter().chain(review.suspicions(&self.lookups)).collect())
        });
        let decision = Decision::of(&ruling.findings, self.mode);
        decision.note(review.source(), &review, &ruling.findings);
        let answer = wire::answer(&uid, decision, &ruling.findings);
        if !is_dry_run {
            ruling.publish(decision, &self.publisher);
        }
        metrics::observe_duration(review.source(), began.elapsed());
        server::respond(StatusCode::OK, "application/json", answer)
    }

    /// The API server says how long it will wait, and an answer after that is no answer.
    fn deadline_for(&self, query: Option<&str>) -> Duration {
        let patience = query.and_then(|query| parse_duration(query.strip_prefix("timeout=")?).ok());
        patience.map_or(self.deadline, |patience| self.deadline.min(patience * 3 / 4))
    }
}
