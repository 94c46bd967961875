//! One line of the doctor's report.

use serde::Serialize;

use crate::cluster::api::ApiError;
use crate::finding::Verdict;

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub verdict: Verdict,
    pub message: String,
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
        }
    }
}
