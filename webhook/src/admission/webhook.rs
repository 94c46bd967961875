//! One request, from its path to its answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bootcheck::cluster::api::ApiError;
use bootcheck::text::parse_duration;
use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::Full;
use hyper::body::Incoming;

use super::outcome::Outcome;
use super::review::Review;
use super::secret_path::{Route, SecretPaths};
use super::{upgrade, wire};
use crate::decision::{Decision, Policy};
use crate::lookup::{Interruption, Lookups};
use crate::publish::{Caller, Publisher};
use crate::server::{self, body, plain};
use crate::{inject, metrics};

pub struct Webhook {
    pub lookups: Lookups,
    pub publisher: Publisher,
    pub policy: Policy,
    pub deadline: Duration,
    pub gate: Option<inject::Settings>,
    pub secret_paths: Option<Arc<SecretPaths>>,
    pub has_client_certificates: bool,
}

/// An AdmissionReview, as far as it could be read.
struct Asked {
    uid: String,
    is_dry_run: bool,
    review: Review,
}

impl Webhook {
    pub async fn answer(&self, request: Request<Incoming>) -> Response<Full<Bytes>> {
        let began = Instant::now();
        let path = request.uri().path();
        if let Some(paths) = &self.secret_paths
            && !paths.allows(path).await
        {
            let rejection = body::rejection(
                StatusCode::FORBIDDEN,
                "path",
                "only the API server is answered",
            );
            return plain(rejection.status, rejection.message);
        }
        let has_secret = self.secret_paths.is_some() && Route::at(path).is_none();
        let caller = if has_secret || self.has_client_certificates {
            Caller::ApiServer
        } else {
            Caller::Unknown
        };
        let route = if has_secret {
            Route::before_secret(path)
        } else {
            Route::at(path)
        };
        match (request.method(), route) {
            (&Method::POST, Some(Route::Validate)) => self.validate(request, caller, began).await,
            (&Method::POST, Some(Route::Mutate)) => {
                inject::answer(self.gate.as_ref(), request.into_body()).await
            }
            (_, Some(_)) => plain(
                StatusCode::METHOD_NOT_ALLOWED,
                "POST an AdmissionReview here",
            ),
            (_, None) => plain(StatusCode::NOT_FOUND, "reviews go to /validate"),
        }
    }

    async fn validate(
        &self,
        request: Request<Incoming>,
        caller: Caller,
        began: Instant,
    ) -> Response<Full<Bytes>> {
        let deadline = self.deadline_for(request.uri().query());
        let body::Received {
            bytes,
            reservation: _reservation,
        } = match body::read(request.into_body()).await {
            Ok(received) => received,
            Err(rejection) => return plain(rejection.status, rejection.message),
        };
        let Some(Asked {
            uid,
            is_dry_run,
            review,
        }) = self.parse(&bytes, caller)
        else {
            let message = "the body is not an AdmissionReview with a request";
            let rejection = body::rejection(StatusCode::BAD_REQUEST, "malformed", message);
            return plain(rejection.status, rejection.message);
        };
        drop(bytes);

        let mut outcome = self.judge(&review, began, deadline).await;
        let decision = Decision::of(&outcome.findings, &self.policy);
        let answer = wire::answer(&uid, decision, &outcome.findings);
        // A dry run holds no machine back, so no alert may count it.
        let source = if is_dry_run {
            "dry-run"
        } else {
            review.source()
        };
        decision.note(source, &review, &outcome.findings);
        if !is_dry_run {
            if let Some(upgrade) = outcome
                .upgrade
                .take()
                .filter(|_| decision != Decision::Refused)
            {
                upgrade::announce(upgrade, &self.publisher);
            }
            outcome.publish(decision, caller, &self.publisher);
        }
        metrics::observe_duration(review.source(), began.elapsed());
        server::respond(StatusCode::OK, "application/json", answer)
    }

    /// `None` if it has not even a UID to answer to.
    fn parse(&self, bytes: &[u8], caller: Caller) -> Option<Asked> {
        if !body::has_too_many_values(bytes)
            && let Some(mut request) = wire::Request::parse(bytes)
        {
            return Some(Asked {
                uid: std::mem::take(&mut request.uid),
                is_dry_run: request.dry_run == Some(true),
                review: Review::of(request, self.lookups.api.scope(), caller),
            });
        }
        Some(Asked {
            uid: wire::uid_of(bytes)?,
            is_dry_run: false,
            review: Review::Unreadable,
        })
    }

    /// From live reads if they come in time, and else from what the watches last showed.
    async fn judge(&self, review: &Review, began: Instant, deadline: Duration) -> Outcome {
        let lookups = self.lookups.for_request();
        let judged = tokio::time::timeout_at((began + deadline).into(), review.judge(&lookups));
        let cause = match judged.await {
            Ok(Ok(outcome)) => return outcome,
            Ok(Err(cause)) => cause,
            Err(_) => ApiError::TimedOut,
        };
        let interruption = Interruption::new(cause, began, deadline);
        Box::pin(review.judge_by_last_seen(&lookups, &interruption)).await
    }

    /// The API server says how long it will wait, and an answer after that is no answer.
    fn deadline_for(&self, query: Option<&str>) -> Duration {
        let timeout = query.and_then(|query| parse_duration(query.strip_prefix("timeout=")?).ok());
        timeout.map_or(self.deadline, |timeout| self.deadline.min(timeout * 3 / 4))
    }
}
