//! The state of one guest's pass over one payload: what was found, and how much work is left.

use super::kubeadm::outline::Outline;
use super::{Completeness, Declared, Guest, Input, Judgement, KubernetesVersion, Provider, declared, kubeadm};
use crate::finding::{Code, Field, Finding};

/// Containers within containers.
const MAX_DEPTH: usize = 6;
const MAX_FINDINGS: usize = 12;

pub struct Reading<'a> {
    /// The whole payload.
    pub bytes: &'a [u8],
    pub guest: Guest,
    pub version: Option<KubernetesVersion>,
    pub provider: Option<&'static Provider>,
    pub declared: Option<&'a Declared>,
    pub judgement: Judgement,
    /// Whatever finds too little of it left sets it to zero.
    pub budget: usize,
    /// The guest rules have their own, so that they never keep another rule from running.
    guest_budget: usize,
    /// The guest does nothing with the part that is being read.
    pub is_skipped: bool,
    depth: usize,
}

impl<'a> Reading<'a> {
    pub fn new(guest: Guest, input: Input<'a>, budget: usize) -> Self {
        let Input { bytes, provider, declared, version, .. } = input;
        Self {
            bytes,
            guest,
            version,
            provider,
            declared,
            judgement: Judgement::default(),
            budget,
            guest_budget: budget,
            is_skipped: false,
            depth: 0,
        }
    }

    pub fn finish(mut self) -> Judgement {
        let findings = &mut self.judgement.findings;
        // A token's rotation keeps a payload's length, so a cut at another length is another fault.
        for cut in findings.iter_mut().filter(|finding| finding.code() == Code::Truncated) {
            cut.fault.field = Field::End(self.bytes.len());
        }
        findings.sort_by_key(|finding| (finding.severity(), finding.is_about_guest()));
        findings.dedup();
        findings.truncate(MAX_FINDINGS);
        if let Some(outline) = findings.first().and_then(|_| Outline::of(self.bytes)) {
            for finding in findings.iter_mut().filter(|finding| finding.config_field.is_none()) {
                finding.config_field = finding.line.and_then(|line| outline.field_at(line));
            }
        }
        if findings.iter().any(|finding| matches!(finding.code(), Code::Truncated | Code::Empty)) {
            self.judgement.completeness = Completeness::Unproved;
        }
        Judgement { spent_budget: self.budget == 0 || self.guest_budget == 0, ..self.judgement }
    }

    /// Takes `work` from the budget, or else says that the rest was not judged, and why.
    pub fn spend(&mut self, work: usize, or_because: &str) -> bool {
        self.budget = self.budget.saturating_sub(work);
        if self.budget == 0 {
            self.unverified(or_because);
        }
        self.budget > 0
    }

    pub fn spend_on_guest(&mut self, work: usize, or_because: &str) -> bool {
        self.guest_budget = self.guest_budget.saturating_sub(work);
        if self.guest_budget == 0 {
            self.unverified(or_because);
        }
        self.guest_budget > 0
    }

    pub fn add(&mut self, finding: Finding) {
        let findings = &mut self.judgement.findings;
        // Room is kept for the first error of either sort, however much came before it.
        let is_alike = |known: &Finding| known.is_error() && known.is_about_guest() == finding.is_about_guest();
        if findings.len() < 4 * MAX_FINDINGS || (finding.is_error() && !findings.iter().any(is_alike)) {
            findings.push(finding);
        }
    }

    pub fn error(&mut self, code: Code, rule: &'static str, message: impl Into<String>) {
        self.add(Finding::error(code, rule, message));
    }

    pub fn warning(&mut self, code: Code, rule: &'static str, message: impl Into<String>) {
        self.add(Finding::warning(code, rule, message));
    }

    /// For a script or a part that the guest does not run.
    pub fn skip(&mut self, rule: &'static str, message: &str, remedy: &'static str) {
        self.is_skipped = true;
        self.add(Finding::error(Code::PartSkipped, rule, message).with_remedy(remedy));
    }

    pub fn unverified(&mut self, because: &str) {
        self.warning(Code::Unverified, "limit", format!("was not judged in full, because {because}"));
    }

    pub fn prove(&mut self, completeness: Completeness) {
        self.judgement.completeness = self.judgement.completeness.max(completeness);
    }

    pub fn is_outermost(&self) -> bool {
        self.depth == 0
    }

    /// Runs `read` and takes back what it found, for the caller to weigh.
    pub fn findings_of(&mut self, read: impl FnOnce(&mut Self)) -> Vec<Finding> {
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
        let outer = (self.provider.take(), self.declared.take(), self.judgement.completeness);
        self.depth += 1;
        let findings = self.findings_of(read);
        self.depth -= 1;
        (self.provider, self.declared, self.judgement.completeness) = outer;
        let has_content = !findings.iter().any(|finding| finding.code() == Code::Empty);
        for mut finding in findings.into_iter().filter(|finding| finding.code() != Code::Empty) {
            finding.containers.push(part.to_owned());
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
            None => Finding::error(Code::Truncated, "character-cut", "ends in the middle of a character"),
            Some(_) => Finding::error(Code::EncodingInvalid, "not-utf8", "is not UTF-8"),
        };
        self.add(with_line_as_field(finding.at_line(crate::text::line_at(bytes, error.valid_up_to())), bytes));
        None
    }
}

/// Makes the text of a finding's line its field, so that it stays the same fault when other lines come or go.
pub fn with_line_as_field(finding: Finding, text: &[u8]) -> Finding {
    let (Some(line), Field::Whole) = (finding.line, &finding.fault.field) else { return finding };
    let line = text.split(|byte| *byte == b'\n').nth(line.saturating_sub(1)).unwrap_or_default();
    finding.at(Field::Line(declared::digest(kubeadm::without_join_token(line))))
}

/// A written file's path may be shown, but only when it is plainly a path and not stray text.
pub fn shown_path(path: &str) -> &str {
    let is_absolute = matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..]);
    let is_plain = |c: char| c.is_alphanumeric() || "/\\:._-+@~()".contains(c);
    let has_spaces = !path.replacen("Program Files", "", 1).chars().all(is_plain);
    if is_absolute && path.len() <= 200 && !has_spaces { path } else { "(path not shown)" }
}
