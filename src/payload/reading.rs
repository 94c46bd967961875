//! The state of one guest's pass over one payload: what was found, and how much work is left.

use super::{Completeness, Expectation, Guest, Judgement};
use crate::finding::{Code, Finding, has_error};

/// Containers within containers.
const MAX_DEPTH: usize = 6;
/// Bytes that all decoding and decompression of one payload may produce.
const WORK_BUDGET: usize = 8 << 20;
const MAX_FINDINGS: usize = 12;

pub struct Reading<'a> {
    pub guest: Guest,
    pub expectation: Expectation<'a>,
    pub judgement: Judgement,
    pub budget: usize,
    depth: usize,
}

impl<'a> Reading<'a> {
    pub fn new(guest: Guest, expectation: Expectation<'a>) -> Self {
        Self { guest, expectation, judgement: Judgement::default(), budget: WORK_BUDGET, depth: 0 }
    }

    pub fn finish(mut self) -> Judgement {
        let findings = &mut self.judgement.findings;
        findings.sort_by_key(|finding| finding.severity);
        findings.dedup();
        findings.truncate(MAX_FINDINGS);
        if findings.iter().any(|finding| matches!(finding.code, Code::Truncated | Code::Empty)) {
            self.judgement.completeness = Completeness::Unproved;
        }
        self.judgement
    }

    pub fn add(&mut self, finding: Finding) {
        let findings = &mut self.judgement.findings;
        // Room is kept for the first error, however many warnings came before it.
        if findings.len() < 4 * MAX_FINDINGS || (finding.is_error() && !has_error(findings)) {
            findings.push(finding);
        }
    }

    pub fn error(&mut self, code: Code, message: impl Into<String>) {
        self.add(Finding::error(code, message));
    }

    pub fn warning(&mut self, code: Code, message: impl Into<String>) {
        self.add(Finding::warning(code, message));
    }

    pub fn unverified(&mut self, because: &str) {
        self.warning(Code::Unverified, format!("was not judged in full, because {because}"));
    }

    pub fn prove(&mut self, completeness: Completeness) {
        self.judgement.completeness = self.judgement.completeness.max(completeness);
    }

    pub fn is_outermost(&self) -> bool {
        self.depth == 0
    }

    /// Runs `read` and takes back what it found, for the caller to weigh.
    pub fn aside(&mut self, read: impl FnOnce(&mut Self)) -> Vec<Finding> {
        let earlier = std::mem::take(&mut self.judgement.findings);
        read(self);
        std::mem::replace(&mut self.judgement.findings, earlier)
    }

    /// Reads a part of a container, such as "a part (2)". Says whether the part held anything to run.
    pub fn within(&mut self, part: &str, read: impl FnOnce(&mut Self)) -> bool {
        if self.depth == MAX_DEPTH {
            self.unverified("its containers nest too deeply");
            return true;
        }
        // What the provider promises holds for the whole payload, not for each part.
        let (expectation, completeness) = (std::mem::take(&mut self.expectation), self.judgement.completeness);
        self.depth += 1;
        let findings = self.aside(read);
        self.depth -= 1;
        (self.expectation, self.judgement.completeness) = (expectation, completeness);
        let has_content = !findings.iter().any(|finding| finding.code == Code::Empty);
        for mut finding in findings.into_iter().filter(|finding| finding.code != Code::Empty) {
            finding.spell_line();
            finding.message = format!("has {part} that {}", finding.message);
            self.add(finding);
        }
        has_content
    }

    /// The bytes as text, or a finding that says why they are not.
    pub fn text<'b>(&mut self, bytes: &'b [u8]) -> Option<&'b str> {
        let error = match std::str::from_utf8(bytes) {
            Ok(text) => return Some(text),
            Err(error) => error,
        };
        let finding = match error.error_len() {
            None => Finding::error(Code::Truncated, "ends in the middle of a character"),
            Some(_) => Finding::error(Code::EncodingInvalid, "is not UTF-8"),
        };
        self.add(finding.at_line(crate::text::line_at(bytes, error.valid_up_to())));
        None
    }
}

/// A written file's path may be shown, but only when it is plainly a path and not stray text.
pub fn shown_path(path: &str) -> &str {
    let is_absolute = matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]);
    let is_plain = |c: char| c.is_alphanumeric() || "/\\:._-+@~()".contains(c);
    let has_spaces = !path.replacen("Program Files", "", 1).chars().all(is_plain);
    if is_absolute && path.len() <= 200 && !has_spaces { path } else { "(path not shown)" }
}
