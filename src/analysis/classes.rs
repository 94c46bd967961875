//! What will be wrong with the payloads of a ClusterClass's machines.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::predict;
use crate::finding::{Code, Doubt, Field, Finding};
use crate::judge::Guest;
use crate::model::{Identity, Reference, Template, Use};
use crate::text::escaped;
use crate::topology::{Class, GoTime, Part, Patched, Source, Topology, patch};

/// For a whole class. A sound one takes a few milliseconds for each of its parts and optional patches.
const TIME_LIMIT: Duration = Duration::from_secs(1);
/// What is added to it for each control plane, deployment or pool that uses the class.
const TIME_FOR_MEMBER: Duration = Duration::from_millis(100);

pub struct ClassPrediction {
    pub source: Source,
    /// The template that the source's field is in, if it is in no patch.
    pub template: Reference,
    /// The line within the field's text, as patched: its number and its text.
    pub content_line: Option<(usize, String)>,
    pub finding: Finding,
}

/// The rule of the finding that says that the rest of a class was not judged.
pub const CLASS_OVER_LIMIT: &str = "class-limit";

/// `spec_of` finds a template's spec, and `asked` has what the user said of the machines.
pub struct Inputs<'a> {
    pub class: &'a Class,
    pub clusters: &'a [&'a Topology],
    pub spec_of: &'a dyn Fn(&Reference) -> Option<&'a Value>,
    pub asked: Use,
    pub go_time: &'a GoTime,
}

pub fn predict_class(inputs: &Inputs) -> Vec<ClassPrediction> {
    let (mut all, mut deadline) = (Vec::new(), Instant::now() + TIME_LIMIT);
    for part in inputs.class.parts().iter().filter(|part| Template::layout_of(&part.bootstrap.kind).is_some()) {
        let clusters = inputs.clusters.iter();
        let members: Vec<_> =
            clusters.flat_map(|it| it.members(part).into_iter().map(|member| Some((*it, member)))).collect();
        deadline += TIME_FOR_MEMBER * members.len() as u32;
        match predict_part(inputs, part, &members, deadline) {
            Some(found) => all.extend(found),
            None => all.push(over_limit(inputs.class, part)),
        }
    }
    all.sort_by_key(|it| it.finding.severity());
    let mut seen = HashSet::new();
    all.retain(|it| seen.insert(it.key()));
    all
}

/// With no Cluster and no template at hand.
pub fn predict_class_alone(class: &Class) -> Vec<ClassPrediction> {
    let go_time = &GoTime::default();
    predict_class(&Inputs { class, clusters: &[], spec_of: &|_| None, asked: Use::default(), go_time })
}

type Member<'a> = Option<(&'a Topology, &'a Value)>;

/// `None` past our limits. What was found until then is dropped, since a patch that was not tried may mend it.
fn predict_part(inputs: &Inputs, part: &Part, members: &[Member], deadline: Instant) -> Option<Vec<ClassPrediction>> {
    let (mut found, mut enabled) = (Vec::new(), HashSet::new());
    for member in if members.is_empty() { &[None][..] } else { members } {
        let (patched, predictions) = inputs.judge(part, *member, None, deadline)?;
        enabled.extend(patched.enabled);
        found.extend(predictions);
    }
    // A Cluster that is not at hand, or not filled in, may have an optional patch on.
    let may_be_on = members.is_empty() || members.iter().flatten().any(|(it, _)| it.has_unfilled_variables());
    let is_untried = |index: &usize| !enabled.contains(index) && part.is_patched_by(inputs.class, *index);
    for index in inputs.class.optional_patches().filter(is_untried) {
        let (_, predictions) = inputs.judge(part, members.first().copied().flatten(), Some(index), deadline)?;
        let remaining: HashSet<_> = predictions.iter().map(ClassPrediction::key).collect();
        let is_mended = |it: &&mut ClassPrediction| may_be_on && !remaining.contains(&it.key());
        found.iter_mut().filter(is_mended).for_each(|it| it.doubt(Doubt::MayBePatched));
        found.extend(predictions.into_iter().filter(|it| it.source.patch == Some(index)).map(|mut it| {
            it.doubt(Doubt::PatchIsOff);
            it
        }));
    }
    Some(found)
}

fn over_limit(class: &Class, part: &Part) -> ClassPrediction {
    let predicate = "was not judged in full, because its patches take too much time or memory";
    let finding = Finding::warning(Code::Unverified, CLASS_OVER_LIMIT, predicate).about(&class.id);
    ClassPrediction {
        source: Source { patch: Some(0), field: "spec.patches".to_owned() },
        template: part.bootstrap.clone(),
        content_line: None,
        finding: finding.with_remedy("The webhook judges the payloads that result."),
    }
}

impl ClassPrediction {
    fn key(&self) -> (Source, Option<Reference>, Code, &'static str) {
        let template = self.source.patch.is_none().then(|| self.template.clone());
        (self.source.clone(), template, self.finding.code(), self.finding.fault.rule)
    }

    fn doubt(&mut self, doubt: Doubt) {
        if self.finding.is_error() {
            self.finding.doubt = Some(doubt);
        }
    }
}

impl Inputs<'_> {
    /// `None` past our limits.
    fn judge(
        &self,
        part: &Part,
        member: Member,
        forced: Option<usize>,
        deadline: Instant,
    ) -> Option<(Patched, Vec<ClassPrediction>)> {
        if Instant::now() > deadline {
            return None;
        }
        let patched = |it: &Reference| {
            patch(
                (self.class, part),
                (&it.kind, (self.spec_of)(it).unwrap_or(&Value::Null)),
                member,
                forced,
                (deadline, self.go_time),
            )
        };
        let guest = part.infra.as_ref().and_then(|infra| guest_of(&patched(infra)?.object["spec"]["template"]["spec"]));
        let version = self.asked.version.or(member.and_then(|(topology, _)| topology.version()));
        let (used, patched) = (Use { guest: guest.or(self.asked.guest), version }, patched(&part.bootstrap)?);
        let prediction = |source: Source, content_line, finding: Finding| {
            let finding = finding.at(Field::Named(source.field.clone()));
            ClassPrediction { source, template: part.bootstrap.clone(), content_line, finding }
        };
        let mut predictions = Vec::from_iter(patched.gaps.iter().map(|(source, why)| {
            let finding = Finding::warning(Code::Unverified, "patch", format!("was not judged, because {why}"));
            let finding = finding.with_remedy("The webhook judges the payloads that result.");
            prediction(source.clone(), None, finding.about(self.place_of(source, part)))
        }));
        let template = Template::new(Identity::named(&part.bootstrap.kind, ""), &patched.object["spec"]);
        let template = template.map(|it| Template { has_variables: self.class.has_variables, ..it });
        for found in template.iter().flat_map(|template| predict(template, &[used])) {
            let source = patched.source_of(&found.field).unwrap_or(Source { patch: None, field: found.field.clone() });
            let cluster = member.map(|(it, _)| format!(" in Cluster {}", it.cluster.name)).unwrap_or_default();
            let subject = escaped(&format!("{}{cluster} gives a payload that", self.place_of(&source, part)));
            let line =
                found.content_line.and_then(|line| Some((line, patched.line_of(&found.field, line)?.to_owned())));
            let mut found = prediction(source, line, found.finding.about(subject));
            if patched.has_extension {
                found.doubt(Doubt::MayBePatched);
            }
            predictions.push(found);
        }
        Some((patched, predictions))
    }

    fn place_of(&self, Source { patch, field }: &Source, part: &Part) -> String {
        match patch {
            Some(index) => format!("Patch {} ({field})", self.class.name_of_patch(*index)),
            None => escaped(&format!("{field} of {} {}", part.bootstrap.kind, part.bootstrap.name)),
        }
    }
}

/// A pool's template keeps its VM one level further down.
fn guest_of(spec: &Value) -> Option<Guest> {
    match spec.get("template").unwrap_or(spec)["osDisk"]["osType"].as_str()? {
        "Linux" => Some(Guest::Linux),
        "Windows" => Some(Guest::Windows),
        _ => None,
    }
}
