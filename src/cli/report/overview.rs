//! What a report must know of all its results before it writes the first.

use std::collections::{BTreeMap, BTreeSet};

use super::results::Results;
use crate::finding::Verdict;
use crate::payload::Completeness;

#[derive(Default)]
pub struct Overview {
    pub count: usize,
    /// Worst first.
    pub verdicts: BTreeMap<Verdict, usize>,
    pub codes: BTreeSet<&'static str>,
    /// Of the results that do not fail.
    pub completeness: BTreeSet<Completeness>,
    pub is_diagnosis: bool,
    /// Notes that every result has. They are printed once.
    pub shared_notes: Vec<String>,
    /// Each source of facts that was not read, with the number of rollouts that lack it.
    pub not_read: BTreeMap<&'static str, usize>,
}

impl Overview {
    pub fn of(results: Results) -> Self {
        let mut overview = Self::default();
        for assessment in results() {
            if overview.count == 0 {
                overview.shared_notes.clone_from(&assessment.notes);
            }
            overview
                .shared_notes
                .retain(|note| assessment.notes.contains(note));
            overview.count += 1;
            *overview.verdicts.entry(assessment.verdict()).or_default() += 1;
            overview
                .codes
                .extend(assessment.findings().iter().map(|finding| finding.code()));
            if assessment.verdict() != Verdict::Fail {
                overview.completeness.extend(assessment.completeness);
            }
            for source in &assessment.not_read {
                *overview.not_read.entry(source).or_default() += 1;
            }
            overview.is_diagnosis |= assessment.diagnosis.is_some();
        }
        if overview.count == 1 {
            overview.shared_notes.clear();
        }
        overview
    }
}
