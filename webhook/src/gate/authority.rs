//! The gate's own CA, which can vouch for Resource Manager's hosts and nothing else.

use std::fs::{self, OpenOptions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use rcgen::{
    BasicConstraints, CertificateParams, CidrSubnet, DnType, ExtendedKeyUsagePurpose,
    GeneralSubtree, IsCa, Issuer, KeyPair, KeyUsagePurpose, NameConstraints,
};
use rustls::ServerConfig;

use crate::server::tls;

/// The key and the certificate share a file, so that a crash cannot leave one without the other.
const FILE: &str = "authority.pem";
const CERTIFICATE_START: &str = "-----BEGIN CERTIFICATE-----";
/// CAPZ reads its roots once, so the CA must outlast any pod.
const YEARS: i32 = 10;

pub struct Authority {
    key: KeyPair,
    certificate: String,
}

impl Authority {
    pub fn load_or_create(folder: &Path, hosts: &[String]) -> anyhow::Result<Self> {
        let path = folder.join(FILE);
        let pem = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let key = KeyPair::generate()?;
                let pem = key.serialize_pem() + &authority_params(hosts)?.self_signed(&key)?.pem();
                write_atomically(&path, &pem, 0o600)?;
                pem
            }
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        // A new CA would leave a running CAPZ unable to reach Azure, with no sign of why.
        let damaged = || {
            format!(
                "{} is damaged; delete the pod, so that CAPZ starts again with a new CA",
                path.display()
            )
        };
        let (key, certificate) = pem.split_at(pem.find(CERTIFICATE_START).with_context(damaged)?);
        tls::certificates(certificate.as_bytes()).with_context(damaged)?;
        Ok(Self {
            key: KeyPair::from_pem(key).ok().with_context(damaged)?,
            certificate: certificate.to_owned(),
        })
    }

    pub fn publish(&self, path: &Path) -> anyhow::Result<()> {
        write_atomically(path, &self.certificate, 0o644)
    }

    /// In seconds since 1970.
    pub fn expiry(&self) -> anyhow::Result<i64> {
        tls::expiry_of(&tls::certificates(self.certificate.as_bytes()).unwrap_or_default())
    }

    /// One certificate for all the hosts, with a key that is never stored.
    pub fn server_config(&self, hosts: &[String]) -> anyhow::Result<Arc<ServerConfig>> {
        let mut params = params(hosts.to_vec(), "bootcheck gate")?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let key = KeyPair::generate()?;
        let certificate =
            params.signed_by(&key, &Issuer::new(authority_params(hosts)?, &self.key))?;
        tls::server_config(vec![certificate.der().clone()], key.into(), None)
    }
}

fn params(hosts: Vec<String>, name: &str) -> anyhow::Result<CertificateParams> {
    let year = i32::from(
        jiff::tz::Offset::UTC
            .to_datetime(jiff::Timestamp::now())
            .year(),
    );
    let mut params = CertificateParams::new(hosts)?;
    params.distinguished_name.push(DnType::CommonName, name);
    params.not_before = rcgen::date_time_ymd(year - 1, 1, 1);
    params.not_after = rcgen::date_time_ymd(year + YEARS, 1, 1);
    Ok(params)
}

fn authority_params(hosts: &[String]) -> anyhow::Result<CertificateParams> {
    let mut params = params(Vec::new(), "bootcheck gate CA")?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    params.name_constraints = Some(NameConstraints {
        permitted_subtrees: hosts.iter().cloned().map(GeneralSubtree::DnsName).collect(),
        // Permitting names says nothing about addresses.
        excluded_subtrees: [
            CidrSubnet::V4([0; 4], [0; 4]),
            CidrSubnet::V6([0; 16], [0; 16]),
        ]
        .map(GeneralSubtree::IpAddress)
        .into(),
    });
    Ok(params)
}

fn write_atomically(path: &Path, text: &str, mode: u32) -> anyhow::Result<()> {
    let write = || {
        let draft = path.with_added_extension("new");
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))?;
        OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(mode)
            .open(&draft)?
            .write_all(text.as_bytes())?;
        fs::rename(draft, path)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use rustls::client::WebPkiServerVerifier;
    use rustls::client::danger::ServerCertVerifier;
    use rustls::pki_types::UnixTime;

    use super::*;

    fn hosts() -> [String; 1] {
        ["management.azure.com".to_owned()]
    }

    #[test]
    fn the_ca_cannot_vouch_for_another_host() {
        let folder = tempfile::tempdir().unwrap();
        let authority = Authority::load_or_create(folder.path(), &hosts()).unwrap();
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(
            tls::certificates(authority.certificate.as_bytes()).unwrap(),
        );
        let verifier = WebPkiServerVerifier::builder_with_provider(
            roots.into(),
            bootcheck::outbound::tls_provider(),
        )
        .build()
        .unwrap();
        let verify = |host: &str| {
            let issuer = Issuer::new(authority_params(&hosts()).unwrap(), &authority.key);
            let leaf = params(vec![host.into()], "leaf")
                .unwrap()
                .signed_by(&KeyPair::generate().unwrap(), &issuer)
                .unwrap();
            verifier
                .verify_server_cert(
                    leaf.der(),
                    &[],
                    &host.try_into().unwrap(),
                    &[],
                    UnixTime::now(),
                )
                .map(drop)
        };
        assert_eq!(verify("management.azure.com"), Ok(()));
        for host in ["login.microsoftonline.com", "127.0.0.1"] {
            assert!(
                format!("{:?}", verify(host)).contains("NameConstraintViolation"),
                "{host}"
            );
        }
    }

    #[test]
    fn the_key_is_private_and_a_damaged_file_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        Authority::load_or_create(folder.path(), &hosts()).unwrap();
        let path = folder.path().join(FILE);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        fs::write(&path, "cut").unwrap();
        assert!(
            Authority::load_or_create(folder.path(), &hosts())
                .err()
                .unwrap()
                .to_string()
                .contains("is damaged; delete the pod")
        );
        assert_eq!(fs::read_to_string(path).unwrap(), "cut");
    }
}
