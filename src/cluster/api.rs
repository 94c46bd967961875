//! Requests to an API server: bounded in number and time, and retried with back-off on 429.
//!
//! kube's typed calls log a response that fails to parse, and ours hold Secrets. So bodies are read here.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, StatusCode, header};
use http_body_util::BodyExt;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::Object;
use super::connect::cause_of;
use super::discovery::{Discovery, Served};
use super::kind::Kind;

const JSON: &str = "application/json";
const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const URL_PART: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    #[error("the API server cannot be reached ({0})")]
    Unreachable(String),
    #[error("the API server did not answer in time")]
    TimedOut,
    #[error("the API server answered {status}: {message}")]
    Refused { status: StatusCode, message: String },
    #[error("the API server's answer could not be read")]
    Malformed,
    #[error("the cluster has no {0} resource; its CRD is not installed")]
    NotServed(&'static str),
}

impl ApiError {
    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Refused { status, .. } if *status == wanted)
    }
}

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
}

impl Api {
    pub fn new(config: kube::Config, concurrency: usize, timeout: Duration) -> anyhow::Result<Self> {
        let client = super::connect::client(config)?;
        Ok(Self { client, discovery: Arc::default(), slots: Arc::new(Semaphore::new(concurrency)), timeout })
    }

    /// The same connections under a limit of its own, so that one kind of work cannot starve another.
    pub fn with_own_limit(&self, concurrency: usize) -> Self {
        Self { slots: Arc::new(Semaphore::new(concurrency)), ..self.clone() }
    }

    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub async fn serves(&self, kind: Kind) -> Result<bool, ApiError> {
        Ok(self.discovery.find(self, kind).await?.is_some())
    }

    /// `None` if the object or its kind does not exist.
    pub async fn get<T: DeserializeOwned>(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
    ) -> Result<Option<T>, ApiError> {
        self.get_with(kind, namespace, name, "").await
    }

    /// From the API server's own cache, which spares etcd but may lag. An absence is always confirmed.
    pub async fn get_recent(&self, kind: Kind, namespace: &str, name: &str) -> Result<Option<Object>, ApiError> {
        match self.get_with(kind, namespace, name, "?resourceVersion=0").await? {
            None => self.get(kind, namespace, name).await,
            found => Ok(found),
        }
    }

    async fn get_with<T: DeserializeOwned>(
        &self,
        kind: Kind,
        namespace: &str,
        name: &str,
        query: &str,
    ) -> Result<Option<T>, ApiError> {
        let Some(served) = self.discovery.find(self, kind).await?.filter(|_| !name.is_empty()) else { return Ok(None) };
        let path = format!("{}/{}{query}", collection(&served, Some(namespace)), utf8_percent_encode(name, URL_PART));
        match self.send(Method::GET, &path, JSON, None).await? {
            (StatusCode::NOT_FOUND, body)
                if parse::<Value>(&body).is_ok_and(|status| status["details"]["name"].is_string()) =>
            {
                Ok(None)
            }
            answer => self.accept(kind, answer).map(Some),
        }
    }

    /// Hands over each object, holding one page at a time.
    pub async fn list(&self, kind: Kind, query: Query<'_>, mut take: impl FnMut(Object)) -> Result<(), ApiError> {
        #[derive(Deserialize)]
        struct Page {
            metadata: Value,
            items: Option<Vec<Object>>,
        }
        let Some(served) = self.discovery.find(self, kind).await? else { return Ok(()) };
        // Secrets and configs can be a hundred times the size of a machine.
        let limit = if kind == super::kind::SECRET || kind.group == super::kind::BOOTSTRAP { 100 } else { 250 };
        let mut next = String::new();
        loop {
            let mut path = format!("{}?limit={limit}", collection(&served, query.namespace));
            for (key, value) in
                [("labelSelector", query.labels), ("fieldSelector", query.fields), ("continue", Some(&next))]
            {
                path.extend(
                    value
                        .filter(|value| !value.is_empty())
                        .map(|value| format!("&{key}={}", utf8_percent_encode(value, URL_PART))),
                );
            }
            let accept = if query.metadata_only { METADATA_ONLY } else { JSON };
            let page: Page = self.accept(kind, self.send(Method::GET, &path, accept, None).await?)?;
            for object in page.items.into_iter().flatten() {
                take(Object { api_version: served.api_version.clone(), kind: kind.name.to_owned(), ..object });
            }
            match page.metadata["continue"].as_str() {
                Some(token) if !token.is_empty() => next = token.to_owned(),
                _ => return Ok(()),
            }
        }
    }

    /// Creates the object, or replaces it if it has a resourceVersion. A lost race is a 409.
    pub async fn save(&self, kind: Kind, object: &Value) -> Result<(), ApiError> {
        let served = self.discovery.find(self, kind).await?.ok_or(ApiError::NotServed(kind.name))?;
        let metadata = &object["metadata"];
        let mut path = collection(&served, metadata["namespace"].as_str());
        let mut method = Method::POST;
        if metadata["resourceVersion"].is_string() {
            method = Method::PUT;
            path = format!("{path}/{}", utf8_percent_encode(metadata["name"].as_str().unwrap_or_default(), URL_PART));
        }
        self.accept::<serde::de::IgnoredAny>(kind, self.send(method, &path, JSON, Some(object)).await?).map(drop)
    }

    pub(super) async fn get_path(&self, path: &str) -> Result<Option<Value>, ApiError> {
        match self.send(Method::GET, path, JSON, None).await? {
            (StatusCode::NOT_FOUND, _) => Ok(None),
            (status, body) if status.is_success() => parse(&body).map(Some),
            (status, body) => Err(refusal(status, &body)),
        }
    }

    fn accept<T: DeserializeOwned>(&self, kind: Kind, (status, body): (StatusCode, Bytes)) -> Result<T, ApiError> {
        if status == StatusCode::NOT_FOUND {
            self.discovery.forget(kind);
        }
        if status.is_success() { parse(&body) } else { Err(refusal(status, &body)) }
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        accept: &str,
        body: Option<&Value>,
    ) -> Result<(StatusCode, Bytes), ApiError> {
        let request = Request::builder().method(method).uri(path).header(header::ACCEPT, accept);
        let request = request.header(header::CONTENT_TYPE, JSON);
        let body = body.map(Value::to_string).unwrap_or_default().into_bytes();
        let request = request.body(body.into()).map_err(|_| ApiError::Malformed)?;
        let exchange = async {
            let _slot = self.slots.acquire().await;
            let (head, body) = self.client.send(request).await?.into_parts();
            Ok((head.status, body.collect().await?.to_bytes()))
        };
        let answer = tokio::time::timeout(self.timeout, exchange).await.map_err(|_| ApiError::TimedOut)?;
        answer.map_err(|error| ApiError::Unreachable(cause_of(&error)))
    }
}

fn collection(served: &Served, namespace: Option<&str>) -> String {
    let root = if served.api_version == "v1" { "api" } else { "apis" };
    let scope = namespace.map(|namespace| format!("/namespaces/{}", utf8_percent_encode(namespace, URL_PART)));
    format!("/{root}/{}{}/{}", served.api_version, scope.unwrap_or_default(), served.plural)
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, ApiError> {
    serde_json::from_slice(body).map_err(|_| ApiError::Malformed)
}

fn refusal(status: StatusCode, body: &[u8]) -> ApiError {
    let answer: Value = parse(body).unwrap_or_default();
    // A failed conversion or decoding, which is a 5xx, may quote the object.
    let message = answer["message"].as_str().filter(|_| status.is_client_error()).unwrap_or("see its log");
    ApiError::Refused { status, message: message.chars().take(300).collect() }
}
