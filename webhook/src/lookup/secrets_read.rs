//! The Secrets that one request has read, so that it can still judge them if it runs out of time.

use std::sync::{Arc, Mutex, PoisonError};

use bootcheck::model::Secret;

/// They are dropped with the request. The default keeps none.
#[derive(Clone, Default)]
pub struct SecretsRead(Option<Arc<Mutex<Vec<Secret>>>>);

impl SecretsRead {
    pub fn for_request() -> Self {
        Self(Some(Arc::default()))
    }

    pub fn add(&self, secret: &Secret) {
        if let Some(secrets) = &self.0 {
            secrets
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(secret.clone());
        }
    }

    pub fn last(&self, namespace: &str, name: &str) -> Option<Secret> {
        let secrets = self
            .0
            .as_ref()?
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        secrets
            .iter()
            .rfind(|it| it.id.namespace == namespace && it.id.name == name)
            .cloned()
    }
}
