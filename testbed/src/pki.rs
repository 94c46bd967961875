//! Throwaway certificates.

use std::sync::{Arc, LazyLock};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::process::scratch_file;

/// Signs everything that the testbed serves.
pub static CA: LazyLock<Authority> = LazyLock::new(Authority::default);

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

#[derive(Clone)]
pub struct Pair {
    pub certificate: String,
    pub key: String,
}

impl Default for Authority {
    fn default() -> Self {
        let mut params = CertificateParams::default();
        params
            .distinguished_name
            .push(DnType::CommonName, "testbed CA");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(
            CertifiedIssuer::self_signed(params, KeyPair::generate().expect("a key"))
                .expect("a CA"),
        )
    }
}

impl Authority {
    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// For loopback and for `names`, of which the first is the common name.
    /// It expires as `year` begins.
    pub fn issue_until(&self, names: &[&str], year: i32) -> Pair {
        let all: Vec<_> = names
            .iter()
            .chain(&["localhost", "127.0.0.1"])
            .map(|name| name.to_string())
            .collect();
        let mut params = CertificateParams::new(all.clone()).expect("names");
        params.distinguished_name.push(DnType::CommonName, &all[0]);
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        let key = KeyPair::generate().expect("a key");
        Pair {
            certificate: params
                .signed_by(&key, &self.0)
                .expect("a certificate")
                .pem(),
            key: key.serialize_pem(),
        }
    }

    pub fn issue(&self, names: &[&str]) -> Pair {
        self.issue_until(names, 2100)
    }
}

impl Pair {
    /// The paths of the certificate and of the key.
    pub fn files(&self) -> (String, String) {
        (
            scratch_file("tls.crt", &self.certificate),
            scratch_file("tls.key", &self.key),
        )
    }

    pub fn acceptor(&self) -> tokio_rustls::TlsAcceptor {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes()).expect("PEM")];
        let builder = rustls::ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .expect("versions");
        let config = builder.with_no_client_auth().with_single_cert(
            chain,
            PrivateKeyDer::from_pem_slice(self.key.as_bytes()).expect("PEM"),
        );
        Arc::new(config.expect("a pair")).into()
    }
}

#[allow(deprecated, reason = "the programs under test use ring too")]
pub fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
