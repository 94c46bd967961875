//! Turns the judge's view of some bytes into findings about one machine.

use super::remedy;
use crate::finding::{Code, Doubt, Fault, Finding, Topic};
use crate::judge::{self, Completeness, Guest, Judgement, LACKS_DECLARED, Payload};
use crate::model::joined::digests_of;
use crate::model::{Data, Facts, Source};
use crate::text::grouped;

/// Its installer and its operators write these.
const OPENSHIFT_SECRETS: [&str; 4] = ["worker-user-data", "master-user-data", "arbiter-user-data", "windows-user-data"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// The bytes are being written, so they cannot be older than their config.
    Writing,
    /// As `Writing`, but the write went through.
    Written,
    /// The bytes are stored, and an error holds a VM back.
    Releasing,
    /// The bytes are stored, and an error is only reported.
    Reporting,
}

impl Moment {
    fn is_of_write(self) -> bool {
        matches!(self, Self::Writing | Self::Written)
    }
}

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
    /// They lack something declared, and only the record can tell whether the config has changed since.
    pub may_predate_config: bool,
}

impl Examination {
    pub fn of(findings: Vec<Finding>) -> Self {
        let faults =
            findings.iter().filter(|finding| finding.is_error()).map(|finding| finding.fault.clone()).collect();
        Self { findings, faults, ..Self::default() }
    }

    pub fn has_guest_fault(&self) -> bool {
        self.faults.iter().any(|fault| fault.code.topic() == Topic::Guest)
    }

    pub fn first_fault(&self) -> Option<Code> {
        self.faults.first().map(|fault| fault.code)
    }
}

/// `judgement` is that of `facts.input()` for the stored payload, if there is one.
pub fn examine_stored(facts: &Facts, judgement: Option<&Judgement>, moment: Moment) -> Examination {
    if let Some((payload, judgement)) = facts.payload().zip(judgement) {
        return examine_bytes(facts, payload, &|| facts.holder(), judgement, moment);
    }
    let not_saved = |what: String| {
        Finding::warning(Code::Unverified, "not-saved", format!("was not judged, because the saved files {what}"))
            .with_remedy("To have it judged, run this against the cluster, or save the Secret with kubectl too.")
    };
    let key = facts.key().as_str();
    let finding = match (facts.data(), facts.source, facts.machine) {
        (Some(Data::NotBase64), ..) => Finding::error(Code::EncodingInvalid, "not-base64", "is not valid base64")
            .with_remedy("Encode the whole payload as base64, once."),
        (Some(Data::Missing), ..) => {
            Finding::error(Code::KeyMissing, "key", format!("has no key `{key}`, the only one that is read"))
                .with_remedy(format!("Store the payload under `{key}`."))
        }
        (Some(Data::Redacted(length)), ..) => judge::judge_length(*length)
            .unwrap_or_else(|| not_saved(format!("hold only its length, {} bytes", grouped(*length)))),
        (Some(Data::Withheld(what)), ..) => not_saved(format!("hold {what} in its place")),
        (None, Source::Ambiguous, _) => {
            not_saved("make its name ambiguous: several have one, and none is nearest".to_owned())
                .with_remedy("Put it beside its machine, or check each folder by itself.")
        }
        (None, _, Some(machine)) if machine.expected_secret().is_none() => {
            let finding = Finding::warning(Code::SecretMissing, "not-named", "names no bootstrap Secret");
            let finding = finding.with_remedy("Name one, or wait for its bootstrap provider to.");
            return Examination::of(vec![finding.about(&machine.id)]);
        }
        (None, Source::Missing, _) => Finding::warning(Code::SecretMissing, "not-found", "was not found"),
        (None, Source::Unreadable(cause), _) => Finding::not_read("", cause),
        (None, Source::NotRead, Some(_)) => not_saved("leave it out".to_owned()),
        _ => return Examination::default(),
    };
    Examination::of(vec![finding.about(facts.holder())])
}

/// `payload` as this machine's, whether or not it is what the Secret holds now.
pub fn examine_bytes(
    facts: &Facts,
    payload: &Payload,
    subject: &dyn Fn() -> String,
    judgement: &Judgement,
    moment: Moment,
) -> Examination {
    let proof = if moment.is_of_write() { None } else { proof_of_wholeness(facts, payload, judgement) };
    let mut is_whole = judgement.holds_declared || judgement.completeness == Completeness::Proved;
    let mut findings = Vec::new();
    for mut finding in judgement.findings.iter().cloned() {
        if finding.fault.rule == LACKS_DECLARED {
            if let Some(proof) = proof {
                is_whole = true;
                let message = format!("lacks something that its config now declares, but {proof}");
                finding = Finding::warning(Code::ConfigChanged, LACKS_DECLARED, message);
            } else if moment == Moment::Releasing && judgement.may_predate_config {
                finding.doubt = Some(Doubt::ConfigMayHaveChanged);
            }
        }
        let depends_on_agent = matches!(finding.code(), Code::HeaderUnrecognized | Code::EncodingInvalid);
        if finding.is_error() && depends_on_agent && may_lack_agent(facts) {
            finding.doubt = Some(Doubt::ImageMayLackAgent);
        }
        if finding.is_error() && finding.is_about_guest() {
            finding.doubt = disproof(facts, payload, moment);
        }
        if finding.is_error() && facts.input(payload).provider.is_some() {
            finding.remedy = remedy::for_rendered(&finding, facts, moment).into();
        }
        findings.push(finding.about(subject()));
    }
    let may_predate_config = judgement.may_predate_config && proof.is_none();
    Examination {
        completeness: Some(judgement.completeness),
        is_whole,
        may_predate_config,
        ..Examination::of(findings)
    }
}

/// A Service Operator VM need not be a node, and a stock Windows image leaves its data to the owner's tools.
fn may_lack_agent(facts: &Facts) -> bool {
    facts.machine.is_some_and(|machine| machine.custom_data().is_some()) && facts.guest() == Some(Guest::Windows)
}

/// A node that joined with these bytes disproves a rule that says it cannot.
fn disproof(facts: &Facts, payload: &Payload, moment: Moment) -> Option<Doubt> {
    if !moment.is_of_write() && has_joined_with(facts, payload) {
        return Some(Doubt::NodeJoined);
    }
    let digests = digests_of(facts, payload)?;
    facts.joined.iter().any(|joined| joined.has_one_of(&digests)).then_some(Doubt::TwinJoined)
}

fn has_joined_with(facts: &Facts, payload: &Payload) -> bool {
    let submitted = facts.status().and_then(|status| status.submitted.as_ref());
    facts.is_single() && facts.has_node() && submitted.is_none_or(|it| it.seen.fingerprint == *payload.fingerprint())
}

fn proof_of_wholeness(facts: &Facts, payload: &Payload, judgement: &Judgement) -> Option<&'static str> {
    match facts.status().and_then(|status| status.admitted.as_ref()) {
        // The node joined with other bytes.
        Some(admitted) if admitted.seen.fingerprint != *payload.fingerprint() => None,
        Some(admitted) if admitted.whole => Some("it was whole when it was admitted"),
        // A pool's nodes may have joined before its last rotation.
        _ if judgement.may_predate_config && facts.is_single() && facts.has_node() => Some("a node has joined with it"),
        _ => None,
    }
}

/// People leave Secrets out of what they save, so one that is not among the files may exist all the same.
pub fn source_in_files<'a>(facts: &Facts<'a>, has_other_secrets: bool) -> Source<'a> {
    let (Source::NotRead, Some(machine)) = (facts.source, facts.machine) else { return facts.source };
    let was_read = facts.has_vm() || facts.progress().any(|it| it.is_creating || !it.azure_codes.is_empty());
    let is_not_made_yet = machine.secret_name().is_none();
    let is_said_to_be_missing = facts.progress().any(|progress| progress.lacks_secret);
    // Cluster API names a config's Secret only once it is there.
    let was_made = machine.config().is_some() && machine.progress.has_status;
    let is_openshift_s = |name: &str| name.ends_with("-user-data-managed") || OPENSHIFT_SECRETS.contains(&name);
    if !machine.progress.has_status && machine.secret_name().is_some_and(is_openshift_s) {
        Source::MadeByCluster
    } else if is_not_made_yet || is_said_to_be_missing || (has_other_secrets && !was_read && !was_made) {
        Source::Missing
    } else {
        Source::NotRead
    }
}
