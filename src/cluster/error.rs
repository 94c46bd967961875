//! Why a request to an API server failed, in words that quote no object.

use http::StatusCode;

use super::connect;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    #[error("the API server cannot be reached ({0})")]
    Unreachable(String),
    #[error("the API server did not answer in time")]
    TimedOut,
    #[error("the API server answered {status}: {message}")]
    Refused { status: StatusCode, message: String },
    #[error("the API server's answer could not be read")]
    Malformed,
    #[error("the cluster has no {0} resource; its CRD is not installed")]
    NotServed(&'static str),
}

impl ApiError {
    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }

    /// Whether no retry would get past it.
    pub fn is_final(&self) -> bool {
        matches!(self, Self::NotServed(_))
            || self.is(StatusCode::FORBIDDEN)
            || self.is(StatusCode::UNPROCESSABLE_ENTITY)
    }

    /// One that another attempt may get past.
    pub fn conflict(message: &str) -> Self {
        Self::Refused {
            status: StatusCode::CONFLICT,
            message: message.to_owned(),
        }
    }

    /// A path that nothing serves gets a 404 in plain text, and a proxy may answer with a page.
    pub fn of_answer(status: StatusCode, body: &[u8]) -> Self {
        match serde_json::from_slice::<kube::core::Status>(body) {
            // Any JSON object reads as a Status, with the code 0.
            Ok(answer) if answer.code != 0 => Self::of_status(&answer),
            _ => Self::Refused {
                status,
                message: "it gave no reason".to_owned(),
            },
        }
    }

    pub fn of_status(answer: &kube::core::Status) -> Self {
        let status = StatusCode::from_u16(answer.code).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        // A 5xx may quote the object, and an answer that is no Status may be a proxy's page.
        let is_safe = status.is_client_error() && !answer.reason.contains(' ');
        let message = if is_safe {
            answer.message.chars().take(300).collect()
        } else {
            "see its log".to_owned()
        };
        Self::Refused { status, message }
    }
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::of_status(&status),
            kube::Error::SerdeError(_) | kube::Error::FromUtf8(_) => Self::Malformed,
            other => Self::Unreachable(connect::cause_of(&other)),
        }
    }
}
