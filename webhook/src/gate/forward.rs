//! Decrypted requests to Resource Manager: inspects those that create VMs, and passes all on unchanged.

use std::time::{Duration, Instant};

use bootcheck::azure::names::ResourceId;
use bootcheck::azure::request::VmRequest;
use bootcheck::cluster::Data;
use bootcheck::custody::Submitted;
use bootcheck::examine::Mode;
use bootcheck::outbound::HttpsClient;
use bootcheck::payload::Payload;
use bootcheck::payload::kubeadm::join_token_id;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use serde_json::json;

use super::inspect::{Inspection, inspect};
use super::locate::Locator;
use crate::decision::{Decision, unchecked};
use crate::metrics;
use crate::publish::{Change, Publisher};
use crate::server::{self, body};

const SOURCE: &str = "gate";
/// These describe one connection, not the message.
const HOP_BY_HOP: [&str; 6] = ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade"];

type Passed = Either<Incoming, Full<Bytes>>;

pub struct Forwarder {
    pub client: HttpsClient<Passed>,
    /// `None` when no API server is configured.
    pub cluster: Option<(Locator, Publisher)>,
    pub mode: Mode,
    pub deadline: Duration,
}

impl Forwarder {
    pub async fn answer(&self, host: &'static str, request: Request<Incoming>) -> Response<Passed> {
        let (head, incoming) = request.into_parts();
        let Some(resource) = ResourceId::parse(head.uri.path()).filter(|_| head.method == Method::PUT) else {
            return self
                .send(host, Request::from_parts(head, Either::Left(incoming)))
                .await
                .unwrap_or_else(|error| error);
        };
        let began = Instant::now();
        let body::Received { bytes, reservation } = match body::read(incoming).await {
            Ok(received) => received,
            Err(rejection) => return azure_error(rejection.status, "BootcheckGateError", rejection.message),
        };
        let is_readable = !body::has_too_many_values(&bytes);
        if !is_readable {
            Decision::Unchecked.note(SOURCE, &resource, &[unchecked("the request is too complex")]);
        }
        let vm = is_readable.then(|| VmRequest::parse(resource, &bytes)).flatten();
        let request = Request::from_parts(head, Either::Right(Full::from(bytes)));
        let Some(vm) = vm else { return self.send(host, request).await.unwrap_or_else(|error| error) };

        let inspection = inspect(&vm, self.cluster.as_ref().map(|(locator, _)| locator), self.deadline).await;
        let decision = Decision::of(&inspection.findings, self.mode);
        decision.note(SOURCE, &vm.resource, &inspection.findings);
        metrics::observe_duration(SOURCE, began.elapsed());
        // Azure may be slow, and other requests must not wait for it.
        drop(reservation);
        let response = match decision {
            Decision::Refused => {
                azure_error(StatusCode::BAD_REQUEST, "BootstrapDataRejected", &decision.explain(&inspection.findings))
            }
            _ => match self.send(host, request).await {
                Ok(response) => response,
                // Nothing is known to have reached Azure, so there is nothing to record.
                Err(error) => return error,
            },
        };
        self.publish(&vm, inspection, decision, response.status().is_success());
        response
    }

    fn publish(&self, vm: &VmRequest, inspection: Inspection, decision: Decision, was_accepted: bool) {
        let payload = match &vm.custom_data {
            Data::Bytes(payload) => payload.clone(),
            _ => vm.readable_start.clone().unwrap_or_else(|| Payload::new("")),
        };
        metrics::observe_payload(payload.fingerprint().bytes);
        let (Some((_, publisher)), Some(machine)) = (&self.cluster, &inspection.machine) else { return };
        publisher.announce(machine, true, decision, &inspection.findings);
        publisher.record(Change::Submitted {
            machine: machine.as_ref().into(),
            submitted: Submitted {
                fingerprint: payload.fingerprint().clone(),
                time: jiff::Timestamp::now(),
                forwarded: decision != Decision::Refused,
            },
            sent_token: was_accepted.then(|| join_token_id(payload.expose())),
            findings: inspection.findings,
        });
    }

    /// The error is our own answer, for when Azure gave none.
    async fn send(&self, host: &str, mut request: Request<Passed>) -> Result<Response<Passed>, Response<Passed>> {
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        let uri = http::Uri::builder().scheme("https").authority(host).path_and_query(path).build();
        *request.uri_mut() = uri.map_err(|_| {
            azure_error(StatusCode::BAD_REQUEST, "BootcheckGateError", "the request's path is not valid")
        })?;
        remove_hop_by_hop(request.headers_mut());
        match self.client.request(request).await {
            Ok(mut response) => {
                remove_hop_by_hop(response.headers_mut());
                Ok(response.map(Either::Left))
            }
            Err(error) => {
                let message =
                    format!("the bootcheck gate cannot reach {host}: {}", bootcheck::text::root_cause(&error));
                tracing::warn!(error = message, "cannot forward a request");
                Err(azure_error(StatusCode::BAD_GATEWAY, "BootcheckGateError", &message))
            }
        }
    }
}

fn remove_hop_by_hop(headers: &mut HeaderMap) {
    HOP_BY_HOP.into_iter().for_each(|name| drop(headers.remove(name)));
}

/// In Azure's shape, so that CAPZ puts the message in the machine's conditions.
fn azure_error(status: StatusCode, code: &'static str, message: &str) -> Response<Passed> {
    let mut response =
        server::respond(status, "application/json", json!({"error": {"code": code, "message": message}}).to_string());
    response.headers_mut().insert(header::HeaderName::from_static("x-ms-error-code"), HeaderValue::from_static(code));
    response.map(Either::Right)
}
