//! One line of the doctor's report.

use serde::Serialize;

use super::fix::Fix;
use crate::cluster::api::ApiError;
use crate::finding::Verdict;

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub message: String,
    /// For when it does not pass.
    #[serde(skip)]
    pub fix: Option<Fix>,
}

pub type Outcome = Result<(Verdict, String), ApiError>;

impl Check {
    pub fn new(name: &'static str, outcome: Outcome) -> Self {
        let (verdict, message) = outcome.unwrap_or_else(|error| {
            (
                Verdict::Unknown,
                format!("It could not be checked: {error}."),
            )
        });
        Self {
            name,
            verdict,
            message,
            fix: None,
        }
    }

    pub fn fixed_by(self, fix: impl Into<Option<Fix>>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }
}
