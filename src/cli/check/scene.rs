//! What surrounds each object that is judged: the other objects, the files and the user's flags.

use std::collections::HashSet;

use crate::cli::args::RuleArgs;
use crate::diagnose::Assessment;
use crate::files::SavedFile;
use crate::finding::Finding;
use crate::judge::Waivers;
use crate::model::{Fleet, Identity, Origin, Reference};
use crate::payload::Guest;
use crate::rules::limits::unverified::not_judged;
use crate::text::escaped;

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub fleet: &'a Fleet,
    pub files: &'a [SavedFile],
    pub rules: &'a RuleArgs,
    /// From `--os`.
    pub guest: Option<Guest>,
}

/// One saved object: its place, its kind and its name. Several may share a line.
pub type Key<'a> = (Origin, &'a str, &'a str);

/// The objects that some result has spoken for.
pub type Used<'a> = HashSet<Key<'a>>;

pub fn key(origin: Origin, id: &Identity) -> Key<'_> {
    (origin, &id.kind, &id.name)
}

impl Scene<'_> {
    pub fn locate(&self, finding: Finding, origin: Origin) -> Finding {
        finding.located(&self.files[origin.file].name, origin.line)
    }

    /// The result for an object of which there is just one thing to say.
    pub fn only(
        &self,
        finding: Finding,
        subject: &Identity,
        origin: Origin,
    ) -> (Origin, Assessment) {
        let findings = vec![self.locate(finding, origin)];
        (
            origin,
            Assessment::new(subject.clone(), Waivers::default(), findings),
        )
    }
}

pub fn not_found(named: &Reference, why: &str, remedy: &'static str) -> Finding {
    not_judged(escaped(&format!("{} {}", named.kind, named.name)), why).with_remedy(remedy)
}

pub fn ambiguous(named: &Reference) -> Finding {
    let why = "the name is ambiguous: several files have one, and none is nearest";
    not_found(named, why, "Check each folder by itself.")
}
