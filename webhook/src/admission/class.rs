//! A ClusterClass that is written. Its patches' own values are judged, and that only ever warns.

use std::sync::Arc;

use bootcheck::analysis::{CLASS_OVER_LIMIT, Waivers, predict_class_alone};
use bootcheck::cluster::{Object, objects};
use bootcheck::finding::{Code, CodeSet, Finding, Waiver};
use bootcheck::model::kind;
use bootcheck::topology::Class;

use super::outcome::Outcome;
use crate::costly;

pub struct ClassWrite {
    /// Parsed only in its turn, since that takes twenty times the memory.
    pub object: Arc<Object>,
}

impl ClassWrite {
    pub fn of(object: &Object) -> Option<Self> {
        object.is(kind::CLUSTER_CLASS).then(|| Self { object: Arc::new(object.clone()) })
    }

    /// Its templates draw their own warnings when they are written.
    pub async fn judge(&self, lowered: CodeSet) -> Outcome {
        let object = Arc::clone(&self.object);
        let work = move || objects::class(&object).filter(Class::is_on_azure).map(|class| predict_class_alone(&class));
        let findings = match costly::judge_template(work).await {
            Ok(predictions) => {
                predictions.into_iter().flatten().map(|it| it.finding).filter(is_worth_a_warning).collect()
            }
            Err(not_judged) => vec![*not_judged],
        };
        let waivers = Waivers { ignored: self.object.ignored(), lowered, ..Waivers::all(Waiver::Template) };
        Outcome::of(waivers.apply(findings))
    }
}

/// Many sound classes have a patch that we cannot evaluate. What it gives is judged when it is rendered.
fn is_worth_a_warning(finding: &Finding) -> bool {
    finding.code() != Code::Unverified || finding.fault.rule == CLASS_OVER_LIMIT
}
