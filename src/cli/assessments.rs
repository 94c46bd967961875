//! Steps towards a result that several commands share.

use crate::cluster::survey::Survey;
use crate::diagnose::{Assessment, Context, assess};
use crate::judge::Waivers;
use crate::model::{Facts, Identity, Joined, Machine};
use crate::rules::limits::not_checked::not_read;
use crate::text::escaped;

pub fn unreadable(file: &str, cause: &str) -> Assessment {
    let finding =
        not_read(escaped(file), cause).with_remedy("Fix the file or its name, and run this again.");
    Assessment::new(
        Identity::named("File", file),
        Waivers::default(),
        vec![finding.located(file, 1)],
    )
}

/// A machine's assessment, with what the survey saw around it and what it could not see.
pub fn assess_surveyed(
    survey: &Survey,
    facts: &Facts,
    machine: &Machine,
    context: Context,
) -> Assessment {
    let events = survey.fleet.failures_named_like(machine);
    let unread = survey.gaps_for(machine);
    let mut assessment = assess(
        machine.id.clone(),
        facts,
        &Context {
            events: &events,
            unread: &unread,
            ..context
        },
    );
    if survey.lacks_records {
        let note = "The BootstrapRecord CRD is not installed, so what was admitted and submitted is not observed. \
            The chart installs it.";
        assessment.notes.push(note.to_owned());
    }
    assessment
}

/// The machines that have joined.
/// One list serves a whole fleet, since a copy for each machine would be quadratic.
pub struct JoinProofs {
    list: Vec<Joined>,
    shared: usize,
}

impl JoinProofs {
    pub fn new(shared: Vec<Joined>) -> Self {
        Self {
            shared: shared.len(),
            list: shared,
        }
    }

    /// The shared ones, and those that one machine's cluster has on record.
    pub fn with(&mut self, recorded: &[Joined]) -> &[Joined] {
        self.list.truncate(self.shared);
        self.list.extend_from_slice(recorded);
        &self.list
    }
}
