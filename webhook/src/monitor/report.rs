//! What the monitor says of a machine, in its record and in events.

use bootcheck::analysis::Assessment;
use bootcheck::cluster::events::Warning;
use bootcheck::finding::{Cause, Depth, Finding, Verdict};
use bootcheck::model::{Diagnosed, Facts, Machine};
use bootcheck::text::{escaped, listed};
use jiff::Timestamp;

const MAX_INSTANCES: usize = 3;

#[derive(Clone)]
pub struct Report {
    pub state: &'static str,
    pub cause: Cause,
    pub azure_code: Option<&'static str>,
    pub diagnosed: Diagnosed,
}

impl Report {
    /// `None` if nothing is wrong, or all of it is waived. `notes` say what was not read, or add to the cause.
    pub fn of(assessment: &Assessment, facts: &Facts, notes: &[Finding], now: Timestamp) -> Option<Self> {
        let explanation = assessment.cause.as_deref().filter(|_| assessment.verdict() == Verdict::Fail)?;
        let (cause, state) = (explanation.cause, if assessment.has_failed_for_good() { "failed" } else { "stuck" });
        let instances = facts.instances_without_node();
        let mut names: Vec<_> = instances.iter().take(MAX_INSTANCES).map(|it| escaped(&it.name)).collect();
        names.extend((instances.len() > MAX_INSTANCES).then(|| "more".to_owned()));
        let mut message = Vec::from_iter((!names.is_empty()).then(|| format!("No node came of {}.", listed(&names))));
        if let Some(code) = assessment.terminal_code.filter(|code| explanation.detail.as_deref() != Some(code)) {
            message.push(format!("Azure reports {code}."));
        }
        message.push(explanation.message());
        let mut remedy = vec![cause.remedy().to_owned()];
        if cause.depth() != Depth::Root {
            remedy.extend(notes.iter().take(2).map(|note| format!("{} {}", note.message(), note.remedy)));
        }
        let diagnosed = Diagnosed {
            state: state.to_owned(),
            cause: cause.as_str().to_owned(),
            party: cause.party().as_str().to_owned(),
            message: message.join(" "),
            remedy: remedy.join(" "),
            evidence: explanation.location.as_ref().map(|it| format!("{}, line {}", it.file, it.line)),
            time: now,
            ..Diagnosed::default()
        };
        Some(Self { state, cause, azure_code: assessment.terminal_code, diagnosed })
    }

    /// With the cause that an earlier leader found in a console, which says more than we know so far.
    pub fn or_from_console(self, recorded: Option<&Diagnosed>) -> Self {
        let recorded = recorded.filter(|it| it.evidence.is_some());
        match recorded.and_then(|it| Some((Cause::parse(&it.cause)?, it.clone()))) {
            Some((cause, diagnosed)) => {
                Self { cause, diagnosed: Diagnosed { state: self.state.to_owned(), ..diagnosed }, ..self }
            }
            None => self,
        }
    }

    /// Whether no further console could say more.
    pub fn is_final(&self) -> bool {
        self.cause.depth() == Depth::Root
    }

    fn text(&self, opening: &str) -> String {
        let Diagnosed { cause, message, evidence, remedy, .. } = &self.diagnosed;
        let evidence = evidence.as_ref().map(|place| format!(" See the {place}.")).unwrap_or_default();
        format!("[{cause}] {opening}{message}{evidence} {remedy}")
    }

    pub fn event(&self, machine: &Machine) -> Warning {
        let sameness = format!("{} has no node {}", machine.id.uid, self.diagnosed.cause);
        Warning::new(machine.id.clone(), "NodeNotJoined", &sameness, &self.text(""))
    }

    /// For the MachineSet or control plane of a deleted machine.
    pub fn event_for_controller(&self, machine: &Machine) -> Option<Warning> {
        let (id, controller) = (&machine.id, machine.controller.as_ref()?);
        let opening = escaped(&format!("{} {} was deleted with no node. ", id.kind, id.name));
        let about = controller.identity_in(&id.namespace);
        Some(Warning::new(about, "DeletedWithoutNode", &format!("{} deleted", id.uid), &self.text(&opening)))
    }
}
