//! HTTP serving that the commands share: bounded connections, health, and draining.

pub mod body;
mod health;
mod lifecycle;
pub mod tls;

use std::convert::Infallible;
use std::net::{Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
pub use health::serve_health;
use http::{HeaderValue, Request, Response, StatusCode, header};
use http_body_util::Full;
use hyper::body::{Body, Incoming};
use hyper_util::rt::{TokioIo, TokioTimer};
pub use lifecycle::{Lifecycle, Shutdown};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// For a TLS handshake, for a connection's first request, and for a body.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(5);
/// Longer than Go keeps an idle connection, so that the client is the one to close it.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_CONNECTIONS: usize = 512;

/// As in Go, `0.0.0.0` is every address of both families,
/// so that probes reach a pod that has only IPv6.
pub async fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    if address.ip().is_unspecified()
        && let Ok(listener) = bind_both_families(address.port())
    {
        return Ok(listener);
    }
    TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}"))
}

fn bind_both_families(port: u16) -> std::io::Result<TcpListener> {
    let socket = tokio::net::TcpSocket::new_v6()?;
    socket2::SockRef::from(&socket).set_only_v6(false)?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv6Addr::UNSPECIFIED, port).into())?;
    socket.listen(1_024)
}

/// A connection's place among the limited number,
/// which is held for as long as the connection is open.
pub type Slot = Arc<OwnedSemaphorePermit>;

/// Runs `serve` for each connection until the process closes. Those over the limit wait their turn.
pub async fn accept<F>(
    listener: TcpListener,
    mut shutdown: Shutdown,
    serve: impl Fn(TcpStream, Slot, Shutdown) -> F,
) where
    F: Future<Output = ()> + Send + 'static,
{
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    loop {
        let next = async {
            (
                Arc::clone(&slots).acquire_owned().await,
                listener.accept().await,
            )
        };
        let (slot, accepted) = tokio::select! {
            next = next => next,
            () = shutdown.closing() => return,
        };
        match accepted {
            Ok((stream, _)) => {
                drop(stream.set_nodelay(true));
                let Ok(slot) = slot else { return };
                tokio::spawn(serve(stream, Arc::new(slot), shutdown.clone()));
            }
            // Out of file descriptors, most likely, which passes.
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

/// Answers requests on one connection. `buffer` bounds what it holds, and so the size of headers.
pub async fn serve_connection<B, F>(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    buffer: usize,
    mut shutdown: Shutdown,
    answer: impl Fn(Request<Incoming>) -> F,
) where
    F: Future<Output = Response<B>>,
    B: Body<Error: Into<bootcheck::outbound::BoxError>> + 'static,
{
    let has_spoken = AtomicBool::new(false);
    let phase = shutdown.clone();
    let service = hyper::service::service_fn(|request| {
        has_spoken.store(true, Ordering::Relaxed);
        let is_tunnel = request.method() == http::Method::CONNECT;
        let answered = answer(request);
        let phase = &phase;
        async move {
            let mut response = answered.await;
            // Ask the client to close, so that it does not send a request just as we close.
            if !phase.is_ready() && !is_tunnel {
                response
                    .headers_mut()
                    .insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        }
    });
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(IDLE_TIMEOUT)
        .max_buf_size(buffer)
        .auto_date_header(false);
    let mut connection = std::pin::pin!(
        builder
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades()
    );
    let stays_silent = async {
        tokio::time::sleep(CLIENT_TIMEOUT).await;
        if has_spoken.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    };
    let serving = async {
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            () = shutdown.closing() => connection.as_mut().graceful_shutdown(),
        }
        drop(connection.await);
    };
    tokio::select! {
        biased;
        () = serving => {}
        () = stays_silent => crate::metrics::count_rejected("slow"),
    }
}

pub fn respond(
    status: StatusCode,
    content_type: &'static str,
    body: impl Into<Bytes>,
) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::new(body.into()));
    *response.status_mut() = status;
    response
        .headers_mut()
        .insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}

pub fn plain(status: StatusCode, text: &str) -> Response<Full<Bytes>> {
    respond(status, "text/plain; charset=utf-8", format!("{text}\n"))
}
