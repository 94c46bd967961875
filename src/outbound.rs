//! Connections to Azure and beyond, through `HTTPS_PROXY` unless `NO_PROXY` says otherwise.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use http::Uri;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tower_service::Service;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Azure's load balancers drop a connection silently after four idle minutes.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
const SOCKS_PORT: u16 = 1_080;

/// It has TLS of its own where the proxy does.
pub type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
pub type HttpsClient<B> = Client<HttpsConnector<Dialer>, B>;

/// The one provider of cryptography, which kube uses too.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with only a C compiler"
)]
pub fn tls_provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// As in Go, `SSL_CERT_FILE` adds to the system's folder of roots.
fn trusted_roots() -> rustls::RootCertStore {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if std::env::var_os("SSL_CERT_FILE").is_some() && std::env::var_os("SSL_CERT_DIR").is_none() {
        let system =
            rustls_native_certs::load_certs_from_paths(None, Some("/etc/ssl/certs".as_ref()));
        roots.add_parsable_certificates(system.certs);
    }
    roots
}

#[derive(Clone)]
pub struct Dialer {
    proxy: Arc<str>,
    exceptions: Arc<str>,
    tcp: HttpConnector,
    roots: Arc<OnceLock<Arc<rustls::RootCertStore>>>,
}

impl Dialer {
    /// Only HTTPS is proxied, because a managed identity's endpoint is plain HTTP and must be
    /// reached directly.
    pub fn from_environment() -> Self {
        let variable = |name: &str| {
            [name.to_owned(), name.to_lowercase()]
                .iter()
                .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
        };
        let [proxy, exceptions] =
            ["HTTPS_PROXY", "NO_PROXY"].map(|name| variable(name).unwrap_or_default().into());
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(Duration::from_secs(30)));
        Self {
            proxy,
            exceptions,
            tcp,
            roots: Arc::default(),
        }
    }

    /// The gate takes over a Go program's exceptions, which may begin with `*.` and end in a port.
    fn matcher(&self, port: u16) -> Matcher {
        let suffix = format!(":{port}");
        let entries = self.exceptions.split(',').map(str::trim).map(|entry| {
            let host = entry
                .strip_suffix(&suffix)
                .unwrap_or(entry)
                .trim_matches(['[', ']']);
            if host.starts_with("*.") {
                &host[1..]
            } else {
                host
            }
        });
        Matcher::builder()
            .https(&*self.proxy)
            .no(entries.collect::<Vec<_>>().join(","))
            .build()
    }

    /// Takes the kinds of proxy that Go does, since the gate takes over a Go program's.
    pub async fn dial(mut self, destination: Uri) -> Result<Stream, BoxError> {
        let connect = async {
            let Some(proxy) = self
                .matcher(destination.port_u16().unwrap_or(443))
                .intercept(&destination)
            else {
                return Ok(Stream::Http(self.tcp.call(destination).await?));
            };
            if let Some("socks5" | "socks5h") = proxy.uri().scheme_str() {
                let port = proxy.uri().port_u16().unwrap_or(SOCKS_PORT);
                let address = format!("http://{}:{port}", proxy.uri().host().unwrap_or_default());
                let mut socks = SocksV5::new(address.parse()?, self.tcp);
                if let Some((user, password)) = proxy.raw_auth() {
                    socks = socks.with_auth(user.to_owned(), password.to_owned());
                }
                return Ok(Stream::Http(socks.call(destination).await?));
            }
            let to_proxy = HttpsConnectorBuilder::new()
                .with_tls_config(self.tls()?)
                .https_or_http()
                .enable_http1();
            let mut tunnel = Tunnel::new(proxy.uri().clone(), to_proxy.wrap_connector(self.tcp));
            if let Some(credentials) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(credentials.clone());
            }
            Ok(tunnel.call(destination).await?)
        };
        tokio::time::timeout(CONNECT_TIMEOUT, connect)
            .await
            .map_err(|_| "the connection timed out")?
    }

    fn tls(&self) -> anyhow::Result<rustls::ClientConfig> {
        let roots = Arc::clone(self.roots.get_or_init(|| Arc::new(trusted_roots())));
        anyhow::ensure!(
            !roots.is_empty(),
            "no trusted certificates were found; set SSL_CERT_FILE"
        );
        let tls = rustls::ClientConfig::builder_with_provider(tls_provider())
            .with_safe_default_protocol_versions()?;
        Ok(tls.with_root_certificates(roots).with_no_client_auth())
    }

    /// A client that verifies certificates.
    pub fn https_client<B>(self) -> anyhow::Result<HttpsClient<B>>
    where
        B: hyper::body::Body<Data: Send> + Send,
    {
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(self.tls()?)
            .https_or_http()
            .enable_http1()
            .wrap_connector(self);
        Ok(Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build(connector))
    }
}

impl Service<Uri> for Dialer {
    type Response = Stream;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, destination: Uri) -> Self::Future {
        Box::pin(self.clone().dial(destination))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exceptions_are_read_as_go_reads_them() {
        for (exceptions, is_direct) in [
            ("*.example.com", true),
            ("other, A.Example.com:6443", true),
            ("*", true),
            ("a.example.com:443", false),
            ("*.ample.com", false),
        ] {
            let dialer = Dialer {
                proxy: "http://proxy".into(),
                exceptions: exceptions.into(),
                ..Dialer::from_environment()
            };
            let proxy = dialer
                .matcher(6443)
                .intercept(&Uri::from_static("https://a.example.com:6443"));
            assert_eq!(proxy.is_none(), is_direct, "{exceptions}");
        }
    }
}
