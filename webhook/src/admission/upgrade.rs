//! Tells a rollout that its template does not fit its new version.

use bootcheck::cluster::api::ApiError;
use bootcheck::finding::Waiver;
use bootcheck::judge::{Request, Waivers};
use bootcheck::model::{MachineKind, kind};

use super::outcome::Upgrade;
use super::template::TemplateWrite;
use crate::publish::{Attempt, Publisher};

/// The event says what the stored rollout shows, whatever the review said.
pub fn announce(upgrade: Upgrade, publisher: &Publisher) {
    publisher.once_stored(move |publisher| announce_if_stored(upgrade.clone(), publisher));
}

async fn announce_if_stored(upgrade: Upgrade, publisher: Publisher) -> Result<Attempt, ApiError> {
    let id = &upgrade.rollout;
    let lookups = publisher.lookups();
    let kinds = [
        kind::MACHINE_DEPLOYMENT,
        MachineKind::MachinePool.kind(),
        kind::KUBEADM_CONTROL_PLANE,
    ];
    let Some(kind) = kinds.into_iter().find(|kind| kind.name == id.kind) else {
        return Ok(Attempt::Done);
    };
    let stored = lookups.api.get(kind, &id.namespace, &id.name).await?;
    let has_version = |write: &TemplateWrite| {
        write
            .rollout()
            .is_some_and(|rollout| rollout.version == upgrade.version)
    };
    let Some(write) = stored
        .and_then(|object| TemplateWrite::of(&object, None, Request::Update))
        .filter(has_version)
    else {
        return Ok(Attempt::NotStoredYet);
    };
    // It is stored, so nothing has refused it.
    let findings = Waivers::all(Waiver::Template).apply(write.judge(lookups).await.findings);
    publisher.announce_upgrade(write.id.clone(), &findings);
    Ok(Attempt::Done)
}
