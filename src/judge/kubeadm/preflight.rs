//! Judges a config before any payload exists, by writing the payload that it would give.

use std::borrow::Cow;

use serde_json::json;

use super::documents::{self, Verb};
use super::layout::{Compare, Part, Section, layout};
use super::outline::PLACEHOLDER;
use super::{ConfigSpec, Renderer, estimate, variables};
use crate::finding::{Code, Finding};
use crate::judge::ignition::container_linux;
use crate::judge::jinja::STAND_IN;
use crate::judge::template::NOT_RUN;
use crate::judge::{Declared, Guest, Input, KubernetesVersion, PROVIDERS, judge, judge_quickly};
use crate::text::encode_base64;

/// The guest stops at the first fault, so each pass leaves out a faulty field to find the next.
const MAX_PASSES: usize = 10;
/// Passes that take more than a little work, for one payload. Later faults show once the first are mended.
const MAX_COSTLY_PASSES: usize = 1;
const ADDITIONAL_CONFIG: &str = "ignition.containerLinuxConfig.additionalConfig";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Worker,
    /// Its first node runs `kubeadm init`, and the others join.
    ControlPlane {
        has_first_node: bool,
    },
}

/// The machines that a config is judged for.
#[derive(Clone, Copy)]
pub struct Target {
    pub renderer: Renderer,
    pub role: Role,
    pub guest: Option<Guest>,
    pub version: Option<KubernetesVersion>,
    /// The config is from a file, in which `${NAME}` is yet to be filled in.
    pub has_variables: bool,
}

pub struct FieldFinding {
    /// Such as `files[1].content`, or empty for the config as a whole.
    pub field: String,
    /// The line within a file's content, from 1.
    pub content_line: Option<usize>,
    pub finding: Finding,
}

struct Preflight<'a> {
    spec: &'a ConfigSpec,
    target: Target,
    found: Vec<FieldFinding>,
    costly_passes: usize,
}

pub fn preflight(spec: &ConfigSpec, target: Target) -> Vec<FieldFinding> {
    let sections = layout(spec);
    let size = estimate::size_finding(spec, &sections, target.role != Role::Worker).filter(|_| !*spec.gzip_user_data);
    let mut preflight = Preflight { spec, target, found: Vec::from_iter(size), costly_passes: 0 };
    if !preflight.found.iter().any(|found| found.finding.is_error()) {
        if target.renderer == Renderer::Kubeadm { preflight.kubeadm(&sections) } else { preflight.other(sections) }
    }
    let own = |found: FieldFinding| FieldFinding { field: target.renderer.own_field(found.field), ..found };
    preflight.found.into_iter().map(own).collect()
}

impl Preflight<'_> {
    fn other(&mut self, mut sections: Vec<Section>) {
        if self.spec.is_ignition() {
            let finding =
                Finding::warning(Code::Unverified, "butane", "is Ignition, which is judged only once it is rendered");
            return self.add("format".to_owned(), None, finding);
        }
        sections.iter_mut().for_each(|section| section.text = self.target.renderer.text_of(section, self.spec));
        // It is written out anew, so only jinja can find fault with it.
        if let Some(more) = self.spec.additional_user_data.get() {
            let text = format!("final_message: |2\n  {}\n", more.replace('\n', "\n  "));
            sections.push(Section {
                part: Part::Time,
                field: "additionalUserData".to_owned(),
                text,
                compare: Compare::Not,
            });
        }
        self.judge_sections(sections);
    }

    fn kubeadm(&mut self, sections: &[Section]) {
        let (spec, target) = (self.spec, self.target);
        let init = match target.role {
            Role::ControlPlane { has_first_node } => Some(Verb::Init { is_first_node: !has_first_node }),
            Role::Worker => None,
        };
        let joins = init.is_none() || spec.join_configuration.is_some();
        for verb in init.into_iter().chain(joins.then_some(Verb::Join)) {
            self.costly_passes = 0;
            if spec.is_ignition() { self.ignition(verb) } else { self.cloud_config(sections, verb) }
        }
    }

    fn filled<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.target.has_variables { variables::fill(text) } else { text.into() }
    }

    fn judge(&mut self, payload: &str, declared: Option<&Declared>) -> Vec<Finding> {
        let input =
            Input { version: self.target.version, declared, ..Input::new(payload.as_bytes(), self.target.guest) };
        let judgement = judge_quickly(input).or_else(|| {
            self.costly_passes += 1;
            (self.costly_passes <= MAX_COSTLY_PASSES).then(|| judge(input))
        });
        let mut findings = judgement.unwrap_or_default().findings;
        findings.retain(|finding| match finding.code() {
            Code::NearLimit | Code::TooLarge => false,
            // Many sound configs use what only the VM can evaluate.
            Code::Unverified => finding.fault.rule == NOT_RUN,
            _ => true,
        });
        findings
    }

    fn add(&mut self, field: String, line: Option<usize>, mut finding: Finding) {
        let is_known = |known: &FieldFinding| {
            let is_same_rule = known.finding.fault == finding.fault || !finding.is_about_guest();
            known.field == field && known.finding.code() == finding.code() && is_same_rule
        };
        if !self.found.iter().any(is_known) {
            (finding.line, finding.config_field) = (None, None);
            let has_lines = field.ends_with(".content") || field == ADDITIONAL_CONFIG;
            self.found.push(FieldFinding {
                field,
                content_line: line.filter(|_| has_lines).map(|line| line.max(1)),
                finding,
            });
        }
    }

    fn cloud_config(&mut self, declared: &[Section], verb: Verb) {
        let mut sections = Vec::new();
        for section in declared {
            match section.compare {
                Compare::LineStart(_) if section.part == Part::KubeadmFile => {
                    sections.extend(documents::file(self.spec, verb));
                    sections.push(Section { text: format!("-   path: {PLACEHOLDER}\n"), ..section.clone() });
                }
                Compare::KubeadmCommand => sections.push(Section { text: documents::command(verb), ..section.clone() }),
                _ => sections.push(section.clone()),
            }
        }
        self.judge_sections(sections);
    }

    fn judge_sections(&mut self, mut sections: Vec<Section>) {
        for section in &mut sections {
            section.text = self.filled(&section.text).into_owned();
        }
        let mut has_all_commands = true;
        for _ in 0..MAX_PASSES {
            let text: String = sections.iter().map(|section| section.text.as_str()).collect();
            let mut faulty = Vec::new();
            for finding in self.judge(&text, None) {
                // One command may open what another closes.
                if !has_all_commands
                    && matches!(finding.code(), Code::KubeadmUnreached | Code::CommandLost | Code::BashOnly)
                {
                    continue;
                }
                let at_line = finding.line.and_then(|line| section_at(&sections, line));
                let named = || sections.iter().position(|it| Some(&it.field) == finding.config_field.as_ref());
                let index = at_line.map(|(index, _)| index).or_else(named);
                let field = index.map(|index| sections[index].field.clone()).filter(|field| !field.is_empty());
                let hides_nothing =
                    matches!(finding.code(), Code::KubeadmConfigInvalid | Code::FlagRemoved | Code::FlagInvalid);
                faulty.extend(index.filter(|_| field.is_some() && finding.is_error() && !hides_nothing));
                let field = field.or(finding.config_field.clone()).unwrap_or_default();
                self.add(field, at_line.map(|(_, line)| line), finding);
            }
            if faulty.is_empty() {
                break;
            }
            for index in faulty {
                has_all_commands &= !matches!(sections[index].part, Part::Command(_));
                make_harmless(&mut sections, index);
            }
        }
    }

    /// As far as the guest's course depends on it: the script, kubeadm's config, and what may rewrite that.
    fn ignition(&mut self, verb: Verb) {
        let (spec, additional) = (self.spec, &self.spec.ignition.container_linux_config);
        let additional_config = self.filled(&additional.additional_config).into_owned();
        for finding in container_linux::judge(&additional_config, *additional.strict) {
            self.add(ADDITIONAL_CONFIG.to_owned(), finding.line, finding);
        }
        let lines = |commands: &[super::spec::Scalar]| {
            commands.iter().map(|it| it.text().to_owned() + "\n").collect::<String>()
        };
        let script = format!(
            "#!/bin/bash\nset -e\n{}\nkubeadm {} --config /etc/kubeadm.yml\n{}",
            lines(&spec.pre_kubeadm_commands),
            if verb == Verb::Join { "join" } else { "init" },
            lines(&spec.post_kubeadm_commands),
        );
        let config: String = documents::file(spec, verb).into_iter().skip(1).map(|section| section.text).collect();
        let config = config.replace("\n      ", "\n");
        let declared_files = spec.files.iter().filter(|file| !file.is_encoded() && !file.content.text().is_empty());
        let declared_files = declared_files.map(|file| (file.path.text(), self.filled(file.content.text())));
        // A shell's variable and one that is yet to be filled in parse alike.
        let own = [("/etc/kubeadm.sh", script.into()), ("/etc/kubeadm.yml", self.filled(config.trim_start()))];
        let file = |(path, text): (&str, Cow<str>)| json!({"path": self.filled(path), "contents": {"source": format!("data:;base64,{}", encode_base64(text.as_bytes()))}});
        let files: Vec<_> = declared_files.filter(|(path, _)| path.starts_with('/')).chain(own).map(file).collect();
        let units = json!([{"name": "additional.service", "contents": additional_config}]);
        let payload =
            json!({"ignition": {"version": "2.3.0"}, "storage": {"files": files}, "systemd": {"units": units}});
        for finding in self.judge(&payload.to_string(), Declared::of(&PROVIDERS[0], spec).as_ref()) {
            if finding.is_about_guest() {
                self.add(finding.config_field.clone().unwrap_or_default(), None, finding);
            }
        }
    }
}

/// Keeps its place, so that the fields after it keep their numbers.
fn make_harmless(sections: &mut [Section], index: usize) {
    match sections[index].part {
        Part::KubeadmFile => {
            let text = &mut sections[index].text;
            let start = text.find(if text.trim_start().starts_with("- ") { "- " } else { ": " }).unwrap_or_default();
            text.replace_range((start + 2).min(text.len()).., &format!("{STAND_IN}\n"));
        }
        part => {
            let mut stand_in = match part {
                Part::Command(_) => format!("  - \"{STAND_IN}\"\n"),
                Part::File(_) => format!("-   path: /{STAND_IN}\n"),
                _ => String::new(),
            };
            for section in sections.iter_mut().filter(|section| section.part == part && !section.field.is_empty()) {
                section.text = std::mem::take(&mut stand_in);
            }
        }
    }
}

/// The index of the section that holds `line`, and the line's distance from that section's first.
fn section_at(sections: &[Section], line: usize) -> Option<(usize, usize)> {
    let mut first = 1;
    sections.iter().enumerate().find_map(|(index, section)| {
        let start = first;
        first += section.text.matches('\n').count();
        (line < first).then(|| (index, line.saturating_sub(start)))
    })
}
