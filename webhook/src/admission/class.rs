//! A ClusterClass that is written. Its patches' own values are judged, and that only ever warns.

use std::sync::Arc;

use bootcheck::cluster::{Object, objects};
use bootcheck::finding::{RuleSet, Waiver};
use bootcheck::judge::{Waivers, predict_class_alone};
use bootcheck::model::kind;
use bootcheck::predict::topology::Class;

use super::outcome::Outcome;
use crate::costly;

pub struct ClassWrite {
    /// Kept as text until it is judged, since the parsed form takes twenty times the memory.
    pub object: Arc<Object>,
}

impl ClassWrite {
    pub fn of(object: &Object) -> Option<Self> {
        object.is(kind::CLUSTER_CLASS).then(|| Self {
            object: Arc::new(object.clone()),
        })
    }

    /// Its templates draw their own warnings when they are written.
    pub async fn judge(&self, lowered: RuleSet) -> Outcome {
        let object = Arc::clone(&self.object);
        let work = move || {
            objects::class(&object)
                .filter(Class::is_on_azure)
                .map(|class| predict_class_alone(&class))
        };
        let findings = match costly::judge_template(work).await {
            Ok(predictions) => {
                // What such a patch gives is judged when it is rendered.
                predictions
                    .into_iter()
                    .flatten()
                    .filter(|found| !found.is_gap)
                    .map(|found| found.finding)
                    .collect()
            }
            Err(not_judged) => vec![*not_judged],
        };
        let waivers = Waivers {
            ignored: self.object.ignored(),
            lowered,
            ..Waivers::all(Waiver::Template)
        };
        Outcome::of(waivers.apply(findings))
    }
}
