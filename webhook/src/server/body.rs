//! Reads request bodies within one memory budget for the whole process.

use std::time::Duration;

use http::StatusCode;
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::CLIENT_TIMEOUT;

/// A review holds two versions of a Secret of up to 1 MiB each, in base64.
/// Azure takes no more either.
const MAX_BODY: usize = 4 << 20;
/// A client must send this much before it may reserve more, so that a stalled one holds up nobody.
const UNRESERVED: usize = 16 << 10;
/// Large bodies have their own budget, so that ordinary reviews never queue behind them.
const LARGE: usize = 256 << 10;
static ORDINARY_BUDGET: Semaphore = Semaphore::const_new(4 << 20);
static LARGE_BUDGET: Semaphore = Semaphore::const_new(MAX_BODY);

pub struct Received {
    pub bytes: Vec<u8>,
    /// To be held for as long as anything that was made from the bytes.
    pub reservation: Option<SemaphorePermit<'static>>,
}

#[derive(Clone, Copy)]
pub struct Rejection {
    pub status: StatusCode,
    pub message: &'static str,
}

pub fn rejection(status: StatusCode, reason: &'static str, message: &'static str) -> Rejection {
    crate::metrics::count_rejected(reason);
    Rejection { status, message }
}

pub async fn read(mut body: Incoming) -> Result<Received, Rejection> {
    match timeout(CLIENT_TIMEOUT, collect(&mut body)).await {
        Ok(Ok(Some(received))) => Ok(received),
        Ok(Ok(None)) => {
            // A client that is still sending would see a reset in place of our answer.
            let discard = async { while let Some(Ok(_)) = body.frame().await {} };
            drop(timeout(Duration::from_secs(1), discard).await);
            Err(rejection(
                StatusCode::PAYLOAD_TOO_LARGE,
                "too-large",
                "the request's body is larger than 4 MiB",
            ))
        }
        Ok(Err(_)) => Err(rejection(
            StatusCode::BAD_REQUEST,
            "malformed",
            "the request's body ended early",
        )),
        Err(_) => Err(rejection(
            StatusCode::REQUEST_TIMEOUT,
            "slow",
            "the request's body did not arrive within 5 seconds",
        )),
    }
}

/// `None` if the body is too large.
async fn collect(body: &mut Incoming) -> hyper::Result<Option<Received>> {
    let declared = body
        .size_hint()
        .exact()
        .map_or(MAX_BODY, |length| length.try_into().unwrap_or(usize::MAX));
    if declared > MAX_BODY {
        return Ok(None);
    }
    let mut received = Received {
        bytes: Vec::with_capacity(declared.min(UNRESERVED)),
        reservation: None,
    };
    while let Some(frame) = body.frame().await {
        let data = frame?.into_data().unwrap_or_default();
        let length = received.bytes.len() + data.len();
        if length > declared {
            return Ok(None);
        }
        if length > UNRESERVED && received.reservation.is_none() {
            let budget = if declared > LARGE {
                &LARGE_BUDGET
            } else {
                &ORDINARY_BUDGET
            };
            received.reservation = budget.acquire_many(declared as u32).await.ok();
            received
                .bytes
                .reserve_exact(declared.min(LARGE) - received.bytes.len());
        }
        received.bytes.extend_from_slice(&data);
    }
    Ok(Some(received))
}

/// Parsed JSON can take a hundred times the memory of its text,
/// and real objects are far below this.
pub fn has_too_many_values(json: &[u8]) -> bool {
    json.len() > 32 << 10
        && (memchr::memchr_iter(b'{', json).count() > 10_000
            || memchr::memchr2_iter(b',', b'[', json).nth(60_000).is_some())
}
