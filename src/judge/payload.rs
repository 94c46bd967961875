//! Judges a payload: reads it as each possible guest does, and runs the rules on what was read.

use super::document::{Pass, Prediction};
use super::guests::for_every_guest;
use super::judgement::Judgement;
use crate::finding::{Doubt, Finding};
use crate::model::Input;
use crate::payload::kubeadm::outline::Outline;
use crate::payload::{Assumptions, Document, Guest, implied_guest};
use crate::rules::limits::unverified;
use crate::syntax::jinja::STAND_INS;

/// In bytes read, decoded or parsed. It bounds the time for any input.
pub(super) const FULL_BUDGET: usize = 8 << 20;
/// Enough for a rendered payload of Azure's largest size, and a few milliseconds at worst.
pub(super) const QUICK_BUDGET: usize = 384 << 10;
const MAX_FINDINGS: usize = 12;

pub fn judge(input: Input) -> Judgement {
    judge_within(input, None, FULL_BUDGET)
}

/// What `judge` gives, or `None` if that takes more than a little work.
pub fn judge_quickly(input: Input) -> Option<Judgement> {
    Some(judge_within(input, None, QUICK_BUDGET)).filter(|judgement| !judgement.has_spent_budget)
}

pub(super) fn judge_within(
    input: Input,
    prediction: Option<Prediction>,
    budget: usize,
) -> Judgement {
    // A defect in a parser is our inability, and must not hold a machine back.
    std::panic::catch_unwind(|| judge_unguarded(input, prediction, budget)).unwrap_or_else(|_| {
        let finding = unverified::not_judged("The payload", "bootcheck met an internal error");
        Judgement {
            findings: vec![finding.with_remedy("Please report this to bootcheck's maintainers.")],
            ..Judgement::default()
        }
    })
}

fn judge_unguarded(input: Input, prediction: Option<Prediction>, budget: usize) -> Judgement {
    let pass = || Pass::new(input, prediction, budget);
    if let Some(guest) = input.guest.or_else(|| implied_guest(input.bytes)) {
        let mut pass = pass();
        let document = pass.read(Assumptions::usual(guest));
        return judge_document(&document, guest, pass);
    }
    let mut windows_pass = pass();
    let document = windows_pass.read(Assumptions::usual(Guest::Windows));
    let is_for_windows = document.is_for_windows();
    let windows = judge_document(&document, Guest::Windows, windows_pass);
    drop(document);

    let mut linux_pass = pass();
    let document = linux_pass.read(Assumptions::usual(Guest::Linux));
    // What a Linux shell would make of commands for Windows is noise.
    linux_pass.skips_guest_rules = is_for_windows || document.is_for_windows();
    let linux = judge_document(&document, Guest::Linux, linux_pass);
    for_every_guest(linux, windows)
}

fn judge_document(document: &Document, guest: Guest, mut pass: Pass) -> Judgement {
    let mut findings = Vec::new();
    let mut other_values = OtherValues::new(guest);
    for mut found in pass.run_rules(document, guest) {
        if found.depends_on_values
            && found.finding.is_error()
            && !other_values.all_fail_like(&found.finding, &mut pass)
        {
            found.finding.cast_doubt(Doubt::Rendering);
        }
        findings.push(found.finding);
    }
    findings.sort_by_key(|finding| (finding.severity(), finding.is_about_guest()));
    findings.dedup();
    findings.truncate(MAX_FINDINGS);
    name_config_fields(&mut findings, pass.input.bytes);

    Judgement {
        findings,
        completeness: document.completeness(),
        holds_declared: document.holds_declared,
        shortfall: document.shortfall.clone(),
        certain_cut: document.cuts.iter().find(|cut| cut.is_certain()).cloned(),
        length: pass.input.bytes.len(),
        has_spent_budget: pass.has_spent_budget(),
    }
}

fn name_config_fields(findings: &mut [Finding], payload: &[u8]) {
    let lacks_field = |finding: &Finding| finding.line.is_some() && finding.config_field.is_none();
    if !findings.iter().any(lacks_field) {
        return;
    }
    let Some(outline) = Outline::of(payload) else {
        return;
    };
    for finding in findings.iter_mut().filter(|finding| lacks_field(finding)) {
        finding.config_field = finding.line.and_then(|line| outline.field_at(line));
    }
}

/// The errors that a payload has when the VM's values take each shape that they may have.
///
/// They are worked out only when they are asked for, which a sound payload never does.
struct OtherValues {
    guest: Guest,
    /// One list for each of `STAND_INS` so far.
    with_exact_metadata: Vec<Vec<Finding>>,
    with_any_metadata: Vec<Vec<Finding>>,
}

impl OtherValues {
    fn new(guest: Guest) -> Self {
        Self {
            guest,
            with_exact_metadata: Vec::new(),
            with_any_metadata: Vec::new(),
        }
    }

    /// Whether the part that has this error has one with every shape.
    fn all_fail_like(&mut self, error: &Finding, pass: &mut Pass) -> bool {
        // A node that has joined can excuse a guest rule's error, and no other.
        // So these errors must not depend on a guest rule, or on our list of Azure's metadata keys.
        let is_about_guest = error.is_about_guest();
        let is_alike = |other: &Finding| {
            other.parts == error.parts && (is_about_guest || !other.is_about_guest())
        };
        let known = if is_about_guest {
            &mut self.with_exact_metadata
        } else {
            &mut self.with_any_metadata
        };
        for (index, value) in STAND_INS.into_iter().enumerate() {
            if index == known.len() {
                let document = pass.read(Assumptions {
                    guest: self.guest,
                    value,
                    has_exact_metadata: is_about_guest,
                });
                let findings = pass
                    .run_rules(&document, self.guest)
                    .into_iter()
                    .map(|found| found.finding);
                known.push(findings.filter(Finding::is_error).collect());
            }
            if !known[index].iter().any(is_alike) {
                return false;
            }
        }
        true
    }
}
