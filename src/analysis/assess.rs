//! The one assessment that `check`, `audit` and `diagnose` share.

use jiff::{SignedDuration, Timestamp};

use super::chain::{Chain, Outcome, State, Submission, Vm};
use super::failures::Reported;
use super::{Diagnosis, Moment, Rerun, Waivers, causes, delivery, examine_stored, hops, progress};
use crate::finding::{Cause, Code, CodeSet, Depth, Explanation, Finding, Verdict};
use crate::judge::{self, Completeness};
use crate::model::azure::Resource;
use crate::model::evidence::Evidence;
use crate::model::record::Seen;
use crate::model::{Facts, FailureEvent, Identity, Source, azure_codes};

#[derive(Clone, Copy)]
pub struct Clock {
    pub now: Timestamp,
    pub stuck_after: SignedDuration,
}

impl Clock {
    /// The wait in words, if it is too long.
    pub(super) fn overdue(self, since: Timestamp) -> Option<String> {
        let waited = self.now.duration_since(since);
        (waited >= self.stuck_after).then(|| match waited.as_secs().max(0) {
            seconds @ ..120 => format!("{seconds} seconds"),
            seconds @ ..7_200 => format!("{} minutes", seconds / 60),
            seconds @ ..172_800 => format!("{} hours", seconds / 3_600),
            seconds => format!("{} days", seconds / 86_400),
        })
    }
}

/// What Azure holds under a machine's name. The error is why nothing is known.
pub type AzureLookup = Result<Option<Resource>, String>;

/// What a command knows besides the machine's own objects. Each fills in what it has read.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// `None` when the objects do not show how far the machine has come.
    pub clock: Option<Clock>,
    pub events: &'a [&'a FailureEvent],
    pub in_azure: Option<&'a AzureLookup>,
    pub evidence: &'a [&'a Evidence],
    /// The failures in the evidence that are this machine's.
    pub reported: &'a [Reported],
    /// What its config will give, where there is no Secret yet.
    pub predicted: Option<&'a [Finding]>,
    /// The kinds of its objects that could not be read, each with why.
    pub unread: &'a [(&'static str, String)],
    pub warn_only: CodeSet,
    /// Evidence that names no machine is about this one.
    pub is_only_subject: bool,
    pub rerun: Rerun<'a>,
}

#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub subject: Identity,
    pub chain: Chain,
    /// With the waivers applied.
    findings: Vec<Finding>,
    waivers: Waivers,
    /// `None` when there is no payload to speak of.
    pub completeness: Option<Completeness>,
    /// Facts that help, but are no fault.
    pub notes: Vec<String>,
    /// Set once it has failed, or waited too long.
    pub cause: Option<Box<Explanation>>,
    /// Azure's code, if it is one after which the VM stays failed.
    pub terminal_code: Option<&'static str>,
    pub diagnosis: Option<Box<Diagnosis>>,
}

impl Assessment {
    /// Of something that has no chain, such as a template or a file that cannot be read.
    pub fn new(subject: Identity, waivers: Waivers, mut findings: Vec<Finding>) -> Self {
        // One is held for each machine of a fleet.
        findings.shrink_to_fit();
        Self { subject, findings: waivers.apply(findings), waivers, ..Self::default() }
    }

    pub fn add(&mut self, finding: Finding) {
        self.findings.extend(self.waivers.apply(vec![finding]));
    }

    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Gives a place to each finding that has none. `line_of` gets the finding's line in the payload.
    pub fn locate(&mut self, file: &str, line_of: impl Fn(Option<usize>) -> usize) {
        for finding in self.findings.iter_mut().filter(|finding| finding.location.is_none()) {
            let line = if finding.containers.is_empty() { finding.line } else { None };
            finding.location = Some(crate::finding::Location { file: file.to_owned(), line: line_of(line) });
        }
    }

    /// Whether Azure or its controller has marked it as failed, as against its only being late.
    pub fn has_failed_for_good(&self) -> bool {
        self.findings.iter().any(|finding| finding.code() == Code::ProvisioningFailed)
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.findings)
    }
}

pub fn assess(subject: Identity, facts: &Facts, context: &Context) -> Assessment {
    let guest = facts.assumed_guest.or(context.evidence.iter().find_map(|evidence| evidence.guest));
    let facts = &Facts { assumed_guest: guest, ..*facts };
    let waivers = Waivers::for_report(facts).lowering(context.warn_only);
    let judgement = facts.payload().map(|payload| judge::judge(facts.input(payload)));
    let examination = examine_stored(facts, judgement.as_ref(), Moment::Reporting);

    let hash_tag = progress::own_resource(facts, context).and_then(|resource| resource.hash_tag.as_deref());
    let mut chain = hops::chain_of(facts, &examination, hash_tag);
    chain.vm = progress::vm_of(facts, context, &chain);
    chain.proof_of_delivery = context.evidence.iter().find_map(|evidence| evidence.proof_of_delivery);
    let received = context.evidence.iter().filter_map(|it| it.received.as_ref()).max_by_key(|it| it.strength());
    chain.is_stored_later = delivery::is_stored_later(received, facts, &chain);
    let compared = received.map(|received| delivery::compare(received, facts, &chain)).unwrap_or_default();
    chain.received = compared.receipt.map(Box::new);

    let on_node = causes::on_node(context, &chain);
    chain.is_guest_at_fault = on_node.iter().any(|it| causes::clears_the_data(it.cause));
    let trouble = progress::trouble(facts, context, &chain, is_held_back(facts, context, &chain, &waivers));
    let has_joined = facts.machine.is_some_and(|machine| machine.progress.has_all_nodes());
    let of_controllers = causes::of_controllers(facts, context);
    let logged = of_controllers
        .iter()
        .find(|it| it.location.is_some() && !trouble.is_stuck && matches!(chain.vm, Vm::Absent { .. }));
    let is_logged_by_controller = logged.is_some();
    let has_failed = trouble.is_stuck || !on_node.is_empty() || is_logged_by_controller;
    chain.outcome = match (has_joined, has_failed) {
        (true, _) if facts.is_single() || !has_failed => Outcome::Joined,
        (_, true) => Outcome::Failed,
        _ => Outcome::Pending,
    };

    // That there is no Secret says less than why there is none, or than what it is going to hold.
    let is_unmade = context.predicted.is_some() && facts.machine.is_some_and(|it| it.secret_name().is_none());
    let is_explained = chain.admitted.is_refused || trouble.lacks_secret || is_unmade;
    let mut findings =
        if is_explained && !matches!(facts.source, Source::Unreadable(_)) { Vec::new() } else { examination.findings };
    findings.extend(context.predicted.unwrap_or_default().iter().cloned());
    findings.extend(context.unread.iter().map(|(kind, cause)| Finding::not_read(format!("{kind}s"), cause)));
    findings.extend(trouble.findings);
    findings.extend(hops::findings(facts, &chain));
    findings.extend(compared.findings);
    findings.extend(on_node.iter().map(|it| causes::finding(Code::GuestFailed, "The node's log", it)));
    findings.extend(logged.map(|it| causes::finding(Code::NeverSubmitted, "The controller's log", it)));

    let is_over = chain.outcome == Outcome::Failed || (trouble.is_overdue && chain.suspects().len() == 1);
    let cause = is_over.then(|| Box::new(causes::explain(facts, context, &chain, &on_node)));
    // Advice on how to find the cause gives way to that on the cause.
    if let Some(cause) = cause.as_ref().map(|it| it.cause).filter(|cause| {
        cause.depth() == Depth::Root
            || on_node.first().is_some_and(|it| it.cause == *cause)
            || *cause == Cause::NodeNotSeen
    }) {
        let is_general = |code| {
            matches!(code, Code::NeverJoined | Code::NeverSubmitted | Code::SecretMissing)
                || (code == Code::ProvisioningFailed && chain.vm != Vm::Present)
        };
        findings.iter_mut().filter(|it| is_general(it.code())).for_each(|it| it.remedy = cause.remedy().into());
    }

    let mut notes = trouble.notes;
    notes.extend(
        compared.note.into_iter().chain(context.evidence.iter().flat_map(|it| it.notes.clone())).map(str::to_owned),
    );
    if chain.proof_of_delivery.is_none() && chain.received.is_none() && !chain.is_guest_at_fault {
        notes.extend(context.evidence.iter().flat_map(|it| &it.notes_without_proof).map(|note| (*note).to_owned()));
    }
    notes.extend(notes_on_hops(facts, hash_tag));
    notes.dedup();
    Assessment {
        chain,
        cause,
        terminal_code: progress::azure_codes(facts, context)
            .into_iter()
            .find_map(azure_codes::terminal)
            .map(|it| it.code),
        completeness: examination.completeness,
        notes,
        ..Assessment::new(subject, waivers, findings)
    }
}

fn is_held_back(facts: &Facts, context: &Context, chain: &Chain, waivers: &Waivers) -> bool {
    let is_refusable =
        |state| matches!(state, State::Broken(code) if !waivers.ignored.union(waivers.lowered).contains(code));
    let is_unread = !context.unread.is_empty()
        || matches!(facts.source, Source::Unreadable(_))
        || matches!(context.in_azure, Some(Err(_)));
    is_unread
        || chain.admitted.is_refused
        || chain.stored().is_some_and(|stored| is_refusable(stored.state))
        || chain.submitted.as_deref().is_some_and(Submission::is_loss)
}

fn notes_on_hops(facts: &Facts, hash_tag: Option<&str>) -> Vec<String> {
    let mut notes = Vec::new();
    let is_tag_of = |payload: &judge::Payload| Some(payload.capz_hash().as_str()) == hash_tag;
    if hash_tag.is_some() && !facts.payload().is_some_and(is_tag_of) && !is_tag_of(&judge::Payload::new("")) {
        notes.push("The scale set was last sent other bytes than the Secret holds now. That is normal: a pool's token rotates, and CAPZ sends the new one only at the next scale-out.".to_owned());
    }
    if let Some(unanswered) = facts.status().and_then(|status| status.unanswered.as_ref()) {
        let Seen { fingerprint, time, .. } = &unanswered.seen;
        notes.push(format!("At {time:.0} the gate forwarded {fingerprint}, and never learned Azure's answer."));
    }
    if let Some(declined) = facts.status().and_then(|status| status.declined.as_ref()) {
        let (Seen { fingerprint, time, .. }, answer) = (&declined.seen, declined.azure_status.unwrap_or_default());
        notes.push(format!("At {time:.0} the gate forwarded {fingerprint}, and Azure declined with HTTP {answer}."));
    }
    if facts.status().is_some_and(|status| status.unknown_findings() > 0) {
        notes.push("Its BootstrapRecord has findings that only a newer bootcheck can read.".to_owned());
    }
    notes
}
