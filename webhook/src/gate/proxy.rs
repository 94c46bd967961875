//! Answers CONNECT: with TLS of our own for Resource Manager,
//! and with a plain tunnel for any other host.

use std::sync::Arc;

use bootcheck::outbound::Dialer;
use bytes::Bytes;
use http::uri::Authority;
use http::{Method, Request, Response, StatusCode, Uri};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;

use super::forward::Forwarder;
use crate::server::{self, Shutdown, Slot, plain, tls};

/// Room for headers, where a bearer token can take many kilobytes.
const BUFFER: usize = 64 << 10;

pub struct Gate {
    /// Those that it decrypts.
    pub hosts: Vec<String>,
    pub tls: Arc<rustls::ServerConfig>,
    pub dialer: Dialer,
    pub forwarder: Forwarder,
}

impl Gate {
    pub async fn serve(self: Arc<Self>, stream: TcpStream, slot: Slot, shutdown: Shutdown) {
        let answer =
            |request| Arc::clone(&self).connect(request, Arc::clone(&slot), shutdown.clone());
        server::serve_connection(stream, BUFFER, shutdown.clone(), answer).await;
    }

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
        let Some(host) = self.resource_manager_at(&target) else {
            return self.tunnel(&target, request, slot).await;
        };
        tokio::spawn(async move {
            let _slot = slot;
            let Ok(client) = hyper::upgrade::on(request).await else {
                return;
            };
            let handshake = tls::handshake(TokioIo::new(client), Arc::clone(&self.tls), None);
            if let Some(stream) = handshake.await {
                let answer = |request| self.forwarder.answer(&host, request);
                server::serve_connection(stream, BUFFER, shutdown, answer).await;
            }
        });
        Response::default()
    }

    fn resource_manager_at(&self, target: &Authority) -> Option<String> {
        if target.port_u16().unwrap_or(443) != 443 {
            return None;
        }
        let name = target.host().trim_end_matches('.');
        self.hosts
            .iter()
            .find(|host| name.eq_ignore_ascii_case(host))
            .cloned()
    }

    async fn tunnel(
        &self,
        target: &Authority,
        request: Request<Incoming>,
        slot: Slot,
    ) -> Response<Full<Bytes>> {
        let destination = Uri::builder()
            .scheme("https")
            .authority(target.clone())
            .path_and_query("/")
            .build();
        let dialing = async { self.dialer.clone().dial(destination?).await };
        let server = match dialing.await {
            Ok(server) => server,
            Err(error) => {
                let host = target.host();
                let error = bootcheck::text::root_cause(&*error);
                tracing::warn!(host, error, "cannot open a tunnel");
                let message = format!("the bootcheck gate cannot reach {host}: {error}");
                return plain(StatusCode::BAD_GATEWAY, &message);
            }
        };
        tokio::spawn(async move {
            let _slot = slot;
            let Ok(client) = hyper::upgrade::on(request).await else {
                return;
            };
            let mut client = TokioIo::new(client);
            let mut server = TokioIo::new(server);
            drop(tokio::io::copy_bidirectional(&mut client, &mut server).await);
        });
        Response::default()
    }
}
