//! Runs the rules on a document, on what jinja renders it to, and on its parts.

use super::bad_values::weigh;
use crate::finding::{Doubt, Field, Finding, Topic};
use crate::model::Input;
use crate::payload::boot::Boot;
use crate::payload::declared::digest;
use crate::payload::kubeadm::without_join_token;
use crate::payload::{self, Assumptions, Document, Guest, Part, Rendering};
use crate::rules;
use crate::rules::check::{Check, Kubeadm, NodeSetup, Subject};

/// Of one document with all that is within it.
const MAX_FINDINGS: usize = 48;

/// Says that we wrote a payload ourselves, from a config.
#[derive(Clone, Copy)]
pub struct Prediction {
    pub has_all_commands: bool,
}

/// One guest's work on one payload.
pub struct Pass<'a> {
    pub input: Input<'a>,
    pub skips_guest_rules: bool,
    prediction: Option<Prediction>,
    read_budget: usize,
    /// Following commands has a budget of its own,
    /// so that it never keeps a later part from being read.
    boot_budget: usize,
}

pub struct Found {
    pub finding: Finding,
    /// It shows in a rendering that the VM's own values could change.
    pub depends_on_values: bool,
}

impl<'a> Pass<'a> {
    pub fn new(input: Input<'a>, prediction: Option<Prediction>, budget: usize) -> Self {
        Self {
            input,
            skips_guest_rules: false,
            prediction,
            read_budget: budget,
            boot_budget: budget,
        }
    }

    pub fn has_spent_budget(&self) -> bool {
        self.read_budget == 0 || self.boot_budget == 0
    }

    pub fn read(&mut self, assumed: Assumptions) -> Document {
        payload::read(
            self.input.bytes,
            self.input.provenance(),
            assumed,
            &mut self.read_budget,
        )
    }

    pub fn run_rules(&mut self, document: &Document, guest: Guest) -> Vec<Found> {
        self.walk(Subject {
            document,
            boot: None,
            is_boot_past_limit: false,
            guest,
            input: self.input,
            is_whole_payload: true,
            is_in_part: false,
            is_needed: true,
            is_predicted: self.prediction.is_some(),
        })
    }

    fn walk(&mut self, subject: Subject) -> Vec<Found> {
        let mut all = self.check_one(subject);
        if let Some(rendering) = subject.document.rendering() {
            let inner = self.walk(Subject {
                document: &rendering.document,
                is_whole_payload: false,
                ..subject
            });
            // The guest never gets this rendering if it stops at an absent key.
            // Only faults of the text itself count then.
            let reaches_guest = subject
                .document
                .jinja
                .as_ref()
                .is_some_and(|jinja| jinja.uses_absent_key.is_none());
            for found in inner
                .into_iter()
                .filter(|found| reaches_guest || !found.finding.is_about_guest())
            {
                add(&mut all, from_rendering(found, rendering));
            }
        }
        for part in &subject.document.parts {
            let inner = self.walk(Subject {
                document: &part.document,
                is_whole_payload: false,
                is_in_part: true,
                is_needed: subject.is_needed && part.is_needed,
                ..subject
            });
            for found in inner {
                add(&mut all, from_part(found, part));
            }
        }
        all
    }

    fn check_one(&mut self, subject: Subject) -> Vec<Found> {
        let setup = subject
            .document
            .setup
            .as_ref()
            .filter(|_| !self.skips_guest_rules);
        let mut boot = setup.and_then(|setup| Boot::follow(setup, &mut self.boot_budget));
        // A command that was left out may have closed what another opens.
        if let Some(boot) = boot
            .as_mut()
            .filter(|_| self.prediction.is_some_and(|it| !it.has_all_commands))
        {
            boot.mishaps.clear();
        }
        let is_boot_past_limit = setup.is_some() && self.boot_budget == 0;
        let subject = Subject {
            boot: boot.as_ref(),
            is_boot_past_limit,
            ..subject
        };
        let kubeadm = subject.boot.and_then(|boot| {
            Some(Kubeadm {
                config: boot.config.as_ref()?,
                boot,
                version: self.input.version,
            })
        });

        let node = subject.boot.map(|boot| NodeSetup {
            settings: &boot.settings,
            boot,
            version: self.input.version,
        });

        let mut all = Vec::new();
        for (rule, check) in rules::checks() {
            let findings = match (check, &kubeadm, &node) {
                _ if rule.topic == Topic::Guest && self.skips_guest_rules => continue,
                (Check::Document(check), ..) => check(&subject),
                (Check::Kubeadm(check), Some(kubeadm), _) => weigh(check(kubeadm), kubeadm.boot),
                (Check::Node(check), _, Some(node)) => weigh(check(node), node.boot),
                _ => continue,
            };
            for finding in findings {
                add(
                    &mut all,
                    Found {
                        finding,
                        depends_on_values: false,
                    },
                );
            }
        }
        for found in &mut all {
            identify_by_line(&mut found.finding, &subject.document.text);
        }
        all
    }
}

/// There is always room for the first error of a guest rule, and for the first of any other rule.
fn add(all: &mut Vec<Found>, new: Found) {
    let is_alike = |known: &Found| {
        known.finding.is_error() && known.finding.is_about_guest() == new.finding.is_about_guest()
    };
    if all.len() < MAX_FINDINGS || (new.finding.is_error() && !all.iter().any(is_alike)) {
        all.push(new);
    }
}

/// Makes the text of a finding's line its field,
/// so that it stays the same fault when other lines come or go.
fn identify_by_line(finding: &mut Finding, text: &[u8]) {
    if let (Some(line), Field::Whole) = (finding.line, &finding.fault.field) {
        let line = text
            .split(|byte| *byte == b'\n')
            .nth(line.saturating_sub(1))
            .unwrap_or_default();
        finding.fault.field = Field::Line(digest(without_join_token(line)));
    }
}

fn from_rendering(mut found: Found, rendering: &Rendering) -> Found {
    let finding = &mut found.finding;
    finding.line = finding.line.and_then(|line| rendering.source_line(line));
    if rendering.always_breaks_yaml {
        return found;
    }
    if !rendering.is_exact {
        finding.cast_doubt(Doubt::Rendering);
    }
    found.depends_on_values = rendering.depends_on_values;
    found
}

fn from_part(mut found: Found, part: &Part) -> Found {
    found.finding.parts.insert(0, part.name.clone());
    if part.has_backup && found.finding.is_about_guest() {
        found.finding.cast_doubt(Doubt::AnotherPart);
    }
    found
}
