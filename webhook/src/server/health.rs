//! Metrics and probes. Neither probe depends on the API server: an outage there is answered with warnings.

use std::net::SocketAddr;

use http::StatusCode;

use super::{Watcher, accept, bind, converse, plain, respond};

pub async fn serve_health(
    component: &'static str,
    address: Option<SocketAddr>,
    watcher: Watcher,
) -> anyhow::Result<()> {
    let Some(address) = address else { return Ok(()) };
    tokio::spawn(accept(bind(address).await?, watcher, move |stream, watcher| {
        converse(stream, 16 << 10, watcher.clone(), move |request| {
            std::future::ready(match request.uri().path() {
                "/metrics" => respond(
                    StatusCode::OK,
                    "application/openmetrics-text; version=1.0.0; charset=utf-8",
                    crate::metrics::render(component, watcher.is_ready()),
                ),
                "/readyz" if !watcher.is_ready() => plain(StatusCode::SERVICE_UNAVAILABLE, "draining"),
                "/readyz" | "/healthz" | "/livez" => plain(StatusCode::OK, "ok"),
                _ => plain(StatusCode::NOT_FOUND, "the routes are /metrics, /healthz and /readyz"),
            })
        })
    }));
    Ok(())
}
