//! A template that is written, or a rollout that changes its version or its template.
//! These only ever warn.

use std::sync::Arc;

use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::{Object, objects};
use bootcheck::finding::Waiver;
use bootcheck::judge::{Waivers, predict};
use bootcheck::model::{Identity, Reference, Rollout, Template, Use, kind};
use bootcheck::payload::Guest;

use super::outcome::{Outcome, Upgrade};
use crate::costly;
use crate::lookup::{Freshness, Lookups};

pub struct TemplateWrite {
    pub id: Identity,
    /// A control plane is both.
    template: Option<Arc<Template>>,
    pub rollout: Option<Rollout>,
    is_upgrade: bool,
}

impl TemplateWrite {
    /// `None` if the write changes nothing that we judge.
    pub fn of(object: &Object, old: Option<&Object>) -> Option<Self> {
        let template = objects::template(object).map(Arc::new);
        let rollout = objects::rollout(object);
        let mut is_upgrade = false;
        let mut has_other_template = false;
        if let Some(rollout) = &rollout {
            if !rollout.may_be_on_azure() {
                return None;
            }
            let old = old.and_then(objects::rollout);
            is_upgrade = old
                .as_ref()
                .is_some_and(|old| old.version != rollout.version);
            has_other_template = old.is_none_or(|old| old.template != rollout.template);
        }
        let matters = template.is_some() || is_upgrade || has_other_template;
        matters.then(|| Self {
            id: object.identity(),
            template,
            rollout,
            is_upgrade,
        })
    }

    pub async fn judge(&self, lookups: &Lookups) -> Result<Outcome, ApiError> {
        let (template, guest) = match (&self.template, &self.rollout) {
            (None, Some(rollout)) => read(rollout, lookups).await?,
            (template, _) => (template.clone(), None),
        };
        let Some(template) = template else {
            return Ok(Outcome::default());
        };
        let waivers = Waivers {
            ignored: template.ignored.clone(),
            lowered: lookups.warn_only.clone(),
            ..Waivers::all(Waiver::Template)
        };
        let named = self.template.is_none().then(|| template.id.to_string());
        let used = Use {
            guest,
            version: self.rollout.as_ref().and_then(|rollout| rollout.version),
        };
        // A template takes a pass for each faulty field,
        // so it is judged away from the threads that serve machines.
        let predictions = match costly::judge_template(move || predict(&template, &[used])).await {
            Ok(predictions) => predictions,
            Err(not_judged) => return Ok(Outcome::of(vec![*not_judged])),
        };
        let findings = predictions.into_iter().map(|found| match &named {
            Some(template) => found.finding.held_by(format!(
                "{template}, {}",
                bootcheck::text::escaped(&found.field)
            )),
            None => found.finding,
        });
        let mut outcome = Outcome::of(waivers.apply(findings.collect()));
        if self.is_upgrade
            && outcome
                .findings
                .iter()
                .any(|finding| finding.waiver == Some(Waiver::Template))
        {
            outcome.upgrade = Some(Upgrade {
                rollout: self.id.clone(),
                version: used.version,
            });
        }
        Ok(outcome)
    }
}

/// Its template and its guest.
async fn read(
    rollout: &Rollout,
    lookups: &Lookups,
) -> Result<(Option<Arc<Template>>, Option<Guest>), ApiError> {
    let object = |reference: Option<&'_ Reference>, kinds: [kind::Kind; 2]| {
        let kind = kinds
            .into_iter()
            .find(|kind| reference.is_some_and(|it| it.kind == kind.name));
        // An empty name is not read.
        (
            kind.unwrap_or(kinds[0]),
            kind.and(reference)
                .map(|it| it.name.clone())
                .unwrap_or_default(),
        )
    };
    let (template_kind, template) = object(
        Some(&rollout.template),
        [kind::KUBEADM_TEMPLATE, kind::KUBEADM_CONFIG],
    );
    let (infra_kind, infra) = object(
        rollout.infra.as_ref(),
        [kind::AZURE_MACHINE_TEMPLATE, kind::AZURE_MACHINE_POOL],
    );
    let namespace = rollout.id.namespace.as_str();
    let live = Freshness::live();
    let (template, guest) = tokio::try_join!(
        lookups.read(
            (template_kind, namespace, &template),
            live,
            objects::template
        ),
        lookups.read(
            (infra_kind, namespace, &infra),
            live,
            objects::guest_of_machines
        ),
    )?;
    Ok((template.map(Arc::new), guest))
}
