//! A stand-in for Entra ID and Resource Manager, behind an HTTPS proxy port. It forwards nothing.

use std::convert::Infallible;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};

use crate::pki::CA;
use crate::process::scratch_file;
use crate::relay::{RUNTIME, listen};
use crate::{Fixture, Namespace, repository, to_base64};

pub const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000001";
pub const ACCESS_TOKEN: &str = "stand-in-access-token";
pub const BLOB_HOST: &str = "md-1.z9.blob.storage.azure.net";
pub const STACK_HUB: &str = "management.hub.example.com";
const HOSTS: [&str; 8] = [
    STACK_HUB,
    BLOB_HOST,
    "management.azure.com",
    "management.usgovcloudapi.net",
    "management.chinacloudapi.cn",
    "login.microsoftonline.com",
    "login.microsoftonline.us",
    "login.chinacloudapi.cn",
];

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    pub host: String,
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub at: Instant,
}

pub enum Answer {
    Reply {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
    Hang,
}

impl Answer {
    pub fn json(status: u16, body: Value) -> Self {
        Self::Reply {
            status,
            headers: Vec::new(),
            body: body.to_string(),
        }
    }
}

type Script = dyn Fn(&Seen) -> Answer + Send + Sync;

#[derive(Clone)]
pub struct Azure {
    pub port: u16,
    seen: Arc<Mutex<Vec<Seen>>>,
    script: Arc<Script>,
    to_drop: Arc<AtomicUsize>,
}

impl Azure {
    /// Accepts every request.
    pub fn accepting() -> Self {
        Self::start(|_| Answer::json(200, json!({})))
    }

    /// `script` answers for Resource Manager and for storage. Signing in always succeeds.
    pub fn start(script: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Self {
        let (listener, port) = listen();
        let azure = Self {
            port,
            seen: Arc::default(),
            script: Arc::new(script),
            to_drop: Arc::default(),
        };
        let acceptor = CA.issue(&HOSTS).acceptor();
        let served = azure.clone();
        RUNTIME.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                if served
                    .to_drop
                    .fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1))
                    .is_ok()
                {
                    continue;
                }
                drop(stream.set_nodelay(true));
                let azure = served.clone();
                let acceptor = acceptor.clone();
                let service = service_fn(move |request| {
                    azure.clone().at_proxy_port(request, acceptor.clone())
                });
                tokio::spawn(
                    http1::Builder::new()
                        .serve_connection(TokioIo::new(stream), service)
                        .with_upgrades(),
                );
            }
        });
        azure
    }

    /// A managed identity's endpoint is plain HTTP, so this port answers those requests too.
    async fn at_proxy_port(
        self,
        request: Request<Incoming>,
        acceptor: tokio_rustls::TlsAcceptor,
    ) -> Result<Response<Full<Bytes>>, Infallible> {
        if request.method() != http::Method::CONNECT {
            return self.answer(request).await;
        }
        tokio::spawn(async move {
            let Ok(tunnel) = hyper::upgrade::on(request).await else {
                return;
            };
            let Ok(stream) = acceptor.accept(TokioIo::new(tunnel)).await else {
                return;
            };
            drop(
                http1::Builder::new()
                    .serve_connection(
                        TokioIo::new(stream),
                        service_fn(|request| self.clone().answer(request)),
                    )
                    .await,
            );
        });
        Ok(Response::default())
    }

    async fn answer(self, request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
        let (head, body) = request.into_parts();
        let seen = Seen {
            method: head.method.to_string(),
            host: head.headers["host"].to_str().expect("a host").to_owned(),
            path: head.uri.to_string(),
            headers: head.headers,
            body: body
                .collect()
                .await
                .map(|body| body.to_bytes())
                .unwrap_or_default(),
            at: Instant::now(),
        };
        self.seen.lock().expect("a lock").push(seen.clone());
        let token = json!({"access_token": ACCESS_TOKEN, "token_type": "Bearer", "expires_in": 3600, "ext_expires_in": 3600, "expires_on": "4102444800", "resource": ""});
        let answer = if seen.host.starts_with("management.") || seen.host == BLOB_HOST {
            (self.script)(&seen)
        } else {
            Answer::json(200, token)
        };
        let Answer::Reply {
            status,
            headers,
            body,
        } = answer
        else {
            return std::future::pending().await;
        };
        let response = headers.into_iter().fold(
            Response::builder().status(status),
            |response, (name, value)| response.header(name, value),
        );
        Ok(response.body(Full::from(body)).expect("a response"))
    }

    /// The next `count` connections are closed at once.
    pub fn drop_connections(&self, count: usize) {
        self.to_drop.store(count, SeqCst);
    }

    /// The flags and the variables with which a command signs in here.
    pub fn sign_in<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let client = [("AZURE_TENANT_ID", "tenant"), ("AZURE_CLIENT_ID", "client")];
        self.intercept(command)
            .args(["--azure", "--azure-auth=workload-identity"])
            .envs(client)
            .env(
                "AZURE_FEDERATED_TOKEN_FILE",
                scratch_file("token", "federated"),
            )
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().expect("a lock").clone()
    }

    /// Sends all of a command's HTTPS here, so that it cannot reach the real hosts.
    pub fn intercept<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("HTTPS_PROXY", format!("http://127.0.0.1:{}", self.port))
            .env("SSL_CERT_FILE", scratch_file("ca.crt", CA.pem()))
    }
}

/// A request of CAPZ's as it was captured, such as `put-vm-linux`.
pub fn captured(name: &str) -> Value {
    serde_json::from_slice(
        &std::fs::read(repository(&format!("tests/corpus/wire/{name}.json"))).expect("a capture"),
    )
    .expect("JSON")
}

/// The request that CAPZ would send for this machine under the Azure name `name`.
pub fn put_for(
    namespace: &Namespace,
    fixture: &Fixture,
    name: &str,
    custom_data: impl AsRef<[u8]>,
) -> Value {
    let (mut put, profile) = match fixture.is_pool() {
        true => (
            captured("put-scale-set"),
            "/body/properties/virtualMachineProfile/osProfile",
        ),
        false if fixture.infra["spec"]["osDisk"]["osType"] == "Windows" => {
            (captured("put-vm-windows"), "/body/properties/osProfile")
        }
        false => (captured("put-vm-linux"), "/body/properties/osProfile"),
    };
    put.pointer_mut(profile).expect("a profile")["customData"] = json!(to_base64(custom_data));
    put["path"] = json!(format!(
        "{}?api-version=2024-03-01",
        namespace.vm_path(name, fixture.is_pool())
    ));
    put
}
