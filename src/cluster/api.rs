//! kube's requests, bounded in number and time, with errors that quote no object.
//!
//! kube logs an answer that fails to parse, and ours hold Secrets.
//! So its logs must never be turned on.

use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use kube::api::{GetParams, ListParams, PostParams};
use kube::core::{ApiResource, DynamicResourceScope, NamespaceResourceScope};
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::discovery::Discovery;
pub use super::error::ApiError;
use super::scope::Scope;
use super::{Object, connect};
use crate::model::kind::Kind;

const SMALLEST_PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 750;
const PAGE_BYTES: usize = 3 << 20;
/// A list expires when etcd compacts, which is minutes apart.
const MAX_LIST_RESTARTS: usize = 3;

#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    /// `None` for all.
    pub namespace: Option<&'a str>,
    pub labels: Option<&'a str>,
    pub fields: Option<&'a str>,
    pub metadata_only: bool,
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    discovery: Arc<Discovery>,
    slots: Arc<Semaphore>,
    timeout: Duration,
    scope: Arc<Scope>,
}

impl Api {
    pub fn new(
        config: kube::Config,
        concurrency: usize,
        timeout: Duration,
    ) -> anyhow::Result<Self> {
        let slots = Arc::new(Semaphore::new(concurrency));
        Ok(Self {
            client: connect::client(config)?,
            discovery: Arc::default(),
            slots,
            timeout,
            scope: Arc::default(),
        })
    }

    /// The same connections under a limit of its own,
    /// so that one kind of work cannot starve another.
    pub fn with_own_limit(&self, concurrency: usize) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(concurrency)),
            ..self.clone()
        }
    }

    /// A list of all namespaces is then one of these.
    pub fn within(self, scope: Scope) -> Self {
        Self {
            scope: Arc::new(scope),
            ..self
        }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The version of `kind` to use, or `None` if the cluster lacks it.
    pub async fn resource(&self, kind: Kind) -> Result<Option<ApiResource>, ApiError> {
        self.discovery
            .find(kind, || {
                self.limited(kube::discovery::group(&self.client, kind.group))
            })
            .await
    }

    /// Discovers a group's versions again, while requests go on with those that are known.
    pub async fn rediscover(&self, group: &'static str) -> Result<(), ApiError> {
        self.discovery.replace(
            group,
            self.limited(kube::discovery::group(&self.client, group))
                .await?,
        )
    }

    pub fn dynamic<K>(&self, resource: &ApiResource, namespace: Option<&str>) -> kube::Api<K>
    where
        K: Resource<DynamicType = ApiResource, Scope = DynamicResourceScope>,
    {
        match namespace {
            Some(namespace) => kube::Api::namespaced_with(self.client.clone(), namespace, resource),
            None => kube::Api::all_with(self.client.clone(), resource),
        }
    }

    pub fn typed<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(
        &self,
        namespace: &str,
    ) -> kube::Api<K> {
        kube::Api::namespaced(self.client.clone(), namespace)
    }

    /// `None` if the object or its kind does not exist, or is outside the scope.
    pub async fn get(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Object>, ApiError> {
        self.get_with(kind, namespace, name, &GetParams::default())
            .await
    }

    /// From the API server's own cache, which spares etcd but may lag.
    /// An absence is always confirmed.
    pub async fn get_recent(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Object>, ApiError> {
        match self
            .get_with(kind, namespace, name, &GetParams::any())
            .await?
        {
            None => self.get(kind, namespace, name).await,
            found => Ok(found),
        }
    }

    async fn get_with(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
        params: &GetParams,
    ) -> Result<Option<Object>, ApiError> {
        if !self.scope.has(namespace) {
            return Ok(None);
        }
        let Some(resource) = self.resource(kind).await? else {
            return Ok(None);
        };
        let found = self
            .read(&self.dynamic(&resource, Some(namespace)), name, params)
            .await;
        found.inspect_err(|error| self.note_failure(kind, error))
    }

    pub async fn read<K>(
        &self,
        api: &kube::Api<K>,
        name: &str,
        params: &GetParams,
    ) -> Result<Option<K>, ApiError>
    where
        K: Clone + DeserializeOwned + Debug,
    {
        match self.limited(api.get_with(name, params)).await? {
            Ok(object) => Ok(Some(object)),
            // A 404 that names no object is about the resource itself.
            Err(kube::Error::Api(status))
                if status.code == 404
                    && status
                        .details
                        .as_ref()
                        .is_some_and(|details| !details.name.is_empty()) =>
            {
                Ok(None)
            }
            // No object can have this name.
            Err(kube::Error::BuildRequest(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Creates the object, or replaces it if it has a resourceVersion. A lost race is a 409.
    pub async fn write<K>(&self, api: &kube::Api<K>, object: &K) -> Result<(), ApiError>
    where
        K: Resource + Clone + Serialize + DeserializeOwned + Debug,
    {
        self.store(api, object).await.map(drop)
    }

    /// As `write`, and gives the object as it was stored.
    pub async fn store<K>(&self, api: &kube::Api<K>, object: &K) -> Result<K, ApiError>
    where
        K: Resource + Clone + Serialize + DeserializeOwned + Debug,
    {
        let params = PostParams::default();
        Ok(match object.resource_version() {
            Some(_) => {
                self.limited(api.replace(&object.name_any(), &params, object))
                    .await??
            }
            None => self.limited(api.create(&params, object)).await??,
        })
    }

    pub async fn write_status<K>(&self, api: &kube::Api<K>, object: &K) -> Result<(), ApiError>
    where
        K: Resource + Clone + Serialize + DeserializeOwned + Debug,
    {
        let params = PostParams::default();
        self.limited(api.replace_status(&object.name_any(), &params, object))
            .await??;
        Ok(())
    }

    /// Hands over each object once, holding one page at a time.
    pub async fn list(
        &self,
        kind: Kind,
        query: Query<'_>,
        take: impl FnMut(Object),
    ) -> Result<(), ApiError> {
        self.list_allowed(kind, query, take).await.map(drop)
    }

    /// Like `list`, but skips the namespaces in which listing is forbidden, and returns them.
    /// It fails if all are.
    /// Deleting a namespace deletes our role in it, and the other namespaces must still be listed.
    pub async fn list_allowed(
        &self,
        kind: Kind,
        query: Query<'_>,
        mut take: impl FnMut(Object),
    ) -> Result<Vec<(String, ApiError)>, ApiError> {
        let parts = if query.namespace.is_some() {
            vec![query.namespace]
        } else {
            self.scope.parts()
        };
        let mut forbidden = Vec::new();
        for &namespace in &parts {
            let take = |object: Object| {
                if query.namespace.is_some() || self.scope.has(object.namespace()) {
                    take(object);
                }
            };
            match Box::pin(self.list_part(kind, Query { namespace, ..query }, take)).await {
                Err(error)
                    if error.is(StatusCode::FORBIDDEN) && forbidden.len() + 1 < parts.len() =>
                {
                    forbidden.push((namespace.unwrap_or_default().to_owned(), error));
                }
                outcome => outcome?,
            }
        }
        Ok(forbidden)
    }

    async fn list_part(
        &self,
        kind: Kind,
        query: Query<'_>,
        mut take: impl FnMut(Object),
    ) -> Result<(), ApiError> {
        let Some(resource) = self.resource(kind).await? else {
            return Ok(());
        };
        let api = self.dynamic::<Object>(&resource, query.namespace);
        let mut params = ListParams {
            label_selector: query.labels.map(str::to_owned),
            field_selector: query.fields.map(str::to_owned),
            limit: Some(SMALLEST_PAGE),
            ..ListParams::default()
        };
        let hasher = RandomState::new();
        let mut taken = HashSet::new();
        let mut restarts = 0;
        loop {
            let (objects, next) = match self.page(&api, &params, query.metadata_only).await {
                Err(error) if error.is(StatusCode::GONE) && restarts < MAX_LIST_RESTARTS => {
                    params.continue_token = None;
                    restarts += 1;
                    continue;
                }
                page => page.inspect_err(|error| self.note_failure(kind, error))?,
            };
            // A page costs the API server time for all the objects after it,
            // so pages are as large as memory allows.
            let largest = objects
                .iter()
                .map(Object::size)
                .max()
                .unwrap_or_default()
                .max(1);
            params.limit = Some(((PAGE_BYTES / largest) as u32).clamp(SMALLEST_PAGE, LARGEST_PAGE));
            for mut object in objects {
                if taken.insert(hasher.hash_one((object.namespace(), object.name()))) {
                    object.api_version = resource.api_version.clone();
                    object.kind = resource.kind.clone();
                    take(object);
                }
            }
            params.continue_token = next.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(());
            }
        }
    }

    /// The objects, and the token for the next page.
    async fn page(
        &self,
        api: &kube::Api<Object>,
        params: &ListParams,
        metadata_only: bool,
    ) -> Result<(Vec<Object>, Option<String>), ApiError> {
        if metadata_only {
            let page = self.limited(api.list_metadata(params)).await??;
            Ok((
                page.items
                    .into_iter()
                    .map(|item| Object::of_metadata(item.metadata))
                    .collect(),
                page.metadata.continue_,
            ))
        } else {
            let page = self.limited(api.list(params)).await??;
            Ok((page.items, page.metadata.continue_))
        }
    }

    /// For what the typed calls lack: the answer's warnings, and kinds that are read only once.
    pub async fn request(
        &self,
        path: &str,
        posted: Option<&Value>,
    ) -> Result<(Value, Vec<String>), ApiError> {
        let request = http::Request::builder()
            .method(if posted.is_some() { "POST" } else { "GET" })
            .uri(path);
        let body = posted
            .map(Value::to_string)
            .unwrap_or_default()
            .into_bytes()
            .into();
        let request = request
            .header("content-type", "application/json")
            .body(body)
            .map_err(|_| ApiError::Malformed)?;
        let exchange = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            Ok((head, body.collect_bytes().await?))
        };
        let (head, body) = self.limited(exchange).await??;
        if !head.status.is_success() {
            return Err(ApiError::of_answer(head.status, &body));
        }
        let warnings = head
            .headers
            .get_all("warning")
            .iter()
            .map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
        Ok((
            serde_json::from_slice(&body).map_err(|_| ApiError::Malformed)?,
            warnings.collect(),
        ))
    }

    /// An upgrade may have removed the version in use.
    pub fn note_failure(&self, kind: Kind, error: &ApiError) {
        if error.is(StatusCode::NOT_FOUND) {
            self.discovery.forget(kind);
        }
    }

    async fn limited<T>(
        &self,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<kube::Result<T>, ApiError> {
        let in_turn = async {
            let _slot = self.slots.acquire().await;
            // Boxed, so that a request which waits for its turn is small.
            Box::pin(request).await
        };
        tokio::time::timeout(self.timeout, in_turn)
            .await
            .map_err(|_| ApiError::TimedOut)
    }
}
