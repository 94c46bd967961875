//! The findings about one machine: a judgement of its bytes, weighed with what else is known of it.

use super::judgement::{Age, Judgement};
use super::remedy::{self, Occasion};
use crate::finding::{Doubt, Fault, Finding, Rule, Topic};
use crate::model::history::History;
use crate::model::proof::digests_of;
use crate::model::{Facts, Source};
use crate::payload::{Completeness, Guest, Payload};
use crate::rules;
use crate::rules::check::Check;
use crate::rules::path::config_changed::Proof;
use crate::rules::payload::{encoding_invalid, header_unrecognized};

/// What the bytes are like, before any waiver.
#[derive(Clone, Debug, Default)]
pub struct Examination {
    pub findings: Vec<Finding>,
    /// The errors among them, which no waiver changes.
    pub faults: Vec<Fault>,
    /// `None` when the bytes were not at hand.
    pub completeness: Option<Completeness>,
    /// Whether the bytes hold all that their config declares, or did when they were rendered.
    pub is_whole: bool,
    /// They lack something declared, and only the record can tell whether the config has changed
    /// since.
    pub may_predate_config: bool,
}

impl Examination {
    pub fn of(findings: Vec<Finding>) -> Self {
        let errors = findings.iter().filter(|finding| finding.is_error());
        let faults = errors.map(|error| error.fault.clone()).collect();
        Self {
            findings,
            faults,
            ..Self::default()
        }
    }

    /// Says in each finding what holds the bytes.
    pub fn held_by(self, holder: impl Fn() -> String) -> Self {
        Self {
            findings: self
                .findings
                .into_iter()
                .map(|finding| finding.held_by(holder()))
                .collect(),
            ..self
        }
    }

    pub fn has_guest_fault(&self) -> bool {
        self.faults
            .iter()
            .any(|fault| fault.rule.topic == Topic::Guest)
    }

    pub fn first_fault(&self) -> Option<&'static Rule> {
        self.faults.first().map(|fault| fault.rule)
    }
}

/// `judgement` is that of `facts.input()` for the stored payload, if there is one.
pub fn examine_stored(
    facts: &Facts,
    judgement: Option<&Judgement>,
    occasion: Occasion,
) -> Examination {
    if let Some((payload, judgement)) = facts.payload().zip(judgement) {
        let examination = examine_bytes(facts, payload, judgement, occasion);
        let is_bare_file = matches!(facts.source, Source::File(_));
        return if is_bare_file {
            examination
        } else {
            examination.held_by(|| facts.holder())
        };
    }
    let mut findings = Vec::new();
    for (_, check) in rules::checks() {
        if let Check::Secret(check) = check {
            findings.extend(check(facts));
        }
    }
    Examination::of(findings)
}

pub fn examine_history(facts: &Facts, history: &History) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (_, check) in rules::checks() {
        if let Check::Machine(check) = check {
            findings.extend(check(facts, history));
        }
    }
    findings
}

/// `payload` as this machine's, whether or not it is what the Secret holds now.
pub fn examine_bytes(
    facts: &Facts,
    payload: &Payload,
    judgement: &Judgement,
    occasion: Occasion,
) -> Examination {
    let age = age_of(facts, payload, judgement, occasion);
    let is_older = matches!(age, Age::Older(_));
    let mut findings = judgement.findings_at(age);
    for finding in &mut findings {
        if finding.is_error()
            && let Some(doubt) = doubt_about(finding.rule(), facts, payload, occasion)
        {
            finding.cast_doubt(doubt);
        }
        if finding.is_error() && facts.input(payload).provider.is_some() {
            finding.remedy = remedy::for_rendered(finding, facts, occasion).into();
        }
    }
    Examination {
        completeness: Some(judgement.completeness),
        is_whole: is_older
            || judgement.holds_declared
            || judgement.completeness == Completeness::Proved,
        may_predate_config: judgement.may_predate_config() && !is_older,
        ..Examination::of(findings)
    }
}

fn age_of(facts: &Facts, payload: &Payload, judgement: &Judgement, occasion: Occasion) -> Age {
    if judgement.shortfall.is_none() || occasion.has_new_bytes() {
        return Age::Current;
    }
    let admitted = facts.status().and_then(|status| status.admitted.as_ref());
    let are_admitted_bytes =
        admitted.is_none_or(|admitted| admitted.seen.fingerprint == *payload.fingerprint());
    // A pool's nodes may have joined before its last rotation.
    let has_joined = facts.is_single() && facts.has_node();
    if are_admitted_bytes && admitted.is_some_and(|admitted| admitted.whole) {
        Age::Older(Proof::Admitted)
    } else if are_admitted_bytes && has_joined && judgement.may_predate_config() {
        Age::Older(Proof::NodeJoined)
    } else if occasion == Occasion::BeforeVm && judgement.may_predate_config() {
        Age::MayBeOlder
    } else {
        Age::Current
    }
}

/// Why an error of this rule may not hold for this machine.
fn doubt_about(rule: &Rule, facts: &Facts, payload: &Payload, occasion: Occasion) -> Option<Doubt> {
    if rule.topic == Topic::Guest {
        return disproof(facts, payload, occasion);
    }
    // A Service Operator VM need not be a node,
    // and a stock Windows image leaves its data to the owner's tools.
    let is_operator_vm = facts
        .machine
        .is_some_and(|machine| machine.custom_data().is_some());
    let depends_on_agent = [header_unrecognized::RULE, encoding_invalid::RULE].contains(&rule);
    (depends_on_agent && is_operator_vm && facts.guest() == Some(Guest::Windows))
        .then_some(Doubt::ImageMayLackAgent)
}

/// A node that joined with these bytes disproves a rule that says it cannot.
fn disproof(facts: &Facts, payload: &Payload, occasion: Occasion) -> Option<Doubt> {
    let submitted = facts.status().and_then(|status| status.submitted.as_ref());
    let was_given_these =
        submitted.is_none_or(|submitted| submitted.seen.fingerprint == *payload.fingerprint());
    if !occasion.has_new_bytes() && facts.is_single() && facts.has_node() && was_given_these {
        return Some(Doubt::NodeJoined);
    }
    let digests = digests_of(facts, payload)?;
    facts
        .joined
        .iter()
        .any(|joined| joined.has_one_of(&digests))
        .then_some(Doubt::TwinJoined)
}
