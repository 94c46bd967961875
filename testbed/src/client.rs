//! A blocking HTTP client that trusts one CA and takes no proxy from the environment.

use std::net::TcpStream;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde_json::Value;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use crate::pki::{self, Pair};

#[derive(Clone)]
pub struct Client(ureq::Agent);

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::new(&pki::CA.pem(), None, None)
    }
}

impl Client {
    pub fn new(ca: &str, proxy_port: Option<u16>, identity: Option<&Pair>) -> Self {
        let certificate = |pem: &str| Certificate::from_pem(pem.as_bytes()).expect("PEM");
        let identity = identity.map(|pair| {
            ClientCert::new_with_certs(
                &[certificate(&pair.certificate)],
                PrivateKey::from_pem(pair.key.as_bytes()).expect("PEM"),
            )
        });
        let tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(pki::provider())
            .root_certs(RootCerts::new_with_certs(&[certificate(ca)]));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.client_cert(identity).build())
            .proxy(proxy_port.map(|port| {
                ureq::Proxy::new(&format!("http://127.0.0.1:{port}")).expect("an address")
            }))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(256)
            .max_idle_connections_per_host(256)
            .timeout_global(Some(Duration::from_secs(120)));
        Self(config.build().into())
    }

    pub fn try_send(
        &self,
        method: &str,
        url: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Result<Reply, ureq::Error> {
        let request = headers.iter().fold(
            http::Request::builder().method(method).uri(url),
            |request, (name, value)| request.header(*name, *value),
        );
        let response = if body.is_empty() {
            self.0.run(request.body(())?)
        } else {
            self.0.run(request.body(body)?)
        };
        let (head, mut body) = response?.into_parts();
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.with_config().limit(1 << 30).read_to_string()?,
        })
    }

    #[track_caller]
    pub fn send(&self, method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Reply {
        self.try_send(method, url, headers, body)
            .unwrap_or_else(|error| panic!("{method} {url}: {error}"))
    }

    pub fn is_ok(&self, url: &str) -> bool {
        self.try_send("GET", url, &[], b"")
            .is_ok_and(|reply| reply.status == 200)
    }
}

pub(crate) fn tls_config() -> Arc<rustls::ClientConfig> {
    tls_config_trusting(&pki::CA.pem())
}

pub(crate) fn tls_config_trusting(ca: &str) -> Arc<rustls::ClientConfig> {
    let mut roots = rustls::RootCertStore::empty();
    roots
        .add(CertificateDer::from_pem_slice(ca.as_bytes()).expect("PEM"))
        .expect("a root");
    let builder = rustls::ClientConfig::builder_with_provider(pki::provider())
        .with_safe_default_protocol_versions()
        .expect("versions");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth())
}

/// A TLS connection to a loopback port, for a client that does not speak HTTP properly.
pub fn raw_tls(port: u16) -> rustls::StreamOwned<rustls::ClientConnection, TcpStream> {
    let connection =
        rustls::ClientConnection::new(tls_config(), "localhost".try_into().expect("a name"))
            .expect("a connection");
    let socket = TcpStream::connect(("127.0.0.1", port)).expect("a server");
    socket
        .set_read_timeout(Some(Duration::from_secs(90)))
        .expect("a timeout");
    rustls::StreamOwned::new(connection, socket)
}
