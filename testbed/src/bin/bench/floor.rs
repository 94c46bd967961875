//! The least that any such webhook must do: parse the review, decode the value and hash it.

use std::io::Read;

use base64::Engine;
use bootcheck_testbed::pki::{CA, Pair};
use bootcheck_testbed::process::{Process, free_port, scratch_file};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use sha2::Digest;

/// With its port.
pub fn start() -> (Process, u16) {
    let port = free_port();
    let pair = CA.issue(&[]);
    let mut command = std::process::Command::new(std::env::current_exe().expect("our own path"));
    command.arg(format!("--floor-port={port}")).env(
        "FLOOR_PAIR",
        scratch_file("pair.pem", pair.certificate + &pair.key),
    );
    let mut process = Process::start(&mut command);
    process.wait_until("the floor", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    (process, port)
}

pub fn serve(port: u16) {
    let mut pem = String::new();
    std::fs::File::open(std::env::var("FLOOR_PAIR").expect("a pair"))
        .and_then(|mut file| file.read_to_string(&mut pem))
        .expect("a pair");
    let acceptor = Pair {
        certificate: pem.clone(),
        key: pem,
    }
    .acceptor();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()
        .expect("a runtime");
    runtime.block_on(async {
        let listener = tokio::net::TcpListener::bind(("127.0.0.1", port))
            .await
            .expect("a port");
        while let Ok((stream, _)) = listener.accept().await {
            drop(stream.set_nodelay(true));
            let handshake = acceptor.accept(stream);
            tokio::spawn(async move {
                let Ok(stream) = handshake.await else { return };
                drop(
                    hyper::server::conn::http1::Builder::new()
                        .serve_connection(TokioIo::new(stream), hyper::service::service_fn(answer))
                        .await,
                );
            });
        }
    });
}

#[derive(Deserialize)]
struct Review<'a> {
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
struct Request<'a> {
    uid: &'a str,
    object: Secret<'a>,
}

#[derive(Deserialize)]
struct Secret<'a> {
    #[serde(borrow)]
    data: std::collections::BTreeMap<&'a str, &'a str>,
}

async fn answer(request: http::Request<Incoming>) -> hyper::Result<http::Response<Full<Bytes>>> {
    let body = request.into_body().collect().await?.to_bytes();
    let Request { uid, object } = serde_json::from_slice::<Review>(&body)
        .expect("a review")
        .request;
    // The same decoder as the webhook's, so that the comparison flatters neither.
    let engine = base64::engine::Simd::standard(base64::engine::general_purpose::PAD);
    std::hint::black_box(sha2::Sha256::digest(
        engine.decode(object.data["value"]).expect("base64"),
    ));
    let answer = format!(
        r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{{"uid":"{uid}","allowed":true}}}}"#
    );
    Ok(http::Response::new(Full::from(answer)))
}
