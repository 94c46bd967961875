//! Metrics and probes.
//! Neither probe depends on the API server: an outage there is answered with warnings.

use std::net::SocketAddr;

use http::{Request, StatusCode};
use hyper::body::Incoming;

use super::{Shutdown, accept, bind, plain, respond, serve_connection};

/// `valid_until` is when a certificate that cannot be reloaded expires, in seconds since 1970.
pub async fn serve_health(
    component: &'static str,
    address: Option<SocketAddr>,
    valid_until: Option<i64>,
    shutdown: Shutdown,
) -> anyhow::Result<()> {
    let Some(address) = address else {
        return Ok(());
    };
    tokio::spawn(accept(
        bind(address).await?,
        shutdown,
        move |stream, slot, shutdown| async move {
            let _slot = slot;
            let answer = |request: Request<Incoming>| {
                let has_expired =
                    valid_until.is_some_and(|until| until <= jiff::Timestamp::now().as_second());
                std::future::ready(match request.uri().path() {
                    "/metrics" => respond(
                        StatusCode::OK,
                        "application/openmetrics-text; version=1.0.0; charset=utf-8",
                        crate::metrics::render(component, shutdown.is_ready() && !has_expired),
                    ),
                    "/readyz" if has_expired => plain(
                        StatusCode::SERVICE_UNAVAILABLE,
                        "the CA has expired; delete the pod",
                    ),
                    "/readyz" if !shutdown.is_ready() => {
                        plain(StatusCode::SERVICE_UNAVAILABLE, "draining")
                    }
                    "/readyz" | "/healthz" | "/livez" => plain(StatusCode::OK, "ok"),
                    _ => plain(
                        StatusCode::NOT_FOUND,
                        "the routes are /metrics, /healthz and /readyz",
                    ),
                })
            };
            serve_connection(stream, 16 << 10, shutdown.clone(), answer).await;
        },
    ));
    Ok(())
}
