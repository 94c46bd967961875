//! The serving certificate, reloaded when its files change. A bad pair never replaces a good one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use bootcheck::outbound::tls_provider;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::metrics;

const POLL_INTERVAL: Duration = Duration::from_secs(1);

#[derive(clap::Args, Clone)]
pub struct TlsArgs {
    /// The certificate chain, in PEM
    #[arg(long, value_name = "FILE")]
    tls_cert: PathBuf,
    /// Its private key, in PEM
    #[arg(long, value_name = "FILE")]
    tls_key: PathBuf,
    /// Answer only clients with a certificate from this CA
    #[arg(long, value_name = "FILE")]
    pub client_ca: Option<PathBuf>,
    /// And only those whose certificate has this common name
    #[arg(long, value_name = "NAME", requires = "client_ca")]
    pub client_name: Option<String>,
}

#[derive(Clone, PartialEq)]
struct Files {
    certificate: Vec<u8>,
    key: Vec<u8>,
    client_ca: Option<Vec<u8>>,
}

impl TlsArgs {
    fn read(&self) -> anyhow::Result<Files> {
        let read = |path: &Path| {
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(Files {
            certificate: read(&self.tls_cert)?,
            key: read(&self.tls_key)?,
            client_ca: self.client_ca.as_deref().map(read).transpose()?,
        })
    }

    /// The receiver always holds the last good configuration.
    pub fn watch(self) -> anyhow::Result<watch::Receiver<Arc<ServerConfig>>> {
        let files = self.read()?;
        let (config, expiry) = files.load()?;
        metrics::set_certificate_expiry(expiry);
        let (sender, receiver) = watch::channel(config);
        // A thread of its own, because a stalled volume must not stall reviews.
        std::thread::spawn(move || self.reload_forever(files, &sender));
        Ok(receiver)
    }

    fn reload_forever(&self, files: Files, sender: &watch::Sender<Arc<ServerConfig>>) {
        let mut last_seen = Some(files);
        loop {
            std::thread::sleep(POLL_INTERVAL);
            let files = self.read();
            if files.as_ref().ok() == last_seen.as_ref() {
                continue;
            }
            last_seen = files.as_ref().ok().cloned();
            let loaded = files
                .and_then(|files| files.load())
                .and_then(|(config, expiry)| {
                    ensure!(
                        expiry > jiff::Timestamp::now().as_second(),
                        "the new certificate has expired"
                    );
                    Ok((config, expiry))
                });
            match loaded {
                Ok((config, expiry)) => {
                    sender.send_replace(config);
                    metrics::set_certificate_expiry(expiry);
                    tracing::info!("reloaded the certificate");
                }
                Err(error) => {
                    metrics::count_reload_failure();
                    tracing::warn!(
                        error = format!("{error:#}"),
                        "keeping the last good certificate"
                    );
                }
            }
        }
    }
}

impl Files {
    fn load(&self) -> anyhow::Result<(Arc<ServerConfig>, i64)> {
        let chain =
            certificates(&self.certificate).context("--tls-cert holds no PEM certificate")?;
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|_| anyhow!("--tls-key holds no PEM private key"))?;
        let client_ca = self
            .client_ca
            .as_ref()
            .map(|pem| certificates(pem).context("--client-ca holds no PEM certificate"));
        let expiry = expiry_of(&chain)?;
        Ok((server_config(chain, key, client_ca.transpose()?)?, expiry))
    }
}

pub fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(pem)
        .collect::<Result<Vec<_>, _>>()
        .ok()
        .filter(|chain| !chain.is_empty())
}

/// A chain is good until its first certificate expires, whichever that is.
pub fn expiry_of(chain: &[CertificateDer]) -> anyhow::Result<i64> {
    let expiry = |der: &CertificateDer| {
        Some(
            x509_parser::parse_x509_certificate(der)
                .ok()?
                .1
                .validity()
                .not_after
                .timestamp(),
        )
    };
    chain
        .iter()
        .map(expiry)
        .min()
        .flatten()
        .context("a certificate cannot be parsed")
}

pub fn server_config(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
    client_ca: Option<Vec<CertificateDer<'static>>>,
) -> anyhow::Result<Arc<ServerConfig>> {
    let verifier = match client_ca {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(authorities) => {
            let mut roots = rustls::RootCertStore::empty();
            roots.add_parsable_certificates(authorities);
            WebPkiClientVerifier::builder_with_provider(roots.into(), tls_provider()).build()?
        }
    };
    let builder = ServerConfig::builder_with_provider(tls_provider())
        .with_safe_default_protocol_versions()?;
    let mut config = builder
        .with_client_cert_verifier(verifier)
        .with_single_cert(chain, key)
        .context("the key does not fit the certificate")?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Arc::new(config))
}

/// `None` if the handshake fails, is slow, or shows another client than `client_name`.
pub async fn handshake<S>(
    stream: S,
    config: Arc<ServerConfig>,
    client_name: Option<&str>,
) -> Option<TlsStream<S>>
where
    S: AsyncRead + AsyncWrite + Unpin,
{
    let error = match tokio::time::timeout(
        super::CLIENT_TIMEOUT,
        TlsAcceptor::from(config).accept(stream),
    )
    .await
    {
        Ok(Ok(stream))
            if client_name.is_none() || common_name(&stream).as_deref() == client_name =>
        {
            return Some(stream);
        }
        Ok(Ok(_)) => "the client's certificate has another common name".to_owned(),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it took too long".to_owned(),
    };
    metrics::count_rejected("handshake");
    tracing::debug!(error, "a TLS handshake failed");
    None
}

fn common_name<S>(stream: &TlsStream<S>) -> Option<String> {
    let (_, certificate) =
        x509_parser::parse_x509_certificate(stream.get_ref().1.peer_certificates()?.first()?)
            .ok()?;
    Some(
        certificate
            .subject()
            .iter_common_name()
            .next()?
            .as_str()
            .ok()?
            .to_owned(),
    )
}
