//! Decrypted requests to Resource Manager:
//! inspects those that create VMs, and passes all on unchanged.

use std::time::{Duration, Instant};

use bootcheck::azure::request;
use bootcheck::cluster::api::ApiError;
use bootcheck::finding::{Finding, has_error};
use bootcheck::judge::Waivers;
use bootcheck::model::azure::{ResourceId, VmRequest};
use bootcheck::outbound::HttpsClient;
use bootcheck::rules::limits::not_checked::gave_up;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use serde_json::json;

use super::inspect::{self, Inspection};
use super::last_seen;
use super::submission::Submission;
use crate::decision::{Decision, Mode, Policy};
use crate::lookup::{Interruption, Lookups, Verdicts};
use crate::metrics;
use crate::publish::Publisher;
use crate::server::{self, body};

const SOURCE: &str = "gate";
/// These describe one connection, not the message.
const HOP_BY_HOP: [&str; 6] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "upgrade",
];

type Passed = Either<Incoming, Full<Bytes>>;

pub struct Forwarder {
    pub client: HttpsClient<Passed>,
    /// `None` when no API server is configured.
    pub cluster: Option<(Lookups, Publisher)>,
    /// For when there is none.
    pub verdicts: Verdicts,
    pub policy: Policy,
    pub deadline: Duration,
}

impl Forwarder {
    pub async fn answer(&self, host: &str, request: Request<Incoming>) -> Response<Passed> {
        let (head, incoming) = request.into_parts();
        let (&Method::PUT, Some(resource)) = (&head.method, ResourceId::parse(head.uri.path()))
        else {
            return self
                .send(host, Request::from_parts(head, Either::Left(incoming)))
                .await
                .unwrap_or_else(|failure| failure.answer);
        };
        let began = Instant::now();
        let body::Received { bytes, reservation } = match body::read(incoming).await {
            Ok(received) => received,
            Err(rejection) => {
                return azure_error(rejection.status, "BootcheckGateError", rejection.message);
            }
        };
        let is_readable = !body::has_too_many_values(&bytes);
        if !is_readable {
            Decision::Unchecked.note(SOURCE, &resource, &[gave_up("the request is too complex")]);
        }
        let vm = if is_readable {
            request::parse(resource, &bytes)
        } else {
            None
        };
        let request = Request::from_parts(head, Either::Right(Full::from(bytes)));
        let Some(vm) = vm else {
            return self
                .send(host, request)
                .await
                .unwrap_or_else(|failure| failure.answer);
        };

        let inspection = self.inspect(&vm).await;
        let decision = match Decision::of(&inspection.findings, &self.policy) {
            _ if inspection.must_be_repeated && self.policy.mode == Mode::Enforce => {
                Decision::Refused
            }
            decision => decision,
        };
        decision.note(SOURCE, &vm.resource, &inspection.findings);
        metrics::observe_duration(SOURCE, began.elapsed());
        metrics::observe_payload(vm.payload().fingerprint().bytes);
        // Azure may be slow, and other requests must not wait for it.
        drop(reservation);
        let refusal = (decision == Decision::Refused).then(|| refusal(&vm, &inspection.findings));
        // Recorded when it is dropped, which also happens if CAPZ hangs up while Azure has the
        // request.
        let mut submission = Submission::new(
            self.cluster.clone(),
            vm,
            (!inspection.was_interrupted).then_some(inspection),
            decision,
        );
        if let Some(refusal) = refusal {
            return refusal;
        }
        match self.send(host, request).await {
            Ok(response) => {
                submission.answered(response.status());
                response
            }
            Err(failure) => {
                if !failure.may_have_arrived {
                    submission.never_sent();
                }
                failure.answer
            }
        }
    }

    async fn inspect(&self, vm: &VmRequest) -> Inspection {
        let Some((lookups, _)) = &self.cluster else {
            let waivers = Waivers::default().lowering(&self.policy.warn_only);
            let why = "the gate has no access to an API server";
            return inspect::alone(vm, &self.verdicts, why, waivers).await;
        };
        let began = Instant::now();
        let lookups = lookups.for_request();
        let inspection = inspect::inspect(vm, &lookups, jiff::Timestamp::now());
        let cause = match tokio::time::timeout(self.deadline, inspection).await {
            Ok(Ok(inspection)) => return inspection,
            Ok(Err(cause)) => cause,
            Err(_) => ApiError::TimedOut,
        };
        let interruption = Interruption::new(cause, began, self.deadline);
        Inspection {
            findings: Box::pin(last_seen::judge(vm, &lookups, &interruption)).await,
            was_interrupted: true,
            ..Inspection::default()
        }
    }

    async fn send(
        &self,
        host: &str,
        mut request: Request<Passed>,
    ) -> Result<Response<Passed>, Failure> {
        let path = request
            .uri()
            .path_and_query()
            .map_or("/", |path| path.as_str());
        let uri = http::Uri::builder()
            .scheme("https")
            .authority(host)
            .path_and_query(path)
            .build();
        *request.uri_mut() = uri.map_err(|_| Failure {
            answer: azure_error(
                StatusCode::BAD_REQUEST,
                "BootcheckGateError",
                "the request's path is not valid",
            ),
            may_have_arrived: false,
        })?;
        remove_hop_by_hop(request.headers_mut());
        match self.client.request(request).await {
            Ok(mut response) => {
                remove_hop_by_hop(response.headers_mut());
                Ok(response.map(Either::Left))
            }
            Err(error) => {
                let message = format!(
                    "the bootcheck gate cannot reach {host}: {}",
                    bootcheck::text::root_cause(&error)
                );
                tracing::warn!(error = message, "cannot forward a request");
                let answer = azure_error(StatusCode::BAD_GATEWAY, "BootcheckGateError", &message);
                Err(Failure {
                    answer,
                    may_have_arrived: !error.is_connect(),
                })
            }
        }
    }
}

/// Azure gave no answer, so we give our own.
struct Failure {
    answer: Response<Passed>,
    may_have_arrived: bool,
}

fn refusal(request: &VmRequest, findings: &[Finding]) -> Response<Passed> {
    let reasons = if has_error(findings) {
        Decision::Refused.explain(findings)
    } else {
        findings.iter().map(Finding::to_string).collect()
    };
    // OpenShift fails a Machine for good on a 4xx.
    // It retries any 5xx, and its SDK does not first repeat this one.
    let status = if request.is_openshift {
        StatusCode::NOT_IMPLEMENTED
    } else {
        StatusCode::BAD_REQUEST
    };
    azure_error(status, "BootstrapDataRejected", &reasons.join(" "))
}

fn remove_hop_by_hop(headers: &mut HeaderMap) {
    HOP_BY_HOP
        .into_iter()
        .for_each(|name| drop(headers.remove(name)));
}

/// In Azure's shape, so that CAPZ puts the message in the machine's conditions.
fn azure_error(status: StatusCode, code: &'static str, message: &str) -> Response<Passed> {
    let mut response = server::respond(
        status,
        "application/json",
        json!({"error": {"code": code, "message": message}}).to_string(),
    );
    response.headers_mut().insert(
        header::HeaderName::from_static("x-ms-error-code"),
        HeaderValue::from_static(code),
    );
    response.map(Either::Right)
}
