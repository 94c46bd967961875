//! A ClusterClass that is written. Its patches' own values are judged, and that only ever warns.

use std::sync::Arc;

use bootcheck::analysis::{Inputs, Waivers, predict_class};
use bootcheck::cluster::{Object, objects};
use bootcheck::finding::{Code, CodeSet, Waiver};
use bootcheck::model::Use;
use bootcheck::topology::Class;

use super::review::Outcome;
use crate::costly;

pub struct ClassWrite {
    pub class: Arc<Class>,
    ignored: CodeSet,
}

impl ClassWrite {
    pub fn of(object: &Object) -> Option<Self> {
        let class = objects::class(object).filter(Class::is_on_azure)?;
        Some(Self { class: Arc::new(class), ignored: object.ignored() })
    }

    /// Its templates draw their own warnings when they are written.
    pub async fn judge(&self, lowered: CodeSet) -> Outcome {
        let class = Arc::clone(&self.class);
        let work =
            move || predict_class(&Inputs { class: &class, clusters: &[], spec_of: &|_| None, asked: Use::default() });
        let findings = costly::run(work).await.into_iter().flatten().map(|prediction| prediction.finding);
        // What cannot be judged here is judged when it is rendered.
        let findings = findings.filter(|finding| finding.code() != Code::Unverified).collect();
        let waivers = Waivers { ignored: self.ignored, lowered, ..Waivers::all(Waiver::Template) };
        Outcome::of_template(waivers.apply(findings), None)
    }
}
