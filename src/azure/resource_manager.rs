//! GET requests to Resource Manager, which is all that the Reader role allows.

use std::sync::Arc;
use std::time::Duration;

use azure_core::credentials::TokenCredential;
use bytes::Bytes;
use http::{HeaderMap, StatusCode, Uri, header};
use http_body_util::{BodyExt, Full, Limited};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::cloud::Cloud;
use super::credential::{self, Method};
use super::view::View;
use crate::outbound::{BoxError, Dialer, HttpsClient};
use crate::text::root_cause;

const API_VERSION: &str = "2024-03-01";
const MAX_ATTEMPTS: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const RENEW_SECONDS_EARLY: i64 = 120;
/// Long enough that the requests which wait on one sign-in share its failure.
const KEEP_FAILURE_SECONDS: i64 = 5;
const MAX_PAGES: usize = 1_000;
const MAX_BODY: usize = 32 << 20;

#[derive(Clone, Debug, thiserror::Error)]
pub enum ArmError {
    #[error("signing in to Azure failed: {0}")]
    SignIn(String),
    #[error("Azure cannot be reached ({0})")]
    Unreachable(String),
    #[error("Azure did not answer in time")]
    TimedOut,
    #[error("Azure answered {status} {code}")]
    Refused { status: u16, code: String },
    #[error("Azure's answer {0}")]
    Unusable(&'static str),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    value: Option<Vec<View>>,
    next_link: Option<String>,
}

#[derive(Deserialize)]
struct ErrorBody {
    error: ErrorCode,
}

#[derive(Deserialize)]
struct ErrorCode {
    code: String,
}

struct SignIn {
    token: Result<String, ArmError>,
    /// In seconds since 1970.
    kept_until: i64,
}

pub struct ResourceManager {
    pub cloud: Cloud,
    client: HttpsClient<Full<Bytes>>,
    credential: Arc<dyn TokenCredential>,
    /// Kept, since the CLI credential would start a process for each request.
    sign_in: Mutex<Option<SignIn>>,
    timeout: Duration,
}

impl ResourceManager {
    pub fn new(method: Method, cloud: Cloud, timeout: Duration) -> anyhow::Result<Self> {
        let client = Dialer::from_environment().https_client()?;
        let credential = credential::credential(method, cloud, client.clone())?;
        Ok(Self { cloud, client, credential, sign_in: Mutex::default(), timeout })
    }

    /// `path` may end in a query. `None` if the resource or its group does not exist.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, ArmError> {
        let separator = if path.contains('?') { '&' } else { '?' };
        match self
            .fetch(&format!("https://{}{path}{separator}api-version={API_VERSION}", self.cloud.resource_manager()))
            .await
        {
            Err(ArmError::Refused { status: 404, code }) if code != "SubscriptionNotFound" => Ok(None),
            answer => answer.map(Some),
        }
    }

    pub async fn list(&self, path: &str, mut take: impl FnMut(View)) -> Result<(), ArmError> {
        let Some(mut page) = self.get::<Page>(path).await? else { return Ok(()) };
        for _ in 0..MAX_PAGES {
            page.value.ok_or(ArmError::Unusable("is not a list"))?.into_iter().for_each(&mut take);
            match page.next_link.filter(|link| !link.is_empty()) {
                Some(link) => page = self.fetch(&link).await?,
                None => return Ok(()),
            }
        }
        Err(ArmError::Unusable("has pages without end"))
    }

    async fn fetch<T: DeserializeOwned>(&self, url: &str) -> Result<T, ArmError> {
        // The request carries our token, so a link may lead nowhere else.
        let is_same_host = |uri: &Uri| {
            let authority = uri.authority().map(|authority| authority.as_str().trim_end_matches(":443"));
            uri.scheme_str() == Some("https")
                && authority.is_some_and(|host| host.eq_ignore_ascii_case(self.cloud.resource_manager()))
        };
        let uri = url
            .parse()
            .ok()
            .filter(is_same_host)
            .ok_or(ArmError::Unusable("links to another host, which is not followed"))?;
        let mut attempt = 1;
        loop {
            let token = self.token().await?;
            let exchange = timeout(self.timeout, self.send(&uri, &token)).await.map_err(|_| ArmError::TimedOut)?;
            let (status, headers, body) = exchange.map_err(|error| ArmError::Unreachable(root_cause(&*error)))?;
            if status.is_success() {
                return serde_json::from_slice(&body).map_err(|_| ArmError::Unusable("is not JSON"));
            }
            let wait = retry_after(&headers).unwrap_or(Duration::from_millis(250 << attempt));
            let is_transient = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
            if !is_transient || attempt == MAX_ATTEMPTS || wait > LONGEST_WAIT {
                let code = serde_json::from_slice::<ErrorBody>(&body).map(|body| body.error.code).ok();
                let code = code.filter(|code| super::errors::has_form_of_code(code)).unwrap_or_default();
                return Err(ArmError::Refused { status: status.as_u16(), code });
            }
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }

    async fn send(&self, uri: &Uri, token: &str) -> Result<(StatusCode, HeaderMap, Bytes), BoxError> {
        let request =
            http::Request::get(uri).header(header::AUTHORIZATION, format!("Bearer {token}")).body(Full::default())?;
        let (head, body) = self.client.request(request).await?.into_parts();
        Ok((head.status, head.headers, Limited::new(body, MAX_BODY).collect().await?.to_bytes()))
    }

    async fn token(&self) -> Result<String, ArmError> {
        let mut kept = self.sign_in.lock().await;
        let sign_in = match kept.take() {
            Some(sign_in) if jiff::Timestamp::now().as_second() < sign_in.kept_until => sign_in,
            _ => self.sign_in().await,
        };
        kept.insert(sign_in).token.clone()
    }

    async fn sign_in(&self) -> SignIn {
        let scope = format!("https://{}/.default", self.cloud.resource_manager());
        let cause = match timeout(self.timeout, self.credential.get_token(&[&scope], None)).await {
            Ok(Ok(access)) => {
                let kept_until = access.expires_on.unix_timestamp() - RENEW_SECONDS_EARLY;
                return SignIn { token: Ok(access.token.secret().to_owned()), kept_until };
            }
            Ok(Err(error)) => error.to_string().lines().next().unwrap_or_default().chars().take(300).collect(),
            Err(_) => "it timed out".to_owned(),
        };
        SignIn {
            token: Err(ArmError::SignIn(cause)),
            kept_until: jiff::Timestamp::now().as_second() + KEEP_FAILURE_SECONDS,
        }
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    value.parse().ok().map(Duration::from_secs).or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
    })
}
