//! A template that is written, or a rollout that changes its version or its template. These only ever warn.

use std::sync::Arc;

use bootcheck::analysis::{Waivers, predict};
use bootcheck::cluster::api::ApiError;
use bootcheck::cluster::{Object, objects};
use bootcheck::finding::Waiver;
use bootcheck::judge::{Guest, KubernetesVersion};
use bootcheck::model::{Identity, MachineKind, Reference, Rollout, Template, Use, kind};

use super::outcome::Outcome;
use crate::costly;
use crate::lookup::{Freshness, Lookups};
use crate::publish::{Attempt, Publisher};

pub struct TemplateWrite {
    pub id: Identity,
    /// A control plane is both.
    template: Option<Arc<Template>>,
    rollout: Option<Rollout>,
    is_upgrade: bool,
}

impl TemplateWrite {
    pub fn of(object: &Object, old: Option<&Object>) -> Option<Self> {
        let (template, rollout) = (objects::template(object).map(Arc::new), objects::rollout(object));
        let old = old.and_then(objects::rollout);
        let (mut is_new, mut is_upgrade) = (template.is_some(), false);
        if let Some(rollout) = &rollout {
            is_upgrade = old.as_ref().is_some_and(|old| old.version != rollout.version);
            is_new |= is_upgrade || old.is_none_or(|old| old.template != rollout.template);
        }
        (is_new && rollout.as_ref().is_none_or(Rollout::may_be_on_azure)).then(|| Self {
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
        let Some(template) = template else { return Ok(Outcome::default()) };
        let waivers =
            Waivers { ignored: template.ignored, lowered: lookups.warn_only, ..Waivers::all(Waiver::Template) };
        let named = self.template.is_none().then(|| template.id.to_string());
        let used = Use { guest, version: self.rollout.as_ref().and_then(|rollout| rollout.version) };
        // A template is judged once for each faulty field, and nothing waits for it but the one who applies it.
        let predictions = match costly::judge_template(move || predict(&template, &[used])).await {
            Ok(predictions) => predictions,
            Err(not_judged) => return Ok(Outcome::of(vec![*not_judged])),
        };
        let findings = predictions.into_iter().map(|it| match &named {
            Some(template) => {
                it.finding.about(format!("In {template}, {} gives a payload that", bootcheck::text::escaped(&it.field)))
            }
            None => it.finding,
        });
        let mut outcome = Outcome::of(waivers.apply(findings.collect()));
        if self.is_upgrade && outcome.findings.iter().any(|finding| finding.waiver == Some(Waiver::Template)) {
            outcome.upgrade = Some(Upgrade { rollout: self.id.clone(), version: used.version });
        }
        Ok(outcome)
    }
}

/// A rollout that is said to change to a version which its template does not fit.
#[derive(Clone)]
pub struct Upgrade {
    rollout: Identity,
    version: Option<KubernetesVersion>,
}

impl Upgrade {
    /// The event says what the stored rollout shows, whatever the review said.
    pub fn announce(self, publisher: &Publisher) {
        let own = publisher.clone();
        publisher.once_stored(move || self.clone().announce_if_stored(own.clone()));
    }

    async fn announce_if_stored(self, publisher: Publisher) -> Result<Attempt, ApiError> {
        let (id, lookups) = (&self.rollout, publisher.lookups());
        let kinds = [kind::MACHINE_DEPLOYMENT, MachineKind::MachinePool.kind(), kind::KUBEADM_CONTROL_PLANE];
        let Some(kind) = kinds.into_iter().find(|kind| kind.name == id.kind) else { return Ok(Attempt::Done) };
        let stored = lookups.api.get(kind, &id.namespace, &id.name).await?;
        let has_version = |write: &TemplateWrite| write.rollout.as_ref().is_some_and(|it| it.version == self.version);
        let Some(write) = stored.and_then(|object| TemplateWrite::of(&object, None)).filter(has_version) else {
            return Ok(Attempt::NotStoredYet);
        };
        publisher.announce_upgrade(write.id.clone(), &write.judge(lookups).await?.findings);
        Ok(Attempt::Done)
    }
}

/// Its template and its guest.
async fn read(rollout: &Rollout, lookups: &Lookups) -> Result<(Option<Arc<Template>>, Option<Guest>), ApiError> {
    let object = |reference: Option<&'_ Reference>, kinds: [kind::Kind; 2]| {
        let kind = kinds.into_iter().find(|kind| reference.is_some_and(|it| it.kind == kind.name));
        // An empty name is not read.
        (kind.unwrap_or(kinds[0]), kind.and(reference).map(|it| it.name.clone()).unwrap_or_default())
    };
    let (template_kind, template) = object(Some(&rollout.template), [kind::KUBEADM_TEMPLATE, kind::KUBEADM_CONFIG]);
    let (infra_kind, infra) = object(rollout.infra.as_ref(), [kind::AZURE_MACHINE_TEMPLATE, kind::AZURE_MACHINE_POOL]);
    let (namespace, live) = (rollout.id.namespace.as_str(), Freshness::cached().live());
    let (template, guest) = tokio::try_join!(
        lookups.read((template_kind, namespace, &template), live, objects::template),
        lookups.read((infra_kind, namespace, &infra), live, objects::guest_of_machines),
    )?;
    Ok((template.map(Arc::new), guest))
}
