//! `bootcheck-webhook serve`: the validating webhook.

mod class;
mod machine;
mod outcome;
mod review;
mod secret;
mod secret_path;
mod template;
mod upgrade;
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
use secret_path::{Route, SecretPaths};

use crate::args::{CommonArgs, parse_address};
use crate::decision::{Decision, Policy};
use crate::index::start_watching;
use crate::lookup::{Interruption, Lookups};
use crate::publish::{Caller, Publisher};
use crate::server::tls::{self, TlsArgs};
use crate::server::{self, Lifecycle, body, plain};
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

struct Webhook {
    lookups: Lookups,
    publisher: Publisher,
    policy: Policy,
    deadline: Duration,
    gate: Option<inject::Settings>,
    secret_paths: Option<Arc<SecretPaths>>,
    has_client_certificates: bool,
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
    let machines = MachineKind::ALL
        .into_iter()
        .filter(|kind| kind.secret_key().is_some())
        .map(MachineKind::kind);
    let watched: Vec<_> = machines
        .chain([kind::AZURE_MACHINE, kind::AZURE_MACHINE_POOL, kind::CLUSTER])
        .collect();
    start_watching(&lookups.index, &lookups.api, &watched);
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
    tracing::info!(address = %listener.local_addr()?, mode = ?common.policy.mode, guest_rules = ?common.policy.guest_rules, version = env!("CARGO_PKG_VERSION"), "serving reviews");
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

impl Webhook {
    async fn answer(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let began = Instant::now();
        let path = request.uri().path();
        if let Some(paths) = &self.secret_paths
            && !paths.allows(path).await
        {
            let rejection = body::rejection(
                StatusCode::FORBIDDEN,
                "path",
                "only the API server is answered",
            );
            return plain(rejection.status, rejection.message);
        }
        let has_secret = self.secret_paths.is_some() && Route::at(path).is_none();
        let caller = if has_secret || self.has_client_certificates {
            Caller::ApiServer
        } else {
            Caller::Unknown
        };
        let route = if has_secret {
            Route::before_secret(path)
        } else {
            Route::at(path)
        };
        match (request.method(), route) {
            (&Method::POST, Some(Route::Validate)) => self.validate(request, caller, began).await,
            (&Method::POST, Some(Route::Mutate)) => {
                inject::answer(self.gate.as_ref(), request.into_body()).await
            }
            (_, Some(_)) => plain(
                StatusCode::METHOD_NOT_ALLOWED,
                "POST an AdmissionReview here",
            ),
            (_, None) => plain(StatusCode::NOT_FOUND, "reviews go to /validate"),
        }
    }

    async fn validate(
        &self,
        request: Request<Incoming>,
        caller: Caller,
        began: Instant,
    ) -> Response<Full<Bytes>> {
        let deadline = self.deadline_for(request.uri().query());
        let received = match body::read(request.into_body()).await {
            Ok(received) => received,
            Err(rejection) => return plain(rejection.status, rejection.message),
        };
        let parsed = (!body::has_too_many_values(&received.bytes))
            .then(|| wire::Request::parse(&received.bytes))
            .flatten();
        let (uid, is_dry_run, review) = match parsed {
            Some(mut request) => {
                let uid = std::mem::take(&mut request.uid);
                let is_dry_run = request.dry_run == Some(true);
                (
                    uid,
                    is_dry_run,
                    Review::of(request, self.lookups.api.scope(), caller),
                )
            }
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
        let body::Received {
            bytes,
            reservation: _reservation,
        } = received;
        drop(bytes);

        let lookups = self.lookups.for_request();
        let judged =
            tokio::time::timeout_at((began + deadline).into(), review.judge(&lookups)).await;
        let mut outcome = match judged.unwrap_or(Err(ApiError::TimedOut)) {
            Ok(outcome) => outcome,
            Err(cause) => {
                Box::pin(
                    review.judge_by_last_seen(&lookups, &Interruption::new(cause, began, deadline)),
                )
                .await
            }
        };
        let decision = Decision::of(&outcome.findings, &self.policy);
        let answer = wire::answer(&uid, decision, &outcome.findings);
        // A dry run holds no machine back, so no alert may count it.
        decision.note(
            if is_dry_run {
                "dry-run"
            } else {
                review.source()
            },
            &review,
            &outcome.findings,
        );
        if !is_dry_run {
            if let Some(upgrade) = outcome.upgrade.take() {
                upgrade::announce(upgrade, &self.publisher);
            }
            outcome.publish(decision, caller, &self.publisher);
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
