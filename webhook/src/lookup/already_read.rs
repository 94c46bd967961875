//! What one request has read, so that it can still judge by that if it runs out of time.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bootcheck::model::{Config, Secret};

/// It is dropped with the request. The default keeps nothing.
#[derive(Clone, Default)]
pub struct AlreadyRead(Option<Arc<Mutex<Objects>>>);

#[derive(Default)]
struct Objects {
    secrets: Vec<Secret>,
    configs: Vec<Arc<Config>>,
}

impl AlreadyRead {
    pub fn for_request() -> Self {
        Self(Some(Arc::default()))
    }

    fn objects(&self) -> Option<MutexGuard<'_, Objects>> {
        let objects = self.0.as_ref()?;
        Some(objects.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn add_secret(&self, secret: &Secret) {
        if let Some(mut objects) = self.objects() {
            objects.secrets.push(secret.clone());
        }
    }

    pub fn add_config(&self, config: &Arc<Config>) {
        if let Some(mut objects) = self.objects() {
            objects.configs.push(Arc::clone(config));
        }
    }

    pub fn secret(&self, namespace: &str, name: &str) -> Option<Secret> {
        let is_it = |it: &&Secret| it.id.namespace == namespace && it.id.name == name;
        self.objects()?.secrets.iter().rfind(is_it).cloned()
    }

    pub fn config_of(&self, secret: &Secret) -> Option<Arc<Config>> {
        let (_, owner) = secret.rendered_by.as_ref()?;
        let is_it = |it: &&Arc<Config>| it.uid == owner.uid;
        self.objects()?.configs.iter().rfind(is_it).cloned()
    }
}
